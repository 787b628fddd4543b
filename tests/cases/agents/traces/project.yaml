format: 1
seed: 1
steps: 33
precision: fp32
nodes:
  world: {type: CartPole, copies: 1, limit: 13, inputs: agent}
  agent:
    type: ActorCritic
    layers: {units: 6}
    rate: 0.02
    discount: 0.9
    lambda: 0.8
    entropy_weight: 0.05
    inputs: world
