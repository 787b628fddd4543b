# Projects that were saved from earlier samples read this file. For a new project, use the type DQN.
# Double Q-learning for a world with vector observations. Its inputs are `world`, `action`, which led to the world's
# observation, and `actions`, which has a feature for each action. `choice` is the next action.
format: 1
nodes:
  replay:
    type: Replay
    capacity: 1000000
    batch: 128
    inputs: {observation: world, action: action, reward: world.reward, terminal: world.terminal, start: world.start}
  net:
    type: Network
    optimizer: adam
    rate: 0.003
    schedule: cosine
    inputs: {learn: replay.ready}
    nodes:
      first: {type: Dense, units: 64, activation: relu, inputs: replay.observation}
      second: {type: Dense, units: 64, activation: relu, inputs: first}
      out: {type: Dense, inputs: [second, actions]}
      loss: {type: Loss, kind: squared, inputs: [out, target]}
  # The same layers pick the next action, and a slowly following copy of them says what it is worth.
  picker:
    type: Group
    nodes:
      first: {type: Dense, units: 64, activation: relu, share: net/first, inputs: replay.next_observation}
      second: {type: Dense, units: 64, activation: relu, share: net/second, inputs: first}
      out: {type: Dense, share: net/out, inputs: [second, actions]}
  judge:
    type: Group
    nodes:
      first: {type: Dense, units: 64, activation: relu, follow: net/first, follow_rate: 0.01, inputs: replay.next_observation}
      second: {type: Dense, units: 64, activation: relu, follow: net/second, follow_rate: 0.01, inputs: first}
      out: {type: Dense, follow: net/out, follow_rate: 0.01, inputs: [second, actions]}
  target:
    type: QTarget
    discount: 0.99
    inputs: [judge/out, replay.action, replay.reward, replay.terminal, picker/out]
  actor:
    type: Group
    nodes:
      first: {type: Dense, units: 64, activation: relu, share: net/first, inputs: world}
      second: {type: Dense, units: 64, activation: relu, share: net/second, inputs: first}
      out: {type: Dense, share: net/out, inputs: [second, actions]}
  choice: {type: ChooseAction, exploration: 1, final_exploration: 0.05, decay_steps: 5000, inputs: actor/out}
