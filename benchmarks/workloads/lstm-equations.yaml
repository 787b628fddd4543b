# The twin of lstm.yaml. Its weights have the built-in layer's names and layout, so either loads the other's.
format: 1
name: An LSTM as equations, 128 cells, 64 time steps, batch 16
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 128, shape: [64, 96], random_classes: 96, random_targets: [64], batch: 16, shuffle: false}
  net:
    type: Network
    optimizer: adam
    nodes:
      cell:
        type: Equations
        inputs: {x: data}
        sequences: [x]
        constants: {n: 128}
        weights:
          input_weights: {shape: [4 * n, width(x)]}
          recurrent_weights: {shape: [4 * n, n]}
          bias: {shape: [4 * n]}
        state:
          h: {shape: [n]}
          c: {shape: [n]}
        code: |
          gates = x @ input_weights.T + bias + h @ recurrent_weights.T
          c = sigmoid(gates[:, n:2*n]) * c + sigmoid(gates[:, :n]) * tanh(gates[:, 2*n:3*n])
          h = sigmoid(gates[:, 3*n:]) * tanh(c)
        outputs: [h]
      out: {type: Dense, units: 96, inputs: cell}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
