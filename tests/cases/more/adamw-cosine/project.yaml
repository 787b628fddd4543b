format: 1
seed: 761
steps: 7
precision: fp32
nodes:
  data: {type: Dataset, batch: 3, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.1
    decay_steps: 3
    optimizer: adamw
    weight_decay: 0.5
    schedule: cosine
    warmup_steps: 2
    final_rate: 0.01
    nodes:
      hidden: {type: Dense, units: 5, activation: tanh, inputs: data}
      out: {type: Dense, units: 2, activation: identity, inputs: hidden}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
