# A recurrent cell in five lines learns to predict the next character. Its input multiplies what it remembers.
#   ganglion run projects/text-cell.yaml --evaluate --set data.file=book.txt
# Gates has a row for each character and a column for each unit. Take out `seen * held` while it runs, or invent a cell.
# It has about as many weights as text-lstm.yaml, and like that one it learns the short story here by heart.
format: 1
name: A cell of your own on text
seed: 1
steps: 5000
nodes:
  data: {type: Text, file: ferry.txt, window: 64, batch: 16, held_out: 0.1}
  net:
    type: Network
    optimizer: adam
    rate: 0.003
    nodes:
      cell:
        type: Equations
        inputs: {x: data}
        sequences: [x]
        constants: {n: 184}
        weights:
          W: {shape: [width(x), 2 * n], start: 0.5 * normal()}
          U: {shape: [n, 2 * n]}
        state:
          h: {shape: [n]}
        code: |
          seen = x @ W
          held = h @ U
          drive = seen + held + seen * held
          gate = sigmoid(drive[:, :n])
          h += gate * (tanh(drive[:, n:]) - h)
        outputs: [h]
      out: {type: Dense, inputs: {input: cell, like: data}}  # a unit for each symbol of the text
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
editor:
  topic: Text and sequences
  view: net/cell
  pinned: [net.rate]
  previews: [net/loss.accuracy]
  observers:
    Loss: {kind: plot, blocks: [net/loss.value], smoothing: 0.8, size: [240, 290]}
    Gates: {kind: image, blocks: [net/cell.gate], tiles: 1, low: 0, high: 1, size: [300, 290]}
    Predicted: {kind: text, blocks: [net/loss.prediction], size: [500, 290]}
