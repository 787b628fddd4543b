# A step solves tau dv/dt = v_rest - v + synaptic + current and tau_synapse d(synaptic)/dt = -synaptic exactly, as in
# Rotter and Diesmann 1999, "Exact digital simulation of time-invariant linear systems with applications to neuronal
# modeling", Biological Cybernetics 81. A current is given in mV, as its product with the membrane's resistance.
format: 1
name: CurrentLIF
help: Leaky integrate-and-fire neurons, in which an arriving spike starts a current that decays.
ports:
  input: {optional: true, help: "jumps of the synaptic current in mV, as from Synapses"}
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
  tau_synapse: {default: 5, min: 0, help: the synaptic current's time constant in ms}
  v_start: {default: v_rest, help: the lowest starting voltage}
  v_spread: {default: 0, min: 0, help: the width of the range from which starting voltages are drawn}
dt: 0.1
sequences: auto
state:
  v: {shape: [units], start: v_start + v_spread * uniform()}
  synaptic: {shape: [units]}
  wait: {shape: [units]}  # while positive, the steps for which v is still held
code: |
  gap = dt / tau - dt / tau_synapse
  gain = dt / tau * exp(-dt / tau) * where(gap == 0, 1, expm1(gap) / gap)
  v += -expm1(-dt / tau) * (v_rest + current - v) + gain * synaptic
  wait -= 1
  spikes = where(wait, 0, spike(v - v_threshold))
  wait = where(spikes, max(round(refractory / dt), 1), wait)
  v = where(wait, v_reset, v)
  synaptic = exp(-dt / tau_synapse) * synaptic + input + background
outputs:
  spikes: "1 for each neuron that fires in this step, and else 0"
  v: the voltages in mV
  synaptic: the synaptic currents
