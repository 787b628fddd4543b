format: 1
seed: 196
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 3, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  length: {type: Dataset, batch: 3, shuffle: false, file: length-features.npy}
  net:
    type: Network
    rate: 0.1
    nodes:
      embed: {type: Dense, units: 8, activation: identity, inputs: data}
      norm: {type: LayerNorm, inputs: embed}
      placed: {type: Positions, length: 9, inputs: norm}
      attend:
        type: Attention
        heads: 2
        inputs: {input: placed}
      sum:
        type: Join
        operation: add
        inputs: [embed, attend]
      out: {type: Dense, units: 2, activation: identity, inputs: sum}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
