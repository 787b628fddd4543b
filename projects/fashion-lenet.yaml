# Five epochs of a small convolutional classifier on Fashion-MNIST.
#   ganglion run projects/fashion-lenet.yaml --evaluate
format: 1
name: LeNet on Fashion-MNIST
seed: 1
steps: 4688
nodes:
  data:
    type: Dataset
    file: fashion-mnist/train-images-idx3-ubyte.gz
    target_file: fashion-mnist/train-labels-idx1-ubyte.gz
    test_file: fashion-mnist/t10k-images-idx3-ubyte.gz
    test_target_file: fashion-mnist/t10k-labels-idx1-ubyte.gz
    scale: 0.003921569  # bytes to the range from 0 to 1
    batch: 64
  net:
    type: Network
    optimizer: adam
    rate: 0.001
    nodes:
      conv1: {type: Convolution, filters: 20, size: 5, activation: relu, inputs: data}
      pool1: {type: Pooling, size: 2, inputs: conv1}
      conv2: {type: Convolution, filters: 50, size: 5, activation: relu, inputs: pool1}
      pool2: {type: Pooling, size: 2, inputs: conv2}
      hidden: {type: Dense, units: 500, activation: relu, inputs: pool2}
      out: {type: Dense, units: 10, inputs: hidden}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
editor:
  topic: Images and generative models
  view: net
  pinned: [net.rate]
  previews: [net/conv1.weights, net/pool1.output, net/pool2.output, net/loss.accuracy]
  observers:
    Loss: {kind: plot, blocks: [net/loss.value], smoothing: 0.9}
    Batch: {kind: image, blocks: [data.features], tiles: 36}
    First filters: {kind: image, blocks: [net/conv1.weights]}
    First feature maps: {kind: image, blocks: [net/conv1.output]}
  positions:
    net/conv1: [0, 0]
    net/pool1: [290, 0]
    net/conv2: [580, 0]
    net/pool2: [840, 0]
    net/hidden: [230, 250]
    net/out: [490, 250]
    net/loss: [750, 250]
