# Beck et al. 2024, "xLSTM: Extended Long Short-Term Memory", arXiv:2405.04517. This is the cell with one head and a
# sigmoid forget gate. The columns of its weights are the candidate, and the input, forget and output gates.
format: 1
name: SLSTM
help: An LSTM with an exponential input gate, by which one time step can overrule all that a cell has stored.
ports:
  x: "[batch, time, features] for whole sequences, or [batch, features] for one time step a step"
  reset: {optional: true, help: "a signal, or one for each row, that clears the state before the step"}
constants:
  cells: {default: 64, min: 1, whole: true, help: the width of the state}
  forget_bias: {default: 3, help: the bias that the forget gate starts with}
sequences: auto
weights:
  input_weights: {shape: [width(x), 4 * cells]}
  recurrent_weights: {shape: [cells, 4 * cells]}
  bias: {shape: [4 * cells], start: forget_bias * (arange(4 * cells) // cells == 2)}
state:
  h: {shape: [cells]}
  c: {shape: [cells]}
  n: {shape: [cells]}
  m: {shape: [cells], start: -10000}  # the logarithm of nothing, so that n is never below 1
code: |
  gates = x @ input_weights + bias + h @ recurrent_weights
  log_input = gates[:, cells:2 * cells]
  log_kept = m - softplus(-gates[:, 2 * cells:3 * cells])
  # c and n are both divided by exp(m). That keeps them finite, and cancels in h.
  m = stop_gradient(max(log_kept, log_input))
  i = exp(log_input - m)
  f = exp(log_kept - m)
  c = f * c + i * tanh(gates[:, :cells])
  n = f * n + i
  h = sigmoid(gates[:, 3 * cells:]) * c / n
outputs:
  h: the hidden state after each time step
