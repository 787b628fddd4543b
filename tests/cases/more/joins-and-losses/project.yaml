format: 1
seed: 188
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 4, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.1
    nodes:
      a: {type: Dense, units: 2, activation: identity, inputs: data}
      b: {type: Dense, units: 2, activation: identity, inputs: data}
      c: {type: Dense, units: 2, activation: identity, inputs: data}
      subtract:
        type: Join
        operation: subtract
        inputs: [a, b, c]
      maximum:
        type: Join
        operation: maximum
        inputs: [a, b, c]
      minimum:
        type: Join
        operation: minimum
        inputs: [a, b, c]
      loss:
        type: Loss
        kind: huber
        threshold: 0.7
        inputs: [subtract, data.targets]
      second:
        type: Loss
        kind: gradient
        inputs: [maximum, data.targets]
      third:
        type: Loss
        kind: squared
        inputs: [minimum, a]
