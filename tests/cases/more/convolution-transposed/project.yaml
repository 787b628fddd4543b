format: 1
seed: 244
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 2, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.01
    nodes:
      stem: {type: Convolution, filters: 4, size: 1, activation: tanh, inputs: data}
      up:
        type: TransposedConvolution
        filters: 6
        size: [3, 2]
        activation: tanh
        stride: [2, 3]
        padding: [1, 0, 0, 1]
        output_padding: 1
        groups: 2
        inputs: stem
      depthwise: {type: TransposedConvolution, filters: 6, size: 2, activation: tanh, groups: 6, dilation: 2, inputs: up}
      out: {type: Dense, units: 2, activation: identity, inputs: depthwise}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
