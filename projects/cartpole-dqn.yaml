# An agent learns to balance a pole. `score` is the mean length of the last 100 episodes, at most 500.
#   ganglion run projects/cartpole-dqn.yaml --track score.output
format: 1
name: CartPole by deep Q-learning
seed: 1
steps: 60000
nodes:
  action: {type: Delay, shape: [16, 1], inputs: agent/choice}  # a row for each copy of the world
  world: {type: CartPole, inputs: action}
  actions: {type: Constant, shape: [1, 2]}
  agent:
    type: Group
    file: groups/dqn.yaml
    inputs: {world: world, action: action, actions: actions}
  score: {type: EpisodeAverage, episodes: 100, inputs: [world.reward, world.done]}
