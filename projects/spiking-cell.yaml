# Recurrent spiking neurons, written as two equations, read an image row by row. They learn by surrogate gradients.
#   ganglion run projects/spiking-cell.yaml --evaluate
# Spikes shows four images, with time running down and a column for each neuron. Try a smaller `leak`.
format: 1
name: Spiking neurons on Fashion-MNIST
seed: 1
steps: 3000
nodes:
  data:
    type: Dataset
    file: fashion-mnist/train-images-idx3-ubyte.gz
    target_file: fashion-mnist/train-labels-idx1-ubyte.gz
    test_file: fashion-mnist/t10k-images-idx3-ubyte.gz
    test_target_file: fashion-mnist/t10k-labels-idx1-ubyte.gz
    scale: 0.003921569  # bytes to the range from 0 to 1
    batch: 64
  rows: {type: Reshape, shape: [28, 28], inputs: data}
  net:
    type: Network
    optimizer: adam
    rate: 0.005
    schedule: cosine
    clip_norm: 1
    nodes:
      cell:
        type: Equations
        inputs: {x: rows}
        sequences: [x]
        constants: {n: 128, leak: 0.9}
        weights:
          W: {shape: [width(x), n]}
          U: {shape: [n, n], start: 0.05 * normal()}
        state:
          v: {shape: [n]}
          s: {shape: [n]}
        code: |
          v = leak * v * (1 - stop_gradient(s)) + x @ W + s @ U
          s = spike(v - 1)
        outputs: [s, v]
      rates:
        type: Equations
        inputs: {s: cell}
        code: rate = mean(s, axis=1)
        outputs: [rate]
      out: {type: Dense, units: 10, inputs: rates}
      loss:
        type: Loss
        kind: softmax_cross_entropy
        inputs: {input: out, target: data.targets}
editor:
  topic: Spiking networks
  view: net/cell
  observers:
    Loss: {kind: plot, blocks: [net/loss.value]}
    Spikes: {kind: image, blocks: [net/cell.s], tiles: 4}
    Recurrent weights: {kind: image, blocks: [net/cell.U]}
