# Hebb 1949, "The Organization of Behavior". A weight grows while the values on both of its sides agree.
format: 1
name: Hebb
help: A linear layer that learns by Hebb's rule, from its own output or from a target.
ports:
  x: the samples, each of which is taken as one vector
  target: {default: nan, help: "[batch, units], which takes the output's place in the rule"}
constants:
  units: {default: 1, min: 1, whole: true, help: the width of the output}
  rate: {default: 0.01, min: 0, help: the learning rate}
  decay: {default: 0, min: 0, help: "the pull of each weight towards 0, beside the rule"}
  limit: {default: 1, min: 0, help: "the largest size of a weight, since the rule alone grows without bound"}
weights:
  W: {shape: [size(x) / len(x), units], start: 0.01 * normal()}
code: |
  samples = reshape(x, [len(x), -1])
  y = samples @ W
rule: |
  post = where(isnan(target), y, target)
  W = clamp(W + rate * (samples.T @ post / len(x) - decay * W), -limit, limit)
outputs:
  y: the weighted sums
