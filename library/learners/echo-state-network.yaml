# Jaeger 2002, "Adaptive Nonlinear System Identification with Echo State Networks", NIPS 15.
format: 1
name: EchoStateNetwork
help: A fixed random recurrent reservoir, whose linear readout learns by recursive least squares.
ports:
  x: "[batch, features], one time step a step"
  target: "[batch, outputs], which the readout learns to give; y does not depend on it"
  reset: {optional: true, help: "a signal, or one for each row, that clears the state before the step"}
constants:
  cells: {default: 200, min: 1, whole: true, help: the size of the reservoir}
  radius: {default: 0.9, min: 0, help: "the spectral radius of the recurrent weights, roughly"}
  input_scale: {default: 0.5, min: 0, help: the largest input weight and bias}
  leak: {default: 1, min: 0, max: 1, help: the share of its way that a cell goes in a step}
  ridge: {default: 0.01, min: 0.000001, help: the penalty on the squares of the readout's weights}
  memory: {default: 1, min: 0.5, max: 1, help: "the factor by which earlier errors fade in a step, such as 0.9999"}
weights:
  W_in: {shape: [width(x), cells], start: input_scale * (2 * uniform() - 1), learn: false}
  W: {shape: [cells, cells], start: radius * normal() / sqrt(cells), learn: false}
  bias: {shape: [cells], start: input_scale * (2 * uniform() - 1), learn: false}
  W_out: {shape: [cells, width(target)], start: 0}
  P: {shape: [cells, cells], start: eye(cells) / ridge}  # the inverse of the states' correlation
state:
  h: {shape: [cells]}
code: |
  h += leak * (tanh(x @ W_in + h @ W + bias) - h)
  y = h @ W_out
  error = mean((target - y) ** 2)
rule: |
  # This is exact for one row. For more, sums along rows stand in for a matrix that would have to be inverted.
  # They never overshoot, and the difference fades as P shrinks.
  k = h @ P
  scale = 1 / sqrt(memory + sum(abs(k @ h.T), axis=1, keepdims=True))
  gain = scale * k
  W_out += gain.T @ (scale * (target - y))
  # Where the states bring nothing new, forgetting would let P grow without bound.
  P = (P - gain.T @ gain) / where(amax(P) < 1 / ridge, memory, 1)
outputs:
  y: the readout, from before it has seen this target
  h: the reservoir's state
  error: the mean squared error of y
