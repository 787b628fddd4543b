# The agent of projects/cartpole-dqn.yaml, which here never rests from learning.
format: 1
name: CartPole by double Q-learning, 16 copies, batch 128
seed: 1
steps: 1000
nodes:
  action: {type: Delay, shape: [16, 1], inputs: choice}
  world: {type: CartPole, inputs: action}
  replay:
    type: Replay
    capacity: 1000000
    batch: 128
    inputs: {observation: world, action: action, reward: world.reward, terminal: world.terminal, start: world.start}
  net:
    type: Network
    optimizer: adam
    nodes:
      first: {type: Dense, units: 64, activation: relu, inputs: replay.observation}
      second: {type: Dense, units: 64, activation: relu, inputs: first}
      out: {type: Dense, units: 2, inputs: second}
      loss: {type: Loss, kind: squared, inputs: [out, target]}
  picker:
    type: Group
    nodes:
      first: {type: Dense, units: 64, activation: relu, share: net/first, inputs: replay.next_observation}
      second: {type: Dense, units: 64, activation: relu, share: net/second, inputs: first}
      out: {type: Dense, units: 2, share: net/out, inputs: second}
  judge:
    type: Group
    nodes:
      first: {type: Dense, units: 64, activation: relu, follow: net/first, follow_rate: 0.01, inputs: replay.next_observation}
      second: {type: Dense, units: 64, activation: relu, follow: net/second, follow_rate: 0.01, inputs: first}
      out: {type: Dense, units: 2, follow: net/out, follow_rate: 0.01, inputs: second}
  target:
    type: QTarget
    discount: 0.99
    inputs: [judge/out, replay.action, replay.reward, replay.terminal, picker/out]
  actor:
    type: Group
    nodes:
      first: {type: Dense, units: 64, activation: relu, share: net/first, inputs: world}
      second: {type: Dense, units: 64, activation: relu, share: net/second, inputs: first}
      out: {type: Dense, units: 2, share: net/out, inputs: second}
  choice: {type: ChooseAction, exploration: 1, final_exploration: 0.05, decay_steps: 5000, inputs: actor/out}
