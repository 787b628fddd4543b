# The sLSTM of Beck and others (2024). `m` is the logarithm of a common scale, which keeps the gates finite.
format: 1
name: An LSTM with exponential gates, 128 cells, 64 time steps, batch 16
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
          W: {shape: [width(x), 4 * n], start: 0.05 * normal()}
          U: {shape: [n, 4 * n], start: 0.05 * normal()}
          b: {shape: [4 * n]}
        state:
          h: {shape: [n]}
          c: {shape: [n]}
          m: {shape: [n]}
          total: {shape: [n], start: 1}
        code: |
          gates = x @ W + h @ U + b
          log_write = gates[:, :n]
          log_keep = gates[:, n:2*n] + m
          m = max(log_keep, log_write)
          write = exp(log_write - m)
          keep = exp(log_keep - m)
          c = keep * c + write * tanh(gates[:, 2*n:3*n])
          total = keep * total + write
          h = sigmoid(gates[:, 3*n:]) * c / total
        outputs: [h]
      out: {type: Dense, units: 96, inputs: cell}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
