format: 1
seed: 401
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 3, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.02
    nodes:
      x: {type: Dense, units: 4, activation: identity, inputs: data}
      r: {type: Dense, units: 1, activation: identity, inputs: data}
      mix:
        type: Expression
        formula: where(x > 0.2, sqrt(abs(x)), tan(x / 3) * r) + clamp(x, -0.4, 0.6) + max(x, r)**2 + (5 + x) % (2 + sigmoid(r))
          + atan2(x, r)
        inputs: {x: x, r: r}
      max: {type: Reduce, kind: max, over: row, inputs: mix}
      min: {type: Reduce, kind: min, over: batch, inputs: mix}
      norm: {type: Reduce, kind: norm, over: all, inputs: mix}
      mean: {type: Reduce, kind: mean, over: batch, inputs: mix}
      all:
        type: Expression
        formula: tanh(a * b / c + d / 3)
        inputs: {a: max, b: min, c: norm, d: mean}
      back:
        type: MatMul
        inputs: [all, x.weights]
      pairs:
        type: MatMul
        transpose: true
        inputs: [back, back]
      out: {type: Dense, units: 2, activation: identity, inputs: pairs}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
