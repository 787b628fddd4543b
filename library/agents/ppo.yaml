# Schulman et al. 2017, "Proximal policy optimization algorithms", arXiv:1707.06347. The first action of each rollout is
# chosen just before the update, which its ratio of probabilities accounts for.
format: 1
name: PPO
help: Proximal policy optimisation, for discrete and continuous actions. It is the agent to try first.
ports:
  world: the world that it acts in
constants:
  layers: {default: {type: MLP}, help: "the node that the actor and the critic each have before their last layer"}
  rate: {default: 0.0003, min: 0, help: the learning rate of Adam}
  schedule: {default: constant, help: "how the rate falls over the project's steps: constant, linear or cosine"}
  steps: {default: 128, min: 1, whole: true, help: the steps of a rollout}
  epochs: {default: 4, min: 1, whole: true, help: how often it learns from each rollout}
  minibatches: {default: 4, min: 1, whole: true, help: the updates of an epoch}
  discount: {default: 0.99, min: 0, max: 1, help: the discount factor for future rewards}
  lambda: {default: 0.95, min: 0, max: 1, help: the decay of generalised advantage estimation}
  clip: {default: 0.2, min: 0, help: how far from 1 the ratio of the new and old probabilities gains anything}
  value_clip: {default: 0, min: 0, help: the same for the change of the value; 0 does not clip}
  value_weight: {default: 0.5, min: 0, help: the weight of the critic's loss}
  entropy_weight: {default: 0.01, min: 0, help: the weight of the bonus for entropy}
  clip_norm: {default: 0.5, help: the largest norm of the gradient}
  deviation: {default: 1, help: "the first standard deviation of a continuous action, in halves of its range"}
  normalize_observations: {default: true, help: whether observations are scaled by their running statistics}
  normalize_rewards: {default: true, help: whether rewards are scaled by the deviation of their discounted sum}
nodes:
  seen: {type: ObservationNorm, normalize: normalize_observations, inputs: world.observation}
  earned: {type: RewardNorm, normalize: normalize_rewards, discount: discount, inputs: [world.reward, world.start]}
  actor:
    type: Group
    share: learn/updates/net/actor
    inputs: {x: seen}
    nodes: &actor
      layers: {type: layers, inputs: x}
      out: {type: Dense, initializer: orthogonal, gain: 0.01, inputs: [layers, world.legal]}
  policy: {type: Policy, share: learn/updates/net/policy, inputs: [actor/out, world.legal, world.low, world.high]}
  rollout:
    type: Rollout
    steps: steps
    inputs:
      observation: seen
      legal: world.legal
      sample: policy.sample
      log_probability: policy.log_probability
      reward: earned
      done: world.done
      terminal: world.terminal
      opponent: world.opponent
  learn:
    type: If
    inputs: rollout.full
    nodes:
      # Acting needs no values, so the critic judges the whole rollout at once.
      critic:
        type: Group
        share: updates/net/critic
        inputs: {x: rollout.observation}
        nodes: &critic
          layers: {type: layers, inputs: x}
          out: {type: Dense, units: 1, initializer: orthogonal, inputs: layers}
      advantages:
        type: Advantages
        discount: discount
        lambda: lambda
        inputs: [critic/out, rollout.reward, rollout.done, rollout.terminal, rollout.opponent]
      updates:
        type: Loop
        iterations: epochs * minibatches
        nodes:
          batch:
            type: Minibatch
            minibatches: minibatches
            inputs:
              observation: rollout.observation
              legal: rollout.legal
              sample: rollout.sample
              log_probability: rollout.log_probability
              value: critic/out
              advantage: advantages
              done: rollout.done
          net:
            type: Network
            optimizer: adam
            epsilon: 0.00001
            rate: rate
            schedule: schedule
            clip_norm: clip_norm
            nodes:
              actor: {type: Group, inputs: {x: batch.observation}, nodes: *actor}
              critic: {type: Group, inputs: {x: batch.observation}, nodes: *critic}
              policy:
                type: Policy
                deviation: deviation
                inputs: [actor/out, batch.legal, world.low, world.high, batch.sample]
              loss:
                type: ClippedLoss
                clip: clip
                value_clip: value_clip
                value_weight: value_weight
                entropy_weight: entropy_weight
                inputs:
                  log_probability: policy.log_probability
                  old_log_probability: batch.log_probability
                  advantage: batch.advantage
                  entropy: policy.entropy
                  value: critic/out
                  old_value: batch.value
                  ignore: batch.done
outputs:
  action: {source: policy.action, help: the next action of each copy}
  loss: {source: learn/updates/net/loss.value, help: the loss of the latest minibatch}
  entropy: {source: learn/updates/net/loss.entropy, help: the policy's mean entropy in the latest minibatch}
  kl: {source: learn/updates/net/loss.kl, help: how far the latest rollout's updates have moved the policy}
