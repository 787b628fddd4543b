format: 1
name: Two convolutions with pooling, 500, 10; batch 64
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 5120, shape: [1, 28, 28], random_classes: 10, batch: 64, shuffle: false}
  net:
    type: Network
    optimizer: sgd
    nodes:
      conv1: {type: Convolution, filters: 20, size: 5, activation: relu, inputs: data}
      pool1: {type: Pooling, size: 2, inputs: conv1}
      conv2: {type: Convolution, filters: 50, size: 5, activation: relu, inputs: pool1}
      pool2: {type: Pooling, size: 2, inputs: conv2}
      hidden: {type: Dense, units: 500, activation: relu, inputs: pool2}
      out: {type: Dense, units: 10, inputs: hidden}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
