format: 1
seed: 193
steps: 7
precision: fp32
nodes:
  data: {type: Dataset, batch: 3, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.1
    window: 3
    nodes:
      stem: {type: Dense, units: 18, activation: tanh, inputs: data}
      image:
        type: Reshape
        shape: [2, -1, 3]
        inputs: stem
      conv: {type: Convolution, filters: 3, size: 2, activation: tanh, inputs: image}
      norm: {type: BatchNorm, inputs: conv}
      top: {type: Pooling, size: 2, inputs: norm}
      out: {type: Dense, units: 2, activation: identity, inputs: top}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
