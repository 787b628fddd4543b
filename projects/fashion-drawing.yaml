# Draw a garment, and a classifier says what it is. Press F5, and draw a filled shape as large as those of the batch.
#   ganglion edit projects/fashion-drawing.yaml
# `guess` shares the layers that are learning, so its answer improves as you watch. Your drawing is never trained on.
format: 1
name: Draw a garment for a classifier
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
    classes: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Boot]
    batch: 64
  net:
    type: Network
    optimizer: adam
    rate: 0.001
    nodes:
      hidden: {type: Dense, units: 128, activation: relu, inputs: data}
      out: {type: Dense, units: 10, inputs: hidden}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
  pad: {type: Drawing, size: 28}
  seen: {type: Dense, units: 128, activation: relu, share: net/hidden, inputs: pad}
  guess: {type: Dense, units: 10, activation: softmax, share: net/out, inputs: seen}
editor:
  topic: Images and generative models
  previews: [pad.output]
  observers:
    Draw here: {kind: drawing, blocks: [pad.output], brush: 4, ink: 0.7}
    Guess: {kind: bars, blocks: [guess.output, data.targets], high: 1}
    Batch: {kind: image, blocks: [data.features], tiles: 16}
    Accuracy: {kind: plot, blocks: [net/loss.accuracy], smoothing: 0.9}
  positions:
    data: [0, 0]
    net: [330, 0]
    pad: [0, 190]
    seen: [330, 190]
    guess: [600, 190]
