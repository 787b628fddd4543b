# A population of 128 policies evolves, each in its own copy of the world. `score` is their mean return.
#   ganglion run projects/cartpole-evolution.yaml --track score.output --evaluate
format: 1
name: CartPole by an evolution strategy
seed: 1
steps: 15000
nodes:
  world: {type: CartPole, copies: 128, inputs: agent}
  agent: {type: EvolutionStrategy, inputs: world}
  score: {type: EpisodeAverage, inputs: [world.reward, world.done]}
editor:
  topic: Agents
  pinned: [agent.rate]
  previews: [world.picture, score.output]
  observers:
    World: {kind: picture, blocks: [world.picture]}
    Score: {kind: plot, blocks: [score.output]}
    Fitness: {kind: plot, blocks: [agent.fitness]}
  positions:
    world: [0, 0]
    score: [330, -110]
    agent: [330, 150]
