# Brette and Gerstner 2005, "Adaptive Exponential Integrate-and-Fire Model as an Effective Description of Neuronal
# Activity", Journal of Neurophysiology 94. The defaults are the paper's, but for a lower v_peak, which suits a fixed
# step.
format: 1
name: AdEx
help: Adaptive exponential integrate-and-fire neurons, with a soft threshold and a current that adapts.
ports:
  input: {optional: true, help: "jumps of the voltage in mV, as from Synapses"}
  background: {optional: true, help: "added to input, as from a PoissonInput"}
  current: {optional: true, help: a steady drive in pA}
  reset: {optional: true, help: "a signal, or one for each row, that puts the neurons back to their start"}
constants:
  units: {min: 1, whole: true, help: the number of neurons}
  capacitance: {default: 281, min: 0, help: the membrane's capacitance in pF}
  g_leak: {default: 30, min: 0, help: the leak's conductance in nS}
  v_rest: {default: -70.6, help: the voltage in mV to which the membrane leaks}
  v_threshold: {default: -50.4, help: the voltage at which a spike takes off}
  slope: {default: 2, min: 0, help: the mV over which it takes off}
  v_peak: {default: v_threshold + 5 * slope, help: the voltage above which the spike counts}
  v_reset: {default: v_rest, help: the voltage after a spike}
  a: {default: 4, help: "how strongly the adaptation follows the voltage, in nS"}
  b: {default: 80.5, help: the pA that a spike adds to the adaptation}
  tau_adaptation: {default: 144, min: 0, help: the adaptation's time constant in ms}
  v_start: {default: v_rest, help: the lowest starting voltage}
  v_spread: {default: 0, min: 0, help: the width of the range from which starting voltages are drawn}
dt: 0.1
sequences: auto
state:
  v: {shape: [units], start: v_start + v_spread * uniform()}
  w: {shape: [units]}
derivatives:  # min() keeps the exponential finite after a large jump, and in the inner stages of rk4
  v: >-
    (g_leak * (v_rest - v + slope * exp((min(v, v_peak) - v_threshold) * (1 / slope))) + current - w)
    * (1 / capacitance)
  w: (a * (v - v_rest) - w) * (1 / tau_adaptation)
code: |
  spikes = spike(v - v_peak)
  v = where(spikes, v_reset, v + input + background)
  w += b * spikes
outputs:
  spikes: "1 for each neuron that fires in this step, and else 0"
  v: the voltages in mV
  w: the adaptation currents in pA
