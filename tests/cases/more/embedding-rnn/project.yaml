format: 1
seed: 887
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 3, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.1
    nodes:
      embed: {type: Embedding, symbols: 6, units: 4, inputs: data}
      cell: {type: RNN, cells: 5, inputs: embed}
      norm: {type: LayerNorm, inputs: cell}
      last: {type: LastStep, inputs: norm}
      out: {type: Dense, units: 2, activation: identity, inputs: last}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
