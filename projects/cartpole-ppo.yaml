# An agent learns to balance a pole. `score` is the mean return of the last 100 episodes, at most 500.
#   ganglion run projects/cartpole-ppo.yaml --track score.output --evaluate
format: 1
name: CartPole by PPO
seed: 1
steps: 20000
nodes:
  world: {type: CartPole, copies: 16, inputs: agent}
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
    Change of the policy: {kind: plot, blocks: [agent.kl], smoothing: 0.9}
  positions:
    world: [0, 0]
    score: [330, 190]
    agent: [330, -30]
