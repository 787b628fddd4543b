# The twin of gru.yaml. Its weights have the built-in layer's names and layout, so either loads the other's.
format: 1
name: A GRU as equations, 128 cells, 64 time steps, batch 16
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
          input_weights: {shape: [3 * n, width(x)]}
          recurrent_weights: {shape: [3 * n, n]}
          input_bias: {shape: [3 * n]}
          recurrent_bias: {shape: [3 * n]}
        state:
          h: {shape: [n]}
        code: |
          seen = x @ input_weights.T + input_bias
          held = h @ recurrent_weights.T + recurrent_bias
          r = sigmoid(seen[:, :n] + held[:, :n])
          z = sigmoid(seen[:, n:2*n] + held[:, n:2*n])
          h = (1 - z) * tanh(seen[:, 2*n:] + r * held[:, 2*n:]) + z * h
        outputs: [h]
      out: {type: Dense, units: 96, inputs: cell}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
