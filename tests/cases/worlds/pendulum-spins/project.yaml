format: 1
steps: 41
nodes:
  actions:
    type: Dataset
    values: [0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0,
      2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0]
    shuffle: false
  world:
    type: Pendulum
    initial_state: [-1.0, 7.0]
    inputs: actions
  observation: {type: History, steps: 40, inputs: world.observation}
  reward: {type: History, steps: 40, inputs: world.reward}
