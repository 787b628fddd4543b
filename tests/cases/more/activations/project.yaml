format: 1
seed: 44
steps: 3
precision: fp32
nodes:
  data: {type: Dataset, batch: 4, shuffle: false, file: data-features.npy, target_file: data-targets.npy}
  net:
    type: Network
    rate: 0.01
    nodes:
      elu: {type: Dense, units: 3, activation: elu, inputs: data}
      gelu: {type: Dense, units: 3, activation: gelu, inputs: data}
      silu: {type: Dense, units: 3, activation: silu, inputs: data}
      softplus: {type: Dense, units: 3, activation: softplus, inputs: data}
      gaussian: {type: Dense, units: 3, activation: gaussian, inputs: data}
      lecun_tanh: {type: Dense, units: 3, activation: lecun_tanh, inputs: data}
      rational_sigmoid: {type: Dense, units: 3, activation: rational_sigmoid, inputs: data}
      log_softmax: {type: Dense, units: 3, activation: log_softmax, inputs: data}
      all:
        type: Join
        inputs: [elu, gelu, silu, softplus, gaussian, lecun_tanh, rational_sigmoid, log_softmax]
      out: {type: Dense, units: 2, activation: identity, inputs: all}
      loss:
        type: Loss
        kind: squared
        inputs: [out, data.targets]
