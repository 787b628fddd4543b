# One agent in one world learns at every step, and stores nothing. `score` is the mean return of its last 20 episodes.
#   ganglion run projects/cartpole-traces.yaml --track score.output --evaluate
format: 1
name: CartPole by an actor-critic with eligibility traces
seed: 1
steps: 200000
nodes:
  world: {type: CartPole, copies: 1, inputs: agent}
  agent: {type: ActorCritic, inputs: world, schedule: linear}
  score: {type: EpisodeAverage, episodes: 20, inputs: [world.reward, world.done]}
editor:
  topic: Agents
  pinned: [agent.rate]
  previews: [world.picture, score.output]
  observers:
    World: {kind: picture, blocks: [world.picture]}
    Score: {kind: plot, blocks: [score.output]}
    Value: {kind: plot, blocks: [agent.value], last: 1000}
    Surprise: {kind: plot, blocks: [agent.error], last: 1000}
  positions:
    world: [0, 0]
    score: [330, -110]
    agent: [330, 150]
