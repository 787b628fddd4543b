# The state is a matrix. Each time step moves what it holds under a key towards a new value, and then reads it.
format: 1
name: The delta rule with a memory of 32 by 32, 128 time steps, batch 32
seed: 1
steps: 100
nodes:
  data: {type: Dataset, random_rows: 256, shape: [128, 48], random_classes: 48, random_targets: [128], batch: 32, shuffle: false}
  net:
    type: Network
    optimizer: adam
    nodes:
      cell:
        type: Equations
        inputs: {x: data}
        sequences: [x]
        constants: {n: 32}
        weights:
          K: {shape: [width(x), n], start: 0.2 * normal()}
          V: {shape: [width(x), n], start: 0.2 * normal()}
          Q: {shape: [width(x), n], start: 0.2 * normal()}
          B: {shape: [width(x), 1], start: 0.05 * normal()}
        state:
          M: {shape: [n, n]}
        code: |
          key = softmax(x @ K)
          query = softmax(x @ Q)
          held = sum(M * key[:, None, :], axis=-1)
          change = sigmoid(x @ B) * (x @ V - held)
          M += change[:, :, None] * key[:, None, :]
          y = sum(M * query[:, None, :], axis=-1)
        outputs: [y]
      out: {type: Dense, units: 48, inputs: cell}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
