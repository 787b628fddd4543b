# Twenty epochs of ResNet-20 on Fashion-MNIST. It takes seconds on a GPU, and most of an hour on two cores.
#   ganglion run projects/fashion-resnet.yaml --evaluate
# It also takes the folder of CIFAR-10's binary version, which brings its own labels and test images.
#   ganglion run projects/fashion-resnet.yaml --evaluate --set varied.shift=4 --set data.file=cifar-10-batches-bin \
#     --set data.target_file= --set data.test_file= --set data.test_target_file=
format: 1
name: ResNet-20 on Fashion-MNIST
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
    batch: 128
  varied: {type: Augment, shift: 2, flip: true, inputs: data}
  net:
    type: Network
    optimizer: sgd
    rate: 0.1
    momentum: 0.9
    l2: 0.0005
    schedule: cosine
    warmup_steps: 200
    nodes:
      stem: {type: Convolution, filters: 16, size: 3, padding: 1, use_bias: false, inputs: varied}
      stem_norm: {type: BatchNorm, activation: relu, inputs: stem}
      large: {type: Stack, count: 3, inputs: {x: stem_norm}, nodes: {block: {type: ResidualBlock, filters: 16, inputs: x}}}
      halve: {type: ProjectionBlock, filters: 32, inputs: large}
      medium: {type: Stack, count: 2, inputs: {x: halve}, nodes: {block: {type: ResidualBlock, filters: 32, inputs: x}}}
      quarter: {type: ProjectionBlock, filters: 64, inputs: medium}
      small: {type: Stack, count: 2, inputs: {x: quarter}, nodes: {block: {type: ResidualBlock, filters: 64, inputs: x}}}
      mean: {type: Pooling, kind: average, global: true, inputs: small}
      out: {type: Dense, units: 10, inputs: mean}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
editor:
  topic: Images and generative models
  view: net
  pinned: [net.rate]
  previews: [net/stem.weights, net/loss.accuracy]
  observers:
    Loss: {kind: plot, blocks: [net/loss.value], smoothing: 0.9}
    Batch: {kind: image, blocks: [varied.output], tiles: 36}
    First feature maps: {kind: image, blocks: [net/stem_norm.output]}
