# An agent learns Pong from the state. `score` is the mean of the last 500 points: 1 if won, and -1 if lost.
#   ganglion run projects/pong-dqn.yaml --track score.output
format: 1
name: Pong by deep Q-learning
seed: 1
steps: 40000
nodes:
  world: {type: Pong, copies: 32, inputs: agent}
  agent: {type: DQN, inputs: world, rate: 0.003, schedule: cosine, capacity: 1000000}
  score: {type: EpisodeAverage, episodes: 500, inputs: [world.reward, world.done]}
editor:
  topic: Agents
  pinned: [agent.rate]
  previews: [world.picture, score.output]
  observers:
    World: {kind: picture, blocks: [world.picture]}
    Score: {kind: plot, blocks: [score.output]}
    Values of the actions: {kind: plot, blocks: [agent.values], last: 200, values: 3}
    Loss: {kind: plot, blocks: [agent.loss], log: true, smoothing: 0.9}
  positions:
    world: [250, 0]
    score: [560, -110]
    agent: [560, 170]
