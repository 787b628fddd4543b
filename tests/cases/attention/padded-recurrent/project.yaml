format: 1
seed: 238
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 3, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  length: {type: Dataset, batch: 3, shuffle: false, file: length-features.npy}
  net:
    type: Network
    rate: 0.1
    nodes:
      embed: {type: Dense, units: 5, activation: identity, inputs: data}
      ahead: {type: LSTM, cells: 3, inputs: embed}
      turned:
        type: Reverse
        inputs: {input: embed, length: length}
      back: {type: GRU, cells: 4, inputs: turned}
      again:
        type: Reverse
        inputs: {input: back, length: length}
      both:
        type: Join
        inputs: [ahead, again, back]
      last:
        type: LastStep
        inputs: {input: both, length: length}
      out: {type: Dense, units: 2, activation: identity, inputs: last}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
