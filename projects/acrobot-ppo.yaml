# Two links learn to swing above the line. `score` is minus the steps that they take, and random play gets about -500.
#   ganglion run projects/acrobot-ppo.yaml --track score.output --evaluate
format: 1
name: Acrobot by PPO
seed: 1
steps: 10000
nodes:
  world: {type: Acrobot, copies: 16, drawn: 1, inputs: agent}
  agent: {type: PPO, inputs: world, steps: 64, rate: 0.001, schedule: linear}
  score: {type: EpisodeAverage, inputs: [world.reward, world.done]}
editor:
  topic: Agents
  pinned: [agent.rate]
  previews: [world.picture, score.output]
  observers:
    World: {kind: picture, blocks: [world.picture]}
    Score: {kind: plot, blocks: [score.output]}
    Entropy: {kind: plot, blocks: [agent.entropy]}
    Height of the tip: {kind: plot, blocks: [world.tip_y], last: 400, values: 1}
  positions:
    world: [0, 0]
    score: [330, 190]
    agent: [330, -30]
