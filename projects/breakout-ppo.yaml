# An agent learns Breakout from the cells of the grid. `score` is the number of bricks in an episode.
#   ganglion run projects/breakout-ppo.yaml --track score.output --evaluate
format: 1
name: Breakout by PPO
seed: 1
steps: 10000
nodes:
  world: {type: Breakout, copies: 32, drawn: 1, inputs: agent}
  agent: {type: PPO, inputs: world, steps: 32, epochs: 2, rate: 0.003, schedule: linear, normalize_observations: false}
  score: {type: EpisodeAverage, inputs: [world.reward, world.done]}
editor:
  topic: Agents
  pinned: [agent.rate]
  previews: [world.picture, score.output]
  observers:
    World: {kind: picture, blocks: [world.picture]}
    Score: {kind: plot, blocks: [score.output]}
    Entropy: {kind: plot, blocks: [agent.entropy]}
  positions:
    world: [0, 0]
    score: [330, 190]
    agent: [330, -30]
