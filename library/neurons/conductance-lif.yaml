# The neuron of the COBA benchmark in Brette et al. 2007, "Simulation of networks of spiking neurons: a review of tools
# and strategies", Journal of Computational Neuroscience 23. Conductances are multiples of the leak's.
format: 1
name: ConductanceLIF
help: Leaky integrate-and-fire neurons, in which an arriving spike opens a conductance that decays.
ports:
  excite: {optional: true, help: "jumps of the excitatory conductance, in multiples of the leak's"}
  inhibit: {optional: true, help: "jumps of the inhibitory conductance, of either sign"}
  background: {optional: true, help: "added to excite, as from a PoissonInput"}
  current: {optional: true, help: "a steady drive, as the mV by which it would lift the voltage"}
  reset: {optional: true, help: "a signal, or one for each row, that puts the neurons back to their start"}
constants:
  units: {min: 1, whole: true, help: the number of neurons}
  tau: {default: 20, min: 0, help: the membrane's time constant in ms}
  v_rest: {default: -65, help: the voltage in mV to which the membrane leaks}
  v_threshold: {default: -50, help: the voltage above which a neuron fires}
  v_reset: {default: v_rest, help: the voltage after a spike}
  refractory: {default: 2, min: 0, help: the ms after a spike for which the voltage stays there}
  tau_excite: {default: 5, min: 0, help: the time constant of excitation in ms}
  tau_inhibit: {default: 10, min: 0, help: the time constant of inhibition in ms}
  v_excite: {default: 0, help: the reversal potential of excitation}
  v_inhibit: {default: -80, help: the reversal potential of inhibition}
  v_start: {default: v_rest, help: the lowest starting voltage}
  v_spread: {default: 0, min: 0, help: the width of the range from which starting voltages are drawn}
dt: 0.1
sequences: auto
state:
  v: {shape: [units], start: v_start + v_spread * uniform()}
  excitation: {shape: [units]}
  inhibition: {shape: [units]}
  wait: {shape: [units]}  # while positive, the steps for which v is still held
derivatives:
  v: (v_rest + current - v + excitation * (v_excite - v) + inhibition * (v_inhibit - v)) * (1 / tau)
  excitation: -1 / tau_excite * excitation
  inhibition: -1 / tau_inhibit * inhibition
code: |
  wait -= 1
  spikes = where(wait, 0, spike(v - v_threshold))
  wait = where(spikes, max(round(refractory / dt), 1), wait)
  v = where(wait, v_reset, v)
  excitation += excite + background
  inhibition += abs(inhibit)
outputs:
  spikes: "1 for each neuron that fires in this step, and else 0"
  v: the voltages in mV
  excitation: the excitatory conductances
  inhibition: the inhibitory conductances
