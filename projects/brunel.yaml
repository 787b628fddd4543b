# 12,500 neurons with 15.6 million synapses, driven by noise. This is model A of Brunel 2000, where inhibition is five
# times as strong as excitation and the neurons fire irregularly. A step is 0.1 ms.
#   ganglion run projects/brunel.yaml --print rate.output
# With --set synapses.constants.g=3 they fire fast and in step.
format: 1
name: Brunel's network
seed: 1
steps: 10000
nodes:
  synapses:
    type: Synapses
    units: 12500
    inputs: {pre: cells}
    constants: {J: 0.1, g: 5}
    delay: 15
    projections:
      excite: {from: [0, 10000], probability: 0.1, weight: J}
      inhibit: {from: [10000, 12500], probability: 0.1, weight: -g * J}
  noise: {type: PoissonInput, units: 12500, sources: 1000, rate: 20, weight: 0.1}
  cells:
    type: LIF
    units: 12500
    tau: 20
    v_rest: 0
    v_threshold: 20
    v_reset: 10
    refractory: 2
    inputs: {input: synapses, background: noise}
  rate: {type: FiringRate, inputs: cells}
editor:
  topic: Spiking networks
  speed_limit: 2000
  observers:
    Spikes: {kind: spikes, blocks: [cells.spikes], last: 1000, sizes: [10000, 2500], size: [560, 380]}
    Voltages: {kind: plot, blocks: [cells.v], last: 1000, indices: [0, 10000]}
    Connections: {kind: connections, blocks: [synapses.matrix]}
  positions:
    synapses: [0, -40]
    noise: [0, 130]
    cells: [280, 20]
    rate: [540, 50]
