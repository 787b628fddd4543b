# Ten epochs of a 784-128-10 classifier on Fashion-MNIST.
#   ganglion run projects/fashion-mlp.yaml --evaluate
format: 1
name: Fashion-MNIST classifier
seed: 1
steps: 9375
nodes:
  data:
    type: Dataset
    file: fashion-mnist/train-images-idx3-ubyte.gz
    target_file: fashion-mnist/train-labels-idx1-ubyte.gz
    test_file: fashion-mnist/t10k-images-idx3-ubyte.gz
    test_target_file: fashion-mnist/t10k-labels-idx1-ubyte.gz
    scale: 0.003921569  # bytes to the range from 0 to 1
    classes: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Boot]
    batch: 64
  net:
    type: Network
    optimizer: adam
    rate: 0.001
    nodes:
      hidden: {type: Dense, units: 128, activation: relu, inputs: data}
      out: {type: Dense, units: 10, inputs: hidden}
      loss:
        type: Loss
        kind: softmax_cross_entropy
        inputs: {input: out, target: data.targets}
editor:
  topic: First steps
  view: net
  pinned: [net.rate]
  previews: [net/hidden.output, net/loss.accuracy]
  observers:
    Loss: {kind: plot, blocks: [net/loss.value], smoothing: 0.9}
    Batch: {kind: image, blocks: [data.features]}
    Hidden weights: {kind: image, blocks: [net/hidden.weights], tiles: 36}
    Hidden units: {kind: histogram, blocks: [net/hidden.output], log: true}
