format: 1
seed: 594
steps: 4
precision: fp32
nodes:
  data: {type: Dataset, batch: 3, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  length: {type: Dataset, batch: 3, shuffle: false, file: length-features.npy}
  worth: {type: Dataset, batch: 3, shuffle: false, file: worth-features.npy}
  net:
    type: Network
    rate: 0.1
    nodes:
      embed: {type: Dense, units: 4, activation: tanh, inputs: data}
      cell:
        type: RNN
        cells: 5
        inputs: {input: embed, length: length}
      out: {type: Dense, units: 2, activation: identity, inputs: cell}
      loss:
        type: Loss
        kind: sigmoid_cross_entropy
        inputs: {input: out, target: data.targets, length: length, weight: worth}
