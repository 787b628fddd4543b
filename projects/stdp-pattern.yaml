# One neuron learns by STDP to find a pattern of spikes that is hidden in noise. Nothing tells it when the pattern
# comes, and the inputs fire just as often then. The experiment is that of Masquelier, Guyonneau and Thorpe 2008. A step
# is 1 ms.
#   ganglion run projects/stdp-pattern.yaml --print score.hits --print score.false_alarms
# At first the neuron fires all the time. After a while it fires only in the pattern, and then ever earlier in it.
# With about one seed in ten, it falls silent instead.
format: 1
name: STDP finds a pattern
seed: 1
steps: 50000
nodes:
  inputs:  # in a quarter of the periods of 50 ms, the first half of the inputs repeat the same spikes
    type: Equations
    constants: {n: 2000, period: 50, rate: 0.054, extra_rate: 0.01}
    weights:
      pattern: {shape: [period, n], start: uniform() < rate, learn: false}
    state:
      shown: {shape: [1]}
    code: |
      time = step % period
      shown = where(time == 0, not shown and uniform(shown) < 1 / 3, shown)
      chance = uniform(zeros([1, n]))
      spikes = where(shown and arange(n) < n / 2, take(pattern, time), chance < rate) or chance > 1 - extra_rate
    outputs: [spikes, shown]
  synapses:
    type: STDP
    units: 1
    probability: 1
    weight: 0.475
    w_max: 1
    dt: 1
    potentiation: 0.03125
    depression: 0.029  # the paper has 0.0266, which in steps of 1 ms lets every weight grow
    tau_pre: 16.8
    tau_post: 33.7
    nearest: true
    inputs: {pre: inputs, post: cell}
  cell:
    type: CurrentLIF
    units: 1
    dt: 1
    tau: 10
    tau_synapse: 2.5
    v_rest: 0
    v_threshold: 40
    v_reset: -150  # in place of the paper's negative afterpotential
    refractory: 1
    inputs: synapses
  score:  # of the last 50 periods or so with and without the pattern, the share in which the neuron fired
    type: Equations
    inputs: {spikes: cell, shown: inputs.shown}
    state: {fired: {shape: [1]}, hits: {shape: [1]}, false_alarms: {shape: [1]}}
    code: |
      fired = spikes or fired and step % 50 > 0
      ends = step % 50 == 49
      hits += 0.02 * (ends and shown) * (fired - hits)
      false_alarms += 0.02 * (ends and not shown) * (fired - false_alarms)
    outputs: [hits, false_alarms]
editor:
  topic: Spiking networks
  speed_limit: 5000
  observers:
    Inputs: {kind: spikes, blocks: [inputs.spikes], last: 300, sizes: [1000, 1000], dt: 0.001, size: [400, 380]}
    Voltage: {kind: plot, blocks: [cell.v], last: 300, size: [400, 380]}
    Pattern: {kind: plot, blocks: [inputs.shown, cell.spikes], last: 300, size: [400, 380]}
    Score: {kind: plot, blocks: [score.hits, score.false_alarms], dock: top, size: [400, 200]}
    Weights: {kind: histogram, blocks: [synapses.weights], dock: top, size: [400, 200]}
    Connections: {kind: connections, blocks: [synapses.matrix], dock: top, size: [400, 200]}
