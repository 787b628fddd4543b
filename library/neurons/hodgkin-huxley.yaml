# Hodgkin and Huxley 1952, "A quantitative description of membrane current and its application to conduction and
# excitation in nerve", Journal of Physiology 117, with the rest at -65 mV. The step of 0.1 ms is stable but coarse; for
# precise spike times, take dt: 0.01 and method: rk4.
format: 1
name: HodgkinHuxley
help: Neurons with the sodium and potassium channels of the squid's axon, which shape each spike themselves.
ports:
  input: {optional: true, help: "jumps of the voltage in mV, as from Synapses"}
  background: {optional: true, help: "added to input, as from a PoissonInput"}
  current: {optional: true, help: a steady drive in µA/cm²}
  reset: {optional: true, help: "a signal, or one for each row, that puts the neurons back to their start"}
constants:
  units: {min: 1, whole: true, help: the number of neurons}
  capacitance: {default: 1, min: 0, help: the membrane's capacitance in µF/cm²}
  g_sodium: {default: 120, min: 0, help: the largest sodium conductance in mS/cm²}
  g_potassium: {default: 36, min: 0, help: the largest potassium conductance}
  g_leak: {default: 0.3, min: 0, help: the leak's conductance}
  v_sodium: {default: 50, help: the reversal potential of sodium in mV}
  v_potassium: {default: -77, help: the reversal potential of potassium}
  v_leak: {default: -54.387, help: the reversal potential of the leak}
  v_threshold: {default: 0, help: a spike counts when the voltage rises through this}
  v_start: {default: -65, help: the lowest starting voltage}
  v_spread: {default: 0, min: 0, help: the width of the range from which starting voltages are drawn}
dt: 0.1
sequences: auto
method: exponential_euler
state:
  v: {shape: [units], start: v_start + v_spread * uniform()}
  m: {shape: [units], start: 0.0529}  # the gates start as they are at rest
  h: {shape: [units], start: 0.5961}
  n: {shape: [units], start: 0.3177}
  above: {shape: [units]}
derivatives:  # 1e-9 is too small to change a rate, but avoids 0 / 0 at exactly -40 and -55 mV
  v: >-
    (current + g_sodium * m**3 * h * (v_sodium - v) + g_potassium * n**4 * (v_potassium - v) + g_leak * (v_leak - v))
    * (1 / capacitance)
  m: (-0.1 * (v + 40) + 1e-9) / expm1(-0.1 * (v + 40) + 1e-9) * (1 - m) - 4 * exp(-1 / 18 * (v + 65)) * m
  h: 0.07 * exp(-0.05 * (v + 65)) * (1 - h) - sigmoid(0.1 * (v + 35)) * h
  n: 0.1 * (-0.1 * (v + 55) + 1e-9) / expm1(-0.1 * (v + 55) + 1e-9) * (1 - n) - 0.125 * exp(-0.0125 * (v + 65)) * n
code: |
  spikes = where(above, 0, spike(v - v_threshold))
  above = v > v_threshold
  v += input + background
outputs:
  spikes: "1 for each neuron that fires in this step, and else 0"
  v: the voltages in mV
