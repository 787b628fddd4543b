# Feng et al. 2024, "Were RNNs All We Needed?", arXiv:2410.01201.
format: 1
name: MinimalGRU
help: A recurrent layer with one gate, which sees only the input. So its time loop holds no matrix product.
ports:
  x: "[batch, time, features] for whole sequences, or [batch, features] for one time step a step"
  reset: {optional: true, help: "a signal, or one for each row, that clears the state before the step"}
constants:
  cells: {default: 64, min: 1, whole: true, help: the width of the state}
sequences: auto
weights:
  gate_weights: {shape: [width(x), cells]}
  gate_bias: {shape: [cells]}
  candidate_weights: {shape: [width(x), cells]}
  candidate_bias: {shape: [cells]}
state:
  h: {shape: [cells]}
code: |
  z = sigmoid(x @ gate_weights + gate_bias)
  h = (1 - z) * h + z * (x @ candidate_weights + candidate_bias)
outputs:
  h: the state after each time step
