format: 1
name: A self-organising map of 32 by 32 units on 784 values, online
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 200, shape: [784], batch: 1, shuffle: false}
  model:
    type: Equations
    inputs: {x: data}
    constants: {side: 32}
    weights:
      W: {shape: [side * side, width(x)], start: uniform()}
    code: winner = argmin(sum((W - x) ** 2, axis=-1))
    rule: |
      unit = arange(side * side)
      apart = (unit % side - winner % side) ** 2 + (unit // side - winner // side) ** 2
      W += 0.1 * exp(-apart / 18)[:, None] * (x - W)
    outputs: [winner]
