format: 1
seed: 62
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 3, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.05
    nodes:
      stem: {type: Convolution, filters: 2, size: 1, inputs: data}
      large:
        type: Resize
        size: [7, 6]
        method: bilinear
        inputs: stem
      small:
        type: Resize
        size: [5, 4]
        method: nearest
        inputs: large
      at: {type: Dense, units: 2, activation: tanh, inputs: data}
      zoom: {type: Dense, units: 1, activation: softplus, inputs: data}
      patch:
        type: Focuser
        size: [3, 2]
        inputs: [small, at, zoom]
      out: {type: Dense, units: 2, activation: identity, inputs: patch}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
