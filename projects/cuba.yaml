# 4,000 neurons with 320,000 random synapses keep each other firing irregularly. This is the CUBA benchmark of Brette et
# al. 2007, after Vogels and Abbott 2005. A step is 0.1 ms.
#   ganglion run projects/cuba.yaml --print rate.output
format: 1
name: A balanced network
seed: 1
steps: 20000
nodes:
  excite: {type: Synapses, units: 4000, from: [0, 3200], probability: 0.02, weight: 1.62, inputs: {pre: cells}}
  inhibit: {type: Synapses, units: 4000, from: [3200, 4000], probability: 0.02, weight: -9, inputs: {pre: cells}}
  cells:
    type: TwoCurrentLIF
    units: 4000
    tau: 20
    tau_excite: 5
    tau_inhibit: 10
    v_rest: -49  # above the threshold, so the network needs no input
    v_threshold: -50
    v_reset: -60
    refractory: 5
    v_start: -60
    v_spread: 10
    inputs: {excite: excite, inhibit: inhibit}
  rate: {type: FiringRate, inputs: cells}
editor:
  topic: Spiking networks
  speed_limit: 5000
  observers:
    Spikes: {kind: spikes, blocks: [cells.spikes], last: 3000, sizes: [3200, 800], size: [700, 380]}
    Voltages: {kind: plot, blocks: [cells.v], last: 3000, indices: [0, 3200], size: [400, 380]}
