format: 1
name: RandomAgent
help: Takes any legal action with equal chance, and learns nothing. It shows what a world does, and what a score is worth.
ports:
  world: the world that it plays
nodes:
  choice:
    type: Equations
    inputs: {legal: world.legal, low: world.low, high: world.high}
    code: |
      lots = uniform(legal)
      any_value = (low + (high - low) * lots)[:, :width(low)]
      any_index = argmax(where(legal, lots, -1), axis=1, keepdims=True)
      action = where(width(legal) == width(low), any_value, any_index)
    outputs: [action]
outputs:
  action: {source: choice, help: the next action of each copy}
