format: 1
name: Darknet's RNN, 256 cells, 64 time steps, batch 32
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 256, shape: [64, 96], random_classes: 96, random_targets: [64], batch: 32, shuffle: false}
  net:
    type: Network
    optimizer: adam
    nodes:
      cell: {type: DarknetRNN, cells: 256, units: 256, activation: leaky_relu, inputs: data}
      out: {type: Dense, units: 96, inputs: cell}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
