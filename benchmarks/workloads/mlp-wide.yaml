format: 1
name: Three layers of 4096, batch 4096
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 32768, shape: [4096], random_classes: 1000, batch: 4096, shuffle: false}
  net:
    type: Network
    optimizer: adam
    nodes:
      hidden1: {type: Dense, units: 4096, activation: relu, inputs: data}
      hidden2: {type: Dense, units: 4096, activation: relu, inputs: hidden1}
      hidden3: {type: Dense, units: 4096, activation: relu, inputs: hidden2}
      out: {type: Dense, units: 1000, inputs: hidden3}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
