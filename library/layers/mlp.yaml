format: 1
name: MLP
help: Two fully connected layers. It is the agents' usual network.
ports:
  x: vectors, sequences or images
constants:
  units: {default: 64, min: 1, whole: true, help: the width of both layers}
  activation: {default: tanh, help: the activation of both layers}
  initializer: {default: orthogonal, help: "how the weights start, as in a Dense layer"}
  gain: {default: 1.4142135, min: 0, help: a factor for the weights' first values}
nodes:
  first: {type: Dense, units: units, activation: activation, initializer: initializer, gain: gain, inputs: x}
  second: {type: Dense, units: units, activation: activation, initializer: initializer, gain: gain, inputs: first}
outputs:
  y: {source: second, help: the second layer's output}
