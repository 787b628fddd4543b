format: 1
name: 784-400-20-400-784, batch 128
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 10240, shape: [784], batch: 128, shuffle: false}
  net:
    type: Network
    optimizer: adam
    nodes:
      encoder: {type: Dense, units: 400, activation: relu, inputs: data}
      code: {type: Dense, units: 40, inputs: encoder}  # 20 means, then 20 log-variances
      latent: {type: Gaussian, inputs: code}
      decoder: {type: Dense, units: 400, activation: relu, inputs: latent}
      out: {type: Dense, units: 784, inputs: decoder}
      loss: {type: Loss, kind: sigmoid_cross_entropy, inputs: [out, data]}
