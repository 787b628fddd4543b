# The agent sees where the cart and the pole are, but not how fast they move, so it has to remember.
#   ganglion run projects/cartpole-memory.yaml --track score.output --evaluate
format: 1
name: CartPole without speeds, by recurrent PPO
seed: 1
steps: 30000
nodes:
  world: {type: CartPole, copies: 16, inputs: agent}
  agent:
    type: RecurrentPPO
    inputs: world
    rate: 0.002
    schedule: linear
    memory: {units: 32}
    nodes:
      seen: {inputs: places}
  places: {type: Equations, inputs: {x: world}, code: "y = x[:, ::2]", outputs: [y]}
  score: {type: EpisodeAverage, inputs: [world.reward, world.done]}
editor:
  topic: Agents
  pinned: [agent.rate]
  previews: [world.picture, score.output]
  observers:
    World: {kind: picture, blocks: [world.picture]}
    Score: {kind: plot, blocks: [score.output]}
    Entropy: {kind: plot, blocks: [agent.entropy]}
    Change of the policy: {kind: plot, blocks: [agent.kl], smoothing: 0.9}
  positions:
    world: [0, 0]
    score: [330, -110]
    places: [330, 200]
    agent: [620, 120]
