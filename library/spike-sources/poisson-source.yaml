format: 1
name: PoissonSource
help: Neurons that fire at random at a given rate, at most once in a step.
ports:
  rate: {optional: true, help: "[batch, units], or one value: rates in place of the constant"}
constants:
  units: {min: 1, whole: true, help: the number of neurons}
  rate: {default: 10, min: 0, help: the rate in Hz}
dt: 0.1
state:
  spikes: {shape: [units]}  # as a state it has a row for each of the batch
code: spikes = uniform(spikes) < rate * (dt / 1000)
outputs:
  spikes: "1 for each neuron that fires in this step, and else 0"
