# Play Pong yourself. Press F5, click the court, and move the right paddle with Up and Down, or with W and S.
#   ganglion edit projects/pong-play.yaml
# `score` is the mean of your last 20 points: 1 if won, and -1 if lost. The agent of pong-dqn.yaml reaches 0.8 or more.
format: 1
name: Play Pong
seed: 1
steps: 2000
nodes:
  keys: {type: Keyboard, keys: [Up, Down, W, S]}
  move:
    type: Equations
    inputs: {keys: keys}
    code: |
      up = max(keys[:, 0:1], keys[:, 2:3])
      down = max(keys[:, 1:2], keys[:, 3:4])
      action = where(up == down, 0, up + 2 * down)  # 0 stays, 1 moves up and 2 down
    outputs: [action]
  world: {type: Pong, inputs: move}
  score: {type: EpisodeAverage, episodes: 20, inputs: [world.reward, world.done]}
editor:
  topic: First steps
  speed_limit: 20
  observers:
    Court: {kind: keys, blocks: [keys.output, world.picture], dock: right, size: [480, 520]}
    Score: {kind: plot, blocks: [score.output], low: -1.05, high: 1.05, size: [320, 170]}
  positions:
    keys: [0, 0]
    move: [230, 0]
    world: [60, 170]
    score: [330, 170]
