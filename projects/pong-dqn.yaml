# An agent learns Pong from the state. `score` is the mean of the last 500 points: 1 if won, and -1 if lost.
#   ganglion run projects/pong-dqn.yaml --track score.output
format: 1
name: Pong by deep Q-learning
seed: 1
steps: 40000
nodes:
  action: {type: Delay, shape: [32, 1], inputs: agent/choice}  # a row for each copy of the world
  world: {type: Pong, inputs: action}
  actions: {type: Constant, shape: [1, 3]}
  agent:
    type: Group
    file: groups/dqn.yaml
    inputs: {world: world, action: action, actions: actions}
  score: {type: EpisodeAverage, episodes: 500, inputs: [world.reward, world.done]}
editor:
  pinned: [agent/net.rate]
  previews: [world.picture, score.output]
  observers:
    World: {kind: picture, blocks: [world.picture]}
    Score: {kind: plot, blocks: [score.output]}
    Values of the actions: {kind: plot, blocks: [agent/actor/out.output], last: 200, values: 3}
    Loss: {kind: plot, blocks: [agent/net/loss.value], log: true, smoothing: 0.9}
  positions:
    action: [0, 20]
    world: [250, 0]
    actions: [280, 300]
    score: [560, -110]
    agent: [560, 170]
