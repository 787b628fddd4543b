format: 1
name: LatencyCode
help: Turns each sample into a sequence in which each value fires once. A 1 fires first, and smaller values later.
ports:
  x: the samples, with values from 0 to 1; each is taken as one vector
constants:
  time_steps: {default: 16, min: 1, whole: true, help: the length of a sequence}
  threshold: {default: 0, help: a value must be above this to fire}
code: |
  values = reshape(x, [len(x), 1, -1])
  latency = where(values > threshold, round((time_steps - 1) * clamp(1 - values, 0, 1)), -1)
  spikes = latency == arange(time_steps)[:, None]
outputs:
  spikes: "[batch, time_steps, values]"
