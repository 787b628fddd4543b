# The neuron of Brunel 2000, "Dynamics of Sparsely Connected Networks of Excitatory and Inhibitory Spiking Neurons",
# Journal of Computational Neuroscience 8. A step solves tau dv/dt = v_rest - v + current exactly.
format: 1
name: LIF
help: Leaky integrate-and-fire neurons, whose voltage jumps when a spike arrives.
ports:
  input: {optional: true, help: "jumps of the voltage in mV, as from Synapses"}
  background: {optional: true, help: "added to input, as from a PoissonInput"}
  current: {optional: true, help: "a steady drive, as the mV by which it would lift the voltage"}
  reset: {optional: true, help: "a signal, or one for each row, that puts the neurons back to their start"}
constants:
  units: {min: 1, whole: true, help: the number of neurons}
  tau: {default: 20, min: 0, help: the membrane's time constant in ms}
  v_rest: {default: -65, help: the voltage in mV to which the membrane leaks}
  v_threshold: {default: -50, help: the voltage above which a neuron fires}
  v_reset: {default: v_rest, help: the voltage after a spike}
  refractory: {default: 2, min: 0, help: the ms after a spike for which the voltage stays there}
  v_start: {default: v_rest, help: the lowest starting voltage}
  v_spread: {default: 0, min: 0, help: the width of the range from which starting voltages are drawn}
dt: 0.1
sequences: auto
state:
  v: {shape: [units], start: v_start + v_spread * uniform()}
  wait: {shape: [units]}  # while positive, the steps for which v is still held
code: |
  v += -expm1(-dt / tau) * (v_rest + current - v)
  wait -= 1
  spikes = where(wait, 0, spike(v - v_threshold))
  wait = where(spikes, max(round(refractory / dt), 1), wait)
  v = where(wait, v_reset, v + input + background)
outputs:
  spikes: "1 for each neuron that fires in this step, and else 0"
  v: the voltages in mV
