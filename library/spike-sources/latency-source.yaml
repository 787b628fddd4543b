format: 1
name: LatencySource
help: Neurons that fire once in each period, as LatencyCode's do, but one time step a step.
ports:
  x: the samples, with values from 0 to 1; each is taken as one vector, and should stay the same for a period
constants:
  period: {default: 100, min: 1, whole: true, help: the steps for which a sample is shown}
  threshold: {default: 0, help: a value must be above this to fire}
code: |
  values = reshape(x, [len(x), -1])
  spikes = values > threshold and round((period - 1) * clamp(1 - values, 0, 1)) == step % period
outputs:
  spikes: "1 for each neuron that fires in this step, and else 0"
