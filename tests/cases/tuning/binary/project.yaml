format: 1
seed: 485
steps: 5
precision: fp32
nodes:
  data: {type: Dataset, batch: 6, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  worth: {type: Dataset, batch: 6, shuffle: false, file: worth-features.npy}
  net:
    type: Network
    rate: 0.1
    nodes:
      stem: {type: Dense, units: 4, activation: tanh, inputs: data}
      hidden: {type: Dense, units: 4, activation: tanh, inputs: stem}
      out: {type: Dense, units: 1, activation: identity, inputs: hidden}
      loss:
        type: Loss
        kind: sigmoid_cross_entropy
        class_weights: [0.5, 3]
        label_smoothing: 0.1
        inputs: [out, data.targets, worth]
