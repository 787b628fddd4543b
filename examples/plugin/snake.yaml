#   ganglion run examples/plugin/snake.yaml --plugin build-snake/snake.so
format: 1
steps: 300
precision: fp32
nodes:
  data: {type: Wave, ahead: 0, batch: 16}
  net:
    type: Network
    rate: 0.05
    nodes:
      hidden: {type: Dense, units: 8, inputs: data}
      curve: {type: Snake, frequency: 2, inputs: hidden}
      out: {type: Dense, units: 1, inputs: curve}
      loss: {type: Loss, inputs: [out, data.targets]}
