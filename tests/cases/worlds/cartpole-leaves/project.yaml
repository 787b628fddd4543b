format: 1
steps: 37
nodes:
  actions:
    type: Dataset
    values: [0, 0, 1, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 0, 1, 1, 0, 1, 0, 1, 0, 0, 1, 1, 0, 1, 0, 1, 0, 0, 1]
    shuffle: false
  world:
    type: CartPole
    initial_state: [1.5, 1.2, 0.02, 0.0]
    inputs: actions
  observation: {type: History, steps: 36, inputs: world.observation}
  reward: {type: History, steps: 36, inputs: world.reward}
  done: {type: History, steps: 36, inputs: world.done}
  terminal: {type: History, steps: 36, inputs: world.terminal}
