# FORCE learning, of Sussillo and Abbott (2009). P is the inverse of the rates' correlation matrix.
format: 1
name: A reservoir of 1,000 that learns online by recursive least squares
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 200, shape: [1], random_targets: [1], batch: 1, shuffle: false}
  model:
    type: Equations
    inputs: {x: data, target: data.targets}
    constants: {n: 1000}
    weights:
      J: {shape: [n, n], start: 0.045 * normal(), learn: false}
      F: {shape: [1, n], start: 0.5 * normal(), learn: false}
      w: {shape: [n, 1], start: 0}
      P: {shape: [n, n], start: eye(n)}
    state:
      u: {shape: [n]}
      r: {shape: [n]}
      y: {shape: [1]}
    code: |
      u += 0.1 * (r @ J + (x + y) @ F - u)
      r = tanh(u)
      y = r @ w
    rule: |
      k = P @ r.T
      gain = k / (1 + r @ k)
      P -= gain @ k.T
      w -= gain @ (y - target)
    outputs: [y]
