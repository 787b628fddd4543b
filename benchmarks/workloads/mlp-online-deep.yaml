format: 1
name: 784-128-64-10, batch 1
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 200, shape: [784], random_classes: 10, batch: 1, shuffle: false}
  net:
    type: Network
    optimizer: sgd
    nodes:
      first: {type: Dense, units: 128, activation: relu, inputs: data}
      second: {type: Dense, units: 64, activation: relu, inputs: first}
      out: {type: Dense, units: 10, inputs: second}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
