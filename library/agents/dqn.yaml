# Mnih et al. 2015, "Human-level control through deep reinforcement learning", Nature 518, with the double Q-learning of
# van Hasselt et al. 2016. The target network follows a little at every step, where the papers copy it now and then.
format: 1
name: DQN
help: Deep Q-learning from a replay buffer, for discrete actions. It makes one update in each step.
ports:
  world: the world that it acts in
constants:
  layers: {default: {type: MLP, activation: relu, initializer: auto, gain: 1}, help: the node that the network has before its last layer}
  rate: {default: 0.001, min: 0, help: the learning rate of Adam}
  schedule: {default: constant, help: "how the rate falls over the project's steps: constant, linear or cosine"}
  batch: {default: 128, min: 1, whole: true, help: the transitions of an update}
  capacity: {default: 100000, min: 1, whole: true, help: the transitions that the replay buffer holds}
  warmup: {default: 1000, min: 1, whole: true, help: the transitions that it gathers before it learns}
  discount: {default: 0.99, min: 0, max: 1, help: the discount factor for future rewards}
  target_rate: {default: 0.01, min: 0, max: 1, help: the fraction of the way that the target network follows in a step}
  exploration: {default: 1, min: 0, max: 1, help: the first chance of a random action}
  final_exploration: {default: 0.05, min: 0, max: 1, help: the chance to which that falls}
  decay_steps: {default: 5000, min: 1, whole: true, help: the steps over which it falls}
nodes:
  seen: {type: ObservationNorm, normalize: false, inputs: world.observation}
  replay:
    type: Replay
    capacity: capacity
    batch: batch
    warmup: warmup
    inputs: [seen, world.action, world.reward, world.terminal, world.start, world.legal, world.opponent]
  net:
    type: Network
    optimizer: adam
    rate: rate
    schedule: schedule
    inputs: {learn: replay.ready}
    nodes:
      values:
        type: Group
        inputs: {x: replay.observation}
        nodes: &values
          layers: {type: layers, inputs: x}
          out: {type: Dense, inputs: [layers, world.legal]}
      loss: {type: Loss, kind: squared, inputs: [values/out, target]}
  # The same weights pick the next action, and a lagging copy of them says what it is worth.
  picker: {type: Group, share: net/values, inputs: {x: replay.next_observation}, nodes: *values}
  judge: {type: Group, follow: net/values, follow_rate: target_rate, inputs: {x: replay.next_observation}, nodes: *values}
  target:
    type: QTarget
    discount: discount
    inputs: [judge/out, replay.action, replay.reward, replay.terminal, picker/out, replay.legal, replay.opponent]
  actor: {type: Group, share: net/values, inputs: {x: seen}, nodes: *values}
  choice:
    type: ChooseAction
    exploration: exploration
    final_exploration: final_exploration
    decay_steps: decay_steps
    inputs: [actor/out, world.legal]
outputs:
  action: {source: choice, help: the next action of each copy}
  values: {source: actor/out, help: what it expects of each action}
  loss: {source: net/loss.value, help: the squared error of the latest batch}
