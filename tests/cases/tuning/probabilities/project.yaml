format: 1
seed: 364
steps: 5
precision: fp32
nodes:
  data: {type: Dataset, batch: 6, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.1
    nodes:
      stem: {type: Dense, units: 4, activation: tanh, inputs: data}
      hidden: {type: Dense, units: 4, activation: tanh, inputs: stem}
      out: {type: Dense, units: 3, activation: identity, inputs: hidden}
      loss:
        type: Loss
        kind: softmax_cross_entropy
        class_weights: [0.2, 1, 4]
        label_smoothing: 0.2
        inputs: [out, data.targets]
