format: 1
name: 784-128-10, batch 64
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 12800, shape: [784], random_classes: 10, batch: 64, shuffle: false}
  net:
    type: Network
    optimizer: sgd
    nodes:
      hidden: {type: Dense, units: 128, activation: relu, inputs: data}
      out: {type: Dense, units: 10, inputs: hidden}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
