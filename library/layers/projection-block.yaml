# He et al. 2016, "Deep Residual Learning for Image Recognition", arXiv:1512.03385. This is the basic block with a
# projection shortcut, which the paper calls option B.
format: 1
name: ProjectionBlock
help: A ResidualBlock that changes the channels and shrinks the image. Its shortcut is a convolution of size 1.
ports:
  x: images
constants:
  filters: {default: 64, min: 1, whole: true, help: the channels of the output}
  stride: {default: 2, min: 1, whole: true, help: by how much the height and the width shrink}
nodes:
  first: {type: Convolution, filters: filters, size: 3, stride: stride, padding: 1, use_bias: false, inputs: x}
  first_norm: {type: BatchNorm, activation: relu, inputs: first}
  second: {type: Convolution, filters: filters, size: 3, padding: 1, use_bias: false, inputs: first_norm}
  second_norm: {type: BatchNorm, inputs: second}
  shortcut: {type: Convolution, filters: filters, size: 1, stride: stride, use_bias: false, inputs: x}
  shortcut_norm: {type: BatchNorm, inputs: shortcut}
  sum: {type: Join, operation: add, inputs: [second_norm, shortcut_norm]}
  rectified: {type: Activation, activation: relu, inputs: sum}
outputs:
  y: {source: rectified, help: "[batch, filters, height / stride, width / stride]"}
