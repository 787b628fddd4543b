format: 1
seed: 1
steps: 33
precision: fp32
nodes:
  world: {type: Pendulum, copies: 3, limit: 9, inputs: agent}
  agent:
    type: PPO
    rate: 0.02
    discount: 0.9
    lambda: 0.8
    entropy_weight: 0.05
    steps: 16
    epochs: 2
    minibatches: 2
    clip: 0.1
    value_clip: 0.1
    layers: {units: 6}
    inputs: world
