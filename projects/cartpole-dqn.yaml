# An agent learns to balance a pole. `score` is the mean length of the last 100 episodes, at most 500.
#   ganglion run projects/cartpole-dqn.yaml --track score.output
format: 1
name: CartPole by deep Q-learning
seed: 1
steps: 60000
nodes:
  action: {type: Delay, shape: [16, 1], inputs: agent}  # a row for each copy of the world
  world: {type: CartPole, inputs: action}
  agent:
    type: DQN
    inputs: world
    rate: 0.003
    schedule: cosine
    capacity: 1000000
    nodes:
      net: {inputs: {learn: wanted}}
  # Q-learning that goes on after it has succeeded tends to forget, so it rests while things go well.
  recent: {type: EpisodeAverage, episodes: 16, inputs: [world.reward, world.done]}
  wanted: {type: Expression, formula: ready and recent < 480, inputs: {ready: agent/replay.ready, recent: recent}}
  score: {type: EpisodeAverage, episodes: 100, inputs: [world.reward, world.done]}
editor:
  topic: Agents
  pinned: [agent.rate]
  previews: [world.picture, score.output]
  observers:
    World: {kind: picture, blocks: [world.picture]}
    Score: {kind: plot, blocks: [score.output]}
    Values of the actions: {kind: plot, blocks: [agent.values], last: 200, values: 2}
    Loss: {kind: plot, blocks: [agent.loss], log: true, smoothing: 0.9}
  positions:
    action: [0, 20]
    world: [250, 0]
    score: [560, -200]
    recent: [560, 30]
    wanted: [840, 30]
    agent: [560, 220]
