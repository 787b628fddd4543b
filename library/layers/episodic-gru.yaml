# Cho et al. 2014, "Learning phrase representations using RNN encoder-decoder for statistical machine translation",
# EMNLP, with PyTorch's formula but one bias.
format: 1
name: EpisodicGRU
help: >
  Gated recurrent units for a policy. Unlike a GRU it can forget in the middle of a sequence, where an episode starts,
  and can take up a sequence from a stored state.
ports:
  x: the input
  start: raised in each time step that starts an episode
  stored: {optional: true, help: "the output before, of which the first time step's is the first state"}
constants:
  units: {default: 64, min: 1, whole: true, help: the size of the state}
sequences: auto
weights:
  input_weights: {shape: [width(x), 3 * units], start: orthogonal}
  recurrent_weights: {shape: [units, 3 * units], start: orthogonal}
  bias: {shape: [3 * units]}
state:
  h: {shape: [units]}
  begun: {shape: [1]}
code: |
  before = where(start, 0, where(begun, h, stored))
  begun = 1
  a = x @ input_weights + bias
  b = before @ recurrent_weights
  r = sigmoid(a[:, :units] + b[:, :units])
  z = sigmoid(a[:, units:2 * units] + b[:, units:2 * units])
  h = z * before + (1 - z) * tanh(a[:, 2 * units:] + r * b[:, 2 * units:])
outputs:
  h: the new state
  before: the state that this time step began with
