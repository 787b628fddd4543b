format: 1
name: CartPole by PPO, 4,096 copies, rollouts of 32
seed: 1
steps: 1025
nodes:
  world: {type: CartPole, copies: 4096, inputs: agent}
  agent:
    type: PPO
    inputs: world
    steps: 32
    rate: 0.002
    value_clip: 0.2
    normalize_observations: false
    normalize_rewards: false
