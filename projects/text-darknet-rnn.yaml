# Darknet's recurrent layer learns to predict the next character.
#   ganglion run projects/text-darknet-rnn.yaml --evaluate --set data.file=book.txt
# The story that comes with it is so short that the network learns it by heart, which its test loss shows.
format: 1
name: Character RNN, as in Darknet
seed: 1
steps: 2000
nodes:
  data: {type: Text, file: ferry.txt, window: 64, batch: 32, held_out: 0.1}
  net:
    type: Network
    optimizer: adam
    rate: 0.002
    clip_norm: 1  # nothing else bounds the state of a leaky_relu recurrence
    nodes:
      cell: {type: DarknetRNN, cells: 256, units: 256, activation: leaky_relu, inputs: data}
      out: {type: Dense, inputs: {input: cell, like: data}}  # a unit for each symbol of the text
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
editor:
  topic: Text and sequences
  view: net
  pinned: [net.rate]
  previews: [net/cell.output, net/loss.accuracy]
  observers:
    Loss: {kind: plot, blocks: [net/loss.value], smoothing: 0.8, size: [240, 290]}
    Text: {kind: text, blocks: [data.targets], size: [500, 290]}
    Predicted: {kind: text, blocks: [net/loss.prediction], size: [500, 290]}
