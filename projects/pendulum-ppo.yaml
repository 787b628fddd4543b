# An agent learns to swing a pendulum up. `score` is the mean return of the last 100 episodes, -1,200 for random play.
#   ganglion run projects/pendulum-ppo.yaml --track score.output --evaluate
format: 1
name: Pendulum by PPO
seed: 1
steps: 20000
nodes:
  world: {type: Pendulum, copies: 32, inputs: agent}
  agent: {type: PPO, inputs: world, steps: 64, rate: 0.001, schedule: linear, discount: 0.95, entropy_weight: 0}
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
