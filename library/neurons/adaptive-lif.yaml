# The threshold adapts as in Bellec et al. 2018, "Long short-term memory and learning-to-learn in networks of spiking
# neurons", NeurIPS 31. Unlike there, a spike sets the voltage to v_reset.
format: 1
name: AdaptiveLIF
help: Leaky integrate-and-fire neurons whose threshold rises with each spike, so that they tire under a steady drive.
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
  rise: {default: 2, help: the mV by which a spike lifts the threshold}
  tau_adaptation: {default: 200, min: 0, help: the time constant in ms with which the threshold falls back}
  v_start: {default: v_rest, help: the lowest starting voltage}
  v_spread: {default: 0, min: 0, help: the width of the range from which starting voltages are drawn}
dt: 0.1
sequences: auto
state:
  v: {shape: [units], start: v_start + v_spread * uniform()}
  adaptation: {shape: [units]}
  wait: {shape: [units]}  # while positive, the steps for which v is still held
code: |
  v += -expm1(-dt / tau) * (v_rest + current - v)
  adaptation *= exp(-dt / tau_adaptation)
  wait -= 1
  spikes = where(wait, 0, spike(v - v_threshold - adaptation))
  wait = where(spikes, max(round(refractory / dt), 1), wait)
  v = where(wait, v_reset, v + input + background)
  adaptation += rise * spikes
outputs:
  spikes: "1 for each neuron that fires in this step, and else 0"
  v: the voltages in mV
  adaptation: the mV by which each threshold is lifted
