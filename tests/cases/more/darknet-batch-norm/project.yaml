format: 1
seed: 432
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 6, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.05
    nodes:
      stem: {type: Dense, units: 4, activation: tanh, inputs: data}
      cell: {type: DarknetRNN, cells: 4, units: 3, activation: tanh, batch_norm: true, inputs: stem}
      out: {type: Dense, units: 2, activation: identity, inputs: cell}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
