# Two sigmoid neurons learn to map 0.5 to 0.3.
#   ganglion run projects/two-neurons.yaml --print net/out.output
format: 1
name: Two neurons
seed: 1
steps: 1000
nodes:
  data:
    type: Dataset
    values: [[0.5, 0.5]]
    target_values: [[0.3, 0.3]]
  net:
    type: Network
    rate: 0.2
    nodes:
      out: {type: Dense, units: 2, activation: sigmoid, inputs: data}
      loss:
        type: Loss
        kind: squared
        inputs: {input: out, target: data.targets}
editor:
  topic: First steps
  view: net
  speed_limit: 60
  pinned: [net.rate]
  previews: [net/loss.value]
  observers:
    Loss: {kind: plot, blocks: [net/loss.value], log: true}
    Outputs: {kind: plot, blocks: [net/out.output]}
    Weights: {kind: matrix, blocks: [net/out.weights]}
