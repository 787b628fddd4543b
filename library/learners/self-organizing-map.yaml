# Kohonen 1982, "Self-organized formation of topologically correct feature maps", Biological Cybernetics 43.
format: 1
name: SelfOrganizingMap
help: A grid of units, in which neighbours come to stand for similar samples.
ports:
  x: the samples, each of which is taken as one vector
constants:
  rows: {default: 10, min: 1, whole: true, help: the height of the grid}
  columns: {default: 10, min: 1, whole: true, help: the width of the grid}
  rate: {default: 0.5, min: 0, max: 1, help: the share of the way to its samples that a winner moves at first}
  final_rate: {default: 0.02, min: 0, max: 1, help: that share in the end}
  radius: {default: "max(rows, columns) / 2", help: how far a winner's pull reaches on the grid at first}
  final_radius: {default: 0.5, min: 0.001, help: how far it reaches in the end}
  decay_steps: {default: 5000, min: 1, help: the number of updates over which the rate and the radius fall}
weights:
  W: {shape: [rows * columns, size(x) / len(x)], start: 0.1 * uniform()}
  updates: {shape: []}
code: |
  samples = reshape(x, [len(x), -1])
  middle = mean(W, axis=0)  # distances from here lose fewer digits than those from 0
  a = samples - middle
  b = W - middle
  distances = max(sum(a * a, axis=1, keepdims=True) - 2 * (a @ b.T) + sum(b * b, axis=1), 0)
  winner = argmin(distances, axis=1, keepdims=True)
  position = concat([winner // columns, winner % columns])
  error = mean(amin(distances, axis=1))
rule: |
  done = min(updates / decay_steps, 1)
  updates += 1
  unit = arange(rows * columns)
  apart = (unit // columns - winner // columns) ** 2 + (unit % columns - winner % columns) ** 2
  pull = exp(apart * (-0.5 / (radius ** (1 - done) * final_radius ** done) ** 2))
  # A unit that many samples pull moves towards their weighted mean, and never beyond it.
  total = sum(pull, axis=0)[:, None]
  W += rate ** (1 - done) * final_rate ** done / max(total, 1) * (pull.T @ a - total * b)
outputs:
  winner: the index of each sample's nearest unit, counted row by row
  position: that unit's row and column
  distances: the squared distance from each sample to each unit
  error: the mean squared distance to the nearest unit
