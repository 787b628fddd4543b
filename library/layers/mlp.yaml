format: 1
name: MLP
help: Two fully connected layers with orthogonal first weights. It is the agents' usual network.
ports:
  x: vectors, sequences or images
constants:
  units: {default: 64, min: 1, whole: true, help: the width of both layers}
  activation: {default: tanh, help: the activation of both layers}
  gain: {default: 1.4142135, min: 0, help: a factor for the weights' first values}
nodes:
  first: {type: Dense, units: units, activation: activation, initializer: orthogonal, gain: gain, inputs: x}
  second: {type: Dense, units: units, activation: activation, initializer: orthogonal, gain: gain, inputs: first}
outputs:
  y: {source: second, help: the second layer's output}
