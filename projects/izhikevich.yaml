# A thousand neurons, each with its own parameters, fall into rhythms. This is the network of Izhikevich 2003, in which
# every neuron reaches every other. A step is 0.5 ms.
#   ganglion run projects/izhikevich.yaml --print rate.populations
# With --set synapses.constants.excitation=0.6 they all fire together.
format: 1
name: Izhikevich's network
seed: 1
steps: 4000
nodes:
  synapses:
    type: Synapses
    units: 1000
    inputs: {pre: cells}
    constants: {excitation: 0.5, inhibition: 1}
    projections:
      excite: {from: [0, 800], probability: 1, weight: excitation * uniform()}
      inhibit: {from: [800, 1000], probability: 1, weight: -inhibition * uniform()}
  kinds:  # from regular spiking to bursting in the first 800, and from fast to low-threshold spiking in the others
    type: Equations
    weights:
      r: {shape: [1, 1000], start: uniform(), learn: false}
    dt: 0.5
    code: |
      excites = arange(1000) < 800
      a = where(excites, 0.02, 0.02 + 0.08 * r)
      b = where(excites, 0.2, 0.25 - 0.05 * r)
      c = where(excites, -65 + 15 * r**2, -65)
      d = where(excites, 8 - 6 * r**2, 2)
      noise = where(excites, 5, 2) / sqrt(dt) * normal(r)
    outputs: [noise, a, b, c, d]
  cells:
    type: Izhikevich
    units: 1000
    dt: 0.5
    u_start: -10  # a calm start
    inputs: {input: synapses, current: kinds.noise, a: kinds.a, b: kinds.b, c: kinds.c, d: kinds.d}
  rate: {type: FiringRate, dt: 0.0005, sizes: [800, 200], inputs: cells}
editor:
  topic: Spiking networks
  speed_limit: 1000
  observers:
    Spikes: {kind: spikes, blocks: [cells.spikes], last: 2000, size: [560, 380]}
    Voltages: {kind: plot, blocks: [cells.v], last: 400, indices: [0, 800]}
    Connections: {kind: connections, blocks: [synapses.matrix]}
  positions:
    synapses: [0, -50]
    kinds: [0, 100]
    cells: [340, 20]
    rate: [600, 20]
