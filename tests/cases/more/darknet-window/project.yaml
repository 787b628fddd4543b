format: 1
seed: 281
steps: 7
precision: fp32
nodes:
  data: {type: Dataset, batch: 2, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  restart: {type: Dataset, batch: 2, shuffle: false, file: restart-features.npy}
  net:
    type: Network
    rate: 0.03
    window: 3
    nodes:
      stem: {type: Dense, units: 4, activation: tanh, inputs: data}
      cell:
        type: DarknetRNN
        cells: 4
        units: 3
        activation: leaky_relu
        shortcut: true
        inputs: [stem, restart]
      out: {type: Dense, units: 2, activation: identity, inputs: cell}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
