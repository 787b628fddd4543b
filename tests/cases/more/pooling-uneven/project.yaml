format: 1
seed: 717
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 2, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.02
    nodes:
      stem: {type: Convolution, filters: 2, size: 1, activation: tanh, inputs: data}
      top:
        type: Pooling
        size: 2
        stride: 1
        padding: [0, 0, 1, 1]
        inputs: stem
      mean:
        type: Pooling
        kind: average
        size: [3, 2]
        stride: [2, 3]
        padding: [2, 1, 0, 0]
        inputs: top
      norm: {type: LayerNorm, inputs: mean}
      out: {type: Dense, units: 2, activation: identity, inputs: norm}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
