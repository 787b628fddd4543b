format: 1
steps: 16
nodes:
  actions:
    type: Dataset
    values: [0, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 0, 0]
    shuffle: false
  world:
    type: CartPole
    initial_state: [0.01, -0.02, 0.03, 0.04]
    inputs: actions
  observation: {type: History, steps: 15, inputs: world.observation}
  reward: {type: History, steps: 15, inputs: world.reward}
  done: {type: History, steps: 15, inputs: world.done}
  terminal: {type: History, steps: 15, inputs: world.terminal}
