# An arm learns to reach a target. `score` is minus the sum of its distances over 100 steps.
#   ganglion run projects/arm-ppo.yaml --track score.output --evaluate
format: 1
name: A two-joint arm by PPO
seed: 1
steps: 15000
nodes:
  world: {type: TwoJointArm, copies: 32, drawn: 1, inputs: agent}
  agent: {type: PPO, inputs: world, steps: 32, rate: 0.002, schedule: linear, discount: 0.95, entropy_weight: 0}
  score: {type: EpisodeAverage, inputs: [world.reward, world.done]}
editor:
  topic: Agents
  pinned: [agent.rate]
  previews: [world.picture, score.output]
  observers:
    World: {kind: picture, blocks: [world.picture]}
    Score: {kind: plot, blocks: [score.output]}
    Entropy: {kind: plot, blocks: [agent.entropy]}
    Distance: {kind: plot, blocks: [world.distance], last: 400, values: 1}
  positions:
    world: [0, 0]
    score: [330, 190]
    agent: [330, -30]
