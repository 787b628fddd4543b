# A small Breakout in the manner of Young and Tian 2019, "MinAtar", with rules of its own. The cells are counted row by
# row from the top left. The bricks fill the rows 1 to 3, and the paddle moves in row 9.
format: 1
name: Breakout
help: >
  Breakout on a grid of 10 by 10 cells. The actions are 0 stay, 1 left and 2 right. It sees four planes of 100 cells, for
  the paddle, the ball, the cell behind the ball and the bricks. Each brick earns 1, and a missed ball ends the episode.
actions: 3
limit: 1000
state:
  paddle: 4
  x: floor(10 * uniform())
  y: 4
  dx: where(uniform() < 0.5, -1, 1)
  dy: 1
  bricks: arange(100) >= 10 and arange(100) < 40
definitions: |
  cell = arange(100)
  wall = cell >= 10 and cell < 40
code: |
  paddle = clamp(paddle + (action == 2) - (action == 1), 0, 9)
  dx = where(x + dx < 0 or x + dx > 9, -dx, dx)
  dy = where(y + dy < 0, 1, dy)

  # A brick sends the ball back up or down, and the ball waits for a step.
  struck = bricks * (cell == 10 * (y + dy) + x + dx)
  reward = sum(struck)

  # The ball skims over a paddle that is under it, and comes straight back from one that it flies at.
  arrives = y + dy == 9
  skims = arrives and paddle == x
  returns = arrives and paddle == x + dx
  bounces = reward or skims or returns
  terminal = arrives and not bounces

  x = where(reward or returns, x, x + dx)
  y = where(bounces, y, y + dy)
  dx = where(returns, -dx, dx)
  dy = where(bounces, -dy, dy)
  bricks = where(arrives and sum(bricks) == 0, wall, bricks - struck)
observe: |
  behind = 10 * clamp(y - dy, 0, 9) + clamp(x - dx, 0, 9)
  observation = [cell == 90 + paddle, cell == 10 * y + x, cell == behind, bricks]
picture:
  size: [80, 80]
  x: [-0.5, 9.5]
  y: [9.5, -0.5]
  background: [0.08, 0.12, 0.2]
  shapes:
    - grid: [4.5, 4.5, 10, 10]
      colour: [1, "0.2 * arange(10)[:, None] + 0.15", 0.25]
      opacity: reshape(bricks, [10, 10]) * (0.85 + 0.15 * ((arange(10)[:, None] + arange(10)) % 2))
    - {rectangle: [paddle, 8.8, 1, 0.5], colour: [0.3, 0.7, 0.9]}
    - {circle: [x, y, 0.4]}
