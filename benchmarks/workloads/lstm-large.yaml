format: 1
name: 1024 cells, 128 time steps, batch 64
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 256, shape: [128, 256], random_classes: 256, random_targets: [128], batch: 64, shuffle: false}
  net:
    type: Network
    optimizer: adam
    nodes:
      cell: {type: LSTM, cells: 1024, inputs: data}
      out: {type: Dense, units: 256, inputs: cell}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
