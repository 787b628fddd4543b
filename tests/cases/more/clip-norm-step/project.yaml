format: 1
seed: 216
steps: 7
precision: fp32
nodes:
  data: {type: Dataset, batch: 3, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.1
    decay_steps: 3
    clip_norm: 0.5
    l2: 0.1
    schedule: step
    decay_factor: 0.5
    nodes:
      hidden: {type: Dense, units: 5, activation: tanh, inputs: data}
      out: {type: Dense, units: 2, activation: identity, inputs: hidden}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
