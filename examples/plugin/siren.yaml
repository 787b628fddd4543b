#   ganglion run examples/plugin/siren.yaml --plugin build-snake/siren.so
format: 1
steps: 300
precision: fp32
nodes:
  data: {type: Wave, ahead: 0, batch: 16}
  net:
    type: Network
    optimizer: adam
    rate: 0.01
    nodes:
      hidden: {type: Siren, units: 8, inputs: data}
      out: {type: Dense, units: 1, inputs: hidden}
      loss: {type: Loss, inputs: [out, data.targets]}
