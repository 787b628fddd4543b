format: 1
seed: 875
steps: 8
precision: fp32
nodes:
  data: {type: Dataset, batch: 3, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  noise: {type: Dataset, batch: 3, shuffle: false, file: noise-features.npy}
  dreams: {type: Dataset, batch: 1, shuffle: false, file: dreams-features.npy}
  net:
    type: Network
    rate: 0.1
    window: 2
    optimizer: adam
    nodes:
      dream: {type: Activation, inputs: dreams}
      code: {type: Dense, units: 4, activation: identity, inputs: data}
      z:
        type: Gaussian
        inputs: {input: code, generate: dream, noise: noise}
      out: {type: Dense, units: 2, activation: identity, inputs: z}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
