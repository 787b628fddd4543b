format: 1
name: 128 gated recurrent units, 64 time steps, batch 16
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 128, shape: [64, 96], random_classes: 96, random_targets: [64], batch: 16, shuffle: false}
  net:
    type: Network
    optimizer: adam
    nodes:
      cell: {type: GRU, cells: 128, inputs: data}
      out: {type: Dense, units: 96, inputs: cell}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
