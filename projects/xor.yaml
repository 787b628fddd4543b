# The smallest problem that needs a hidden layer.
#   ganglion run projects/xor.yaml --evaluate --print net/loss.prediction
format: 1
name: Exclusive or
seed: 1
steps: 500
nodes:
  data:
    type: Dataset
    values: &questions [[0, 0], [0, 1], [1, 0], [1, 1]]
    target_values: &answers [0, 1, 1, 0]
    test_values: *questions
    test_target_values: *answers
    batch: 4
    shuffle: false
  net:
    type: Network
    optimizer: adam
    rate: 0.05
    nodes:
      hidden: {type: Dense, units: 8, activation: tanh, inputs: data}
      out: {type: Dense, units: 1, inputs: hidden}
      loss:
        type: Loss
        kind: sigmoid_cross_entropy
        inputs: {input: out, target: data.targets}
editor:
  topic: First steps
  view: net
  speed_limit: 60
  pinned: [net.rate]
  previews: [net/hidden.weights, net/loss.value]
  observers:
    Loss: {kind: plot, blocks: [net/loss.value], log: true}
    Predictions: {kind: plot, blocks: [net/loss.prediction]}
    Hidden units: {kind: image, blocks: [net/hidden.output]}
    Hidden weights: {kind: matrix, blocks: [net/hidden.weights]}
