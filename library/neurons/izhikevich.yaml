# Izhikevich 2003, "Simple Model of Spiking Neurons", IEEE Transactions on Neural Networks 14. The defaults give regular
# spiking. a = 0.1 and d = 2 give fast spiking, and c = -50 and d = 2 give bursts.
format: 1
name: Izhikevich
help: Neurons of two variables, whose four parameters give most of the firing patterns of the cortex.
ports:
  input: {optional: true, help: "jumps of the voltage in mV, as from Synapses"}
  background: {optional: true, help: "added to input, as from a PoissonInput"}
  current: {optional: true, help: a steady drive in mV per ms}
  a: {optional: true, help: "a value for each neuron, in place of the constant"}
  b: {optional: true, help: "a value for each neuron, in place of the constant"}
  c: {optional: true, help: "a value for each neuron, in place of the constant"}
  d: {optional: true, help: "a value for each neuron, in place of the constant"}
  reset: {optional: true, help: "a signal, or one for each row, that puts the neurons back to their start"}
constants:
  units: {min: 1, whole: true, help: the number of neurons}
  a: {default: 0.02, help: "the rate of recovery, per ms"}
  b: {default: 0.2, help: how strongly the recovery follows the voltage}
  c: {default: -65, help: the voltage after a spike}
  d: {default: 8, help: what a spike adds to the recovery}
  u_start: {default: -13, help: the starting recovery; the paper has b times the voltage}
  v_start: {default: -65, help: the lowest starting voltage}
  v_spread: {default: 0, min: 0, help: the width of the range from which starting voltages are drawn}
dt: 0.1
sequences: auto
state:
  v: {shape: [units], start: v_start + v_spread * uniform()}
  u: {shape: [units], start: u_start}
derivatives:
  v: (0.04 * v + 5) * v + (140 + current) - u
  u: a * (b * v - u)
code: |
  spikes = spike(v - 30)
  v = where(spikes, c, v + input + background)
  u += d * spikes
outputs:
  spikes: "1 for each neuron that fires in this step, and else 0"
  v: the voltages in mV
  u: the recovery variables
