# Integrate-and-fire neurons learn to tell clothes from spikes. Each pixel fires at random, more often if it is bright.
# A spike has no gradient, so the network learns by a surrogate.
#   ganglion run projects/fashion-spiking.yaml --evaluate
# Spikes shows four images, with time running down and a column for each neuron. Try LatencyCode in place of RateCode.
format: 1
name: Spiking Fashion-MNIST classifier
seed: 1
steps: 3000
nodes:
  data:
    type: Dataset
    file: fashion-mnist/train-images-idx3-ubyte.gz
    target_file: fashion-mnist/train-labels-idx1-ubyte.gz
    test_file: fashion-mnist/t10k-images-idx3-ubyte.gz
    test_target_file: fashion-mnist/t10k-labels-idx1-ubyte.gz
    scale: 0.003921569  # bytes to the range from 0 to 1
    batch: 64
  pixels: {type: RateCode, time_steps: 12, inputs: data}
  net:
    type: Network
    optimizer: adam
    rate: 0.002
    schedule: cosine
    nodes:
      synapses: {type: Dense, units: 256, inputs: pixels}
      cells:
        type: LIF
        units: 256
        dt: 1
        tau: 5
        v_rest: 0
        v_threshold: 0.2
        refractory: 0
        inputs: {current: synapses}
      rates: {type: Equations, inputs: {spikes: cells}, code: "rate = mean(spikes, axis=1)", outputs: [rate]}
      out: {type: Dense, units: 10, inputs: rates}
      loss:
        type: Loss
        kind: softmax_cross_entropy
        inputs: {input: out, target: data.targets}
editor:
  topic: Spiking networks
  view: net
  observers:
    Loss: {kind: plot, blocks: [net/loss.value], smoothing: 0.9, dock: top, size: [400, 230]}
    Accuracy: {kind: plot, blocks: [net/loss.accuracy], smoothing: 0.9, dock: top, size: [400, 230]}
    Rates: {kind: histogram, blocks: [net/rates.rate], bins: 13, dock: top, size: [400, 230]}
    Spikes: {kind: image, blocks: [net/cells.spikes], tiles: 4, size: [400, 220]}
    Voltages: {kind: image, blocks: [net/cells.v], tiles: 4, low: -1, high: 0.2, colours: heat, size: [400, 220]}
