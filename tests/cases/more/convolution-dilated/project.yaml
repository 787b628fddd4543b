format: 1
seed: 385
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 2, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.1
    nodes:
      stem: {type: Convolution, filters: 6, size: 1, activation: tanh, inputs: data}
      wide:
        type: Convolution
        filters: 6
        size: [2, 3]
        activation: tanh
        dilation: [3, 2]
        padding: [0, 1, 2, 3]
        stride: [1, 2]
        inputs: stem
      depthwise: {type: Convolution, filters: 12, size: 3, activation: tanh, groups: 6, padding: 1, stride: 2, inputs: wide}
      mean: {type: Pooling, kind: average, global: true, inputs: depthwise}
      out: {type: Dense, units: 2, activation: identity, inputs: mean}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
