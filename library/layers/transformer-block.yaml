# Vaswani et al. 2017, "Attention Is All You Need", arXiv:1706.03762, with each norm before its part as in Xiong et al.
# 2020, "On Layer Normalization in the Transformer Architecture", arXiv:2002.04745.
format: 1
name: TransformerBlock
help: Self-attention and then two fully connected layers, each added to its input. The output is as wide as the input.
ports:
  x: "[batch, time, features] for whole sequences, or [batch, features] for one time step a step"
  length: {optional: true, help: "with sequences, how many time steps of each row count"}
  reset: {optional: true, help: "with vectors, a signal, or one for each row, that empties the cache"}
constants:
  heads: {default: 4, min: 1, whole: true, help: "the number of heads, which must divide the features"}
  hidden: {default: 512, min: 1, whole: true, help: "the width between the two layers, usually four times the features"}
  causal: {default: false, help: whether a time step sees only itself and those before it}
  rotary: {default: false, help: whether the attention has rotary positions}
  memory: {default: 0, min: 0, whole: true, help: "with vectors, how many time steps it sees, as in an Attention"}
  dropout: {default: 0, min: 0, max: 0.9, help: the share of each part's values that is dropped while it learns}
nodes:
  first_norm: {type: LayerNorm, inputs: x}
  attend:
    type: Attention
    heads: heads
    causal: causal
    rotary: rotary
    memory: memory
    inputs: {input: first_norm, length: length, reset: reset}
  first_dropout: {type: Dropout, rate: dropout, inputs: attend}
  mixed: {type: Join, operation: add, inputs: [x, first_dropout]}
  second_norm: {type: LayerNorm, inputs: mixed}
  up: {type: Dense, units: hidden, activation: gelu, inputs: second_norm}
  down: {type: Dense, inputs: {input: up, like: x}}
  second_dropout: {type: Dropout, rate: dropout, inputs: down}
  sum: {type: Join, operation: add, inputs: [mixed, second_dropout]}
outputs:
  y: {source: sum, help: "the result, in the input's shape"}
