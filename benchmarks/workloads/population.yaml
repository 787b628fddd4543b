# Run by `ganglion sweep --repeats 256`.
format: 1
name: 64-64-64-10, batch 32
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 6400, shape: [64], random_classes: 10, batch: 32, shuffle: false}
  net:
    type: Network
    optimizer: sgd
    nodes:
      first: {type: Dense, units: 64, activation: relu, inputs: data}
      second: {type: Dense, units: 64, activation: relu, inputs: first}
      out: {type: Dense, units: 10, inputs: second}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
