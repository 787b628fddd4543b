# An LSTM predicts a sine five steps ahead, and learns by going back through each window of 16 steps.
# One value of a sine does not tell whether it rises or falls, so the prediction needs memory.
#   ganglion run projects/sine-bptt.yaml --evaluate
format: 1
name: Sine by backpropagation through time
seed: 1
steps: 20000
nodes:
  data: {type: Wave, period: 23.5, ahead: 5}
  # Evaluation starts from a cleared state, so training must meet one now and then too.
  restart: {type: Expression, formula: step % 101 == 0}
  net:
    type: Network
    optimizer: adam
    rate: 0.01
    schedule: cosine
    window: 16
    nodes:
      cell: {type: LSTM, cells: 16, peepholes: true, learning: bptt, inputs: [data, restart]}
      out: {type: Dense, units: 1, inputs: cell}
      loss: {type: Loss, kind: squared, inputs: [out, data.targets]}
editor:
  topic: Text and sequences
  view: net
  speed_limit: 200
  pinned: [net.rate]
  previews: [net/cell.output, net/loss.value]
  observers:
    Prediction: {kind: plot, blocks: [data.targets, net/out.output], last: 120}
    Loss: {kind: plot, blocks: [net/loss.value], log: true, smoothing: 0.8}
    Cells: {kind: raster, blocks: [net/cell.output], last: 120}
