# A car learns to swing out of a valley. `score` is minus the steps that it takes, and random play stays at -200.
#   ganglion run projects/mountaincar-ppo.yaml --track score.output --evaluate
format: 1
name: MountainCar by PPO
seed: 1
steps: 20000
nodes:
  world: {type: MountainCar, copies: 16, drawn: 1, inputs: agent}
  agent: {type: PPO, inputs: world, steps: 16, rate: 0.001, schedule: linear, lambda: 0.98, entropy_weight: 0}
  score: {type: EpisodeAverage, inputs: [world.reward, world.done]}
editor:
  topic: Agents
  pinned: [agent.rate]
  previews: [world.picture, score.output]
  observers:
    World: {kind: picture, blocks: [world.picture]}
    Score: {kind: plot, blocks: [score.output]}
    Entropy: {kind: plot, blocks: [agent.entropy]}
    Speed: {kind: plot, blocks: [world.speed], last: 400, values: 1}
  positions:
    world: [0, 0]
    score: [330, 190]
    agent: [330, -30]
