# Martinetz, Berkovich and Schulten 1993, "'Neural-gas' network for vector quantization and its application to
# time-series prediction", IEEE Transactions on Neural Networks 4.
format: 1
name: NeuralGas
help: Spreads units over the data. A sample pulls its nearest unit most, the second nearest less, and so on.
ports:
  x: the samples, each of which is taken as one vector
constants:
  units: {default: 32, min: 1, whole: true, help: the number of units}
  rate: {default: 0.5, min: 0, max: 1, help: the share of the way to its samples that a winner moves at first}
  final_rate: {default: 0.005, min: 0, max: 1, help: that share in the end}
  reach: {default: units / 2, help: the number of ranks over which the pull falls by the factor e at first}
  final_reach: {default: 0.01, min: 0.001, help: that number in the end}
  decay_steps: {default: 5000, min: 1, help: the number of updates over which the rate and the reach fall}
weights:
  W: {shape: [units, size(x) / len(x)], start: 0.1 * uniform()}
  updates: {shape: []}
code: |
  samples = reshape(x, [len(x), -1])
  middle = mean(W, axis=0)  # distances from here lose fewer digits than those from 0
  a = samples - middle
  b = W - middle
  distances = max(sum(a * a, axis=1, keepdims=True) - 2 * (a @ b.T) + sum(b * b, axis=1), 0)
  winner = argmin(distances, axis=1, keepdims=True)
  error = mean(amin(distances, axis=1))
rule: |
  done = min(updates / decay_steps, 1)
  updates += 1
  # Of two units at the same distance the first ranks higher, so that they part.
  own = distances[:, :, None]
  others = distances[:, None, :]
  rank = sum(where(arange(units) < arange(units)[:, None], others <= own, others < own), axis=2)
  pull = exp(rank * (-1 / (reach ** (1 - done) * final_reach ** done)))
  # A unit that many samples pull moves towards their weighted mean, and never beyond it.
  total = sum(pull, axis=0)[:, None]
  W += rate ** (1 - done) * final_rate ** done / max(total, 1) * (pull.T @ a - total * b)
outputs:
  winner: the index of each sample's nearest unit
  distances: the squared distance from each sample to each unit
  error: the mean squared distance to the nearest unit
