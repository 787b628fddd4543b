# Conway's game of life. A glider moves one cell down and to the right in four steps.
#   ganglion run projects/life.yaml --print next.output
format: 1
name: Life
steps: 12
nodes:
  board:
    type: Delay
    shape: [1, 1, 8, 8]
    inputs: next
    initial:
      - [0, 1, 0, 0, 0, 0, 0, 0]
      - [0, 0, 1, 0, 0, 0, 0, 0]
      - [1, 1, 1, 0, 0, 0, 0, 0]
      - [0, 0, 0, 0, 0, 0, 0, 0]
      - [0, 0, 0, 0, 0, 0, 0, 0]
      - [0, 0, 0, 0, 0, 0, 0, 0]
      - [0, 0, 0, 0, 0, 0, 0, 0]
      - [0, 0, 0, 0, 0, 0, 0, 0]
  # It counts the cell itself too.
  crowd: {type: Convolution, filters: 1, size: 3, padding: 1, use_bias: false, initializer: ones, inputs: board}
  next:
    type: Expression
    formula: crowd == 3 or (crowd == 4 and alive)
    inputs: {crowd: crowd, alive: board}
editor:
  topic: First steps
  speed_limit: 5
  previews: [board.output, crowd.output, next.output]
  observers:
    Board: {kind: image, blocks: [board.output], low: 0, high: 1}
    Neighbours: {kind: matrix, blocks: [crowd.output]}
