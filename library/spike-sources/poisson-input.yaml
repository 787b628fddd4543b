format: 1
name: PoissonInput
help: The summed input that each neuron gets from many Poisson sources of its own. It costs one draw for each neuron.
ports:
  sources: {optional: true, help: "[batch, units]: a number for each neuron, in place of the constant"}
  rate: {optional: true, help: "[batch, units], or one value: rates in place of the constant"}
constants:
  units: {min: 1, whole: true, help: the number of neurons that get the input}
  sources: {default: 1, min: 0, help: the number of sources for each neuron}
  rate: {default: 10, min: 0, help: the rate of each source in Hz}
  weight: {default: 1, help: what one spike adds}
dt: 0.1
state:
  output: {shape: [units]}  # as a state it has a row for each of the batch
code: output = weight * poisson(sources * (rate * (dt / 1000)) + zeros([len(output), units]))
outputs:
  output: the weight times the number of spikes that arrive in this step
