# PPO, with a recurrent layer between the actor's and the critic's shared layers and their last ones. Each update goes
# back through whole rollouts of some of the copies, from the state that they had when they acted.
format: 1
name: RecurrentPPO
help: Proximal policy optimisation with a memory, for worlds that do not show all that matters.
ports:
  world: the world that it acts in
constants:
  layers: {default: {type: Dense, units: 64, activation: tanh}, help: the node between the observation and the memory}
  memory: {default: {type: EpisodicGRU}, help: "the recurrent node, with the ports and outputs of an EpisodicGRU"}
  rate: {default: 0.0003, min: 0, help: the learning rate of Adam}
  schedule: {default: constant, help: "how the rate falls over the project's steps: constant, linear or cosine"}
  steps: {default: 32, min: 1, whole: true, help: the steps of a rollout}
  epochs: {default: 4, min: 1, whole: true, help: how often it learns from each rollout}
  minibatches: {default: 4, min: 1, whole: true, help: "the updates of an epoch, each on whole copies"}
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
    share: learn/updates/net/model
    nodes:
      layers: {type: layers, inputs: seen}
      memory: {type: memory, inputs: [layers, world.start]}
      out: {type: Dense, inputs: [memory, world.legal]}
      value: {type: Dense, units: 1, inputs: memory}
  policy: {type: Policy, share: learn/updates/net/policy, inputs: [actor/out, world.legal, world.low, world.high]}
  rollout:
    type: Rollout
    steps: steps
    inputs:
      observation: seen
      legal: world.legal
      state: actor/memory.before
      sample: policy.sample
      log_probability: policy.log_probability
      value: actor/value
      reward: earned
      start: world.start
      done: world.done
      terminal: world.terminal
      opponent: world.opponent
  learn:
    type: If
    inputs: rollout.full
    nodes:
      advantages:
        type: Advantages
        discount: discount
        lambda: lambda
        inputs: [rollout.value, rollout.reward, rollout.done, rollout.terminal, rollout.opponent]
      updates:
        type: Loop
        iterations: epochs * minibatches
        nodes:
          batch:
            type: Minibatch
            minibatches: minibatches
            sequences: true
            inputs:
              observation: rollout.observation
              legal: rollout.legal
              state: rollout.state
              sample: rollout.sample
              log_probability: rollout.log_probability
              value: rollout.value
              advantage: advantages
              start: rollout.start
              done: rollout.done
          net:
            type: Network
            optimizer: adam
            epsilon: 0.00001
            rate: rate
            schedule: schedule
            clip_norm: clip_norm
            nodes:
              model:
                type: Group
                nodes:
                  layers: {type: layers, inputs: batch.observation}
                  sequence:  # images come as a flat batch
                    type: Equations
                    inputs: {x: layers, start: batch.start}
                    code: y = reshape(x, [len(start), -1, width(x)])
                    outputs: [y]
                  memory: {type: memory, inputs: [sequence, batch.start, batch.state]}
                  out: {type: Dense, initializer: orthogonal, gain: 0.01, inputs: [memory, world.legal]}
                  value: {type: Dense, units: 1, initializer: orthogonal, inputs: memory}
              policy:
                type: Policy
                deviation: deviation
                inputs: [model/out, batch.legal, world.low, world.high, batch.sample]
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
                  value: model/value
                  old_value: batch.value
                  ignore: batch.done
outputs:
  action: {source: policy.action, help: the next action of each copy}
  loss: {source: learn/updates/net/loss.value, help: the loss of the latest minibatch}
  entropy: {source: learn/updates/net/loss.entropy, help: the policy's mean entropy in the latest minibatch}
  kl: {source: learn/updates/net/loss.kl, help: how far the latest rollout's updates have moved the policy}
