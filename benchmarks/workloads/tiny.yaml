format: 1
name: 2-2 sigmoid, batch 1
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 200, shape: [2], random_targets: [2], shuffle: false}
  net:
    type: Network
    optimizer: sgd
    nodes:
      out: {type: Dense, units: 2, activation: sigmoid, inputs: data}
      loss: {type: Loss, kind: squared, inputs: [out, data.targets]}
