# He et al. 2016, "Deep Residual Learning for Image Recognition", arXiv:1512.03385. This is the basic block.
format: 1
name: ResidualBlock
help: Two convolutions with batch norm, added to their input. The output has the input's shape.
ports:
  x: images
constants:
  filters: {default: 64, min: 1, whole: true, help: the channels of the input and the output}
nodes:
  first: {type: Convolution, filters: filters, size: 3, padding: 1, use_bias: false, inputs: x}
  first_norm: {type: BatchNorm, activation: relu, inputs: first}
  second: {type: Convolution, filters: filters, size: 3, padding: 1, use_bias: false, inputs: first_norm}
  second_norm: {type: BatchNorm, inputs: second}
  sum: {type: Join, operation: add, inputs: [second_norm, x]}
  rectified: {type: Activation, activation: relu, inputs: sum}
outputs:
  y: {source: rectified, help: "the result, in the input's shape"}
