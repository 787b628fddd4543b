format: 1
name: 32 cells with peepholes, online
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 200, shape: [16], random_targets: [16], shuffle: false}
  net:
    type: Network
    optimizer: sgd
    rate: 0.005  # the peers step by 0.01 on half the squared error
    nodes:
      cell: {type: LSTM, cells: 32, peepholes: true, learning: rtrl, inputs: data}
      out: {type: Dense, units: 16, activation: sigmoid, inputs: cell}
      loss: {type: Loss, kind: squared, inputs: [out, data.targets]}
