format: 1
name: CartPole by PPO, 4 copies, rollouts of 128
seed: 1
steps: 125000
nodes:
  world: {type: CartPole, copies: 4, inputs: agent}
  agent:
    type: PPO
    inputs: world
    steps: 128
    rate: 0.00025
    value_clip: 0.2
    normalize_observations: false
    normalize_rewards: false
