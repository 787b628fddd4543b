format: 1
name: RateCode
help: Turns each sample into a sequence of random spikes, in which larger values fire more often.
ports:
  x: the samples, with values from 0 to 1; each is taken as one vector
constants:
  time_steps: {default: 16, min: 1, whole: true, help: the length of a sequence}
  gain: {default: 1, min: 0, help: the chance that a value of 1 fires in a time step}
code: |
  chance = gain * reshape(x, [len(x), 1, -1])
  spikes = uniform(zeros([len(x), time_steps, width(chance)])) < chance
outputs:
  spikes: "[batch, time_steps, values]"
