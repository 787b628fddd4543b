# Sutton and Barto 2018, "Reinforcement learning: an introduction", section 13.6, with Adam for the steps and with the
# scaling of Elsayed et al. 2024, "Streaming deep reinforcement learning finally works", arXiv:2410.14606. The error
# takes each value as it was in its own step, so one forward pass serves acting and learning.
format: 1
name: ActorCritic
help: An actor and a critic with eligibility traces. They learn at every step from one copy of a world, and store nothing.
ports:
  world: the world that it acts in, with one copy
constants:
  layers: {default: {type: MLP}, help: the node that the actor and the critic each have before their last layer}
  rate: {default: 0.0003, min: 0, help: the learning rate of Adam}
  schedule: {default: constant, help: "how the rate falls over the project's steps: constant, linear or cosine"}
  discount: {default: 0.99, min: 0, max: 1, help: the discount factor for future rewards}
  lambda: {default: 0.8, min: 0, max: 1, help: the decay of the traces}
  entropy_weight: {default: 0.001, min: 0, help: the weight with which an action's surprise is added to its reward}
  deviation: {default: 0.5, help: "the first standard deviation of a continuous action, in halves of its range"}
  normalize_observations: {default: true, help: whether observations are scaled by their running statistics}
  normalize_rewards: {default: true, help: whether rewards are scaled by the deviation of their discounted sum}
nodes:
  seen: {type: ObservationNorm, normalize: normalize_observations, inputs: world.observation}
  earned: {type: RewardNorm, normalize: normalize_rewards, discount: discount, inputs: [world.reward, world.start]}
  net:
    type: Network
    optimizer: adam
    beta1: 0  # the traces are its momentum
    rate: rate
    schedule: schedule
    nodes:
      actor: {type: layers, inputs: seen}
      out: {type: Dense, initializer: orthogonal, gain: 0.01, inputs: [actor, world.legal]}
      policy: {type: Policy, deviation: deviation, inputs: [out, world.legal, world.low, world.high]}
      critic: {type: layers, inputs: seen}
      value: {type: Dense, units: 1, initializer: orthogonal, inputs: critic}
      lesson:
        type: Equations
        inputs:
          value: value
          log_probability: policy.log_probability
          reward: earned
          start: world.start
          terminal: world.terminal
          opponent: world.opponent
        state: {expected: {shape: [1]}}
        code: |
          both = value + log_probability
          factor = where(opponent, -discount, discount)
          error = stop_gradient(where(start, 0, reward + where(terminal, 0, factor * value) - expected))
          decay = where(start, 0, factor * lambda)
          expected = stop_gradient(value + entropy_weight * log_probability)
        outputs: [both, error, decay]
      traces: {type: Traces, inputs: [lesson.both, lesson.error, lesson.decay]}
outputs:
  action: {source: net/policy.action, help: the next action}
  value: {source: net/value, help: the critic's value of the observation}
  error: {source: net/lesson.error, help: the temporal-difference error of the last action}
  entropy: {source: net/policy.entropy, help: the policy's entropy}
