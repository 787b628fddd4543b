format: 1
seed: 95
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 3, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.1
    nodes:
      stem: {type: Convolution, filters: 6, size: 2, inputs: data}
      groups: {type: GroupNorm, groups: 3, inputs: stem}
      out: {type: Dense, units: 2, activation: identity, inputs: groups}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
