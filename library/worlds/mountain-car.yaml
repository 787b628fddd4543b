# Gymnasium's MountainCar-v0, in single precision. The task is from Moore 1990, "Efficient Memory-based Learning for
# Robot Control".
format: 1
name: MountainCar
help: >
  A car in a valley, too weak to climb out without swinging. The actions are 0 left, 1 coast and 2 right. It sees its
  position and its speed, and each action costs 1 until it reaches the flag.
constants:
  force: {default: 0.001, min: 0, help: what the engine adds to the speed in a step}
  gravity: {default: 0.0025, help: what the steepest slope takes from it}
actions: 3
limit: 200
state:
  x: -0.6 + 0.2 * uniform()
  speed: 0
definitions: |
  ground = 0.55 + 0.45 * sin(3 * x)
  road = -1.2 + 0.05 * arange(37)
  hills = 0.55 + 0.45 * sin(3 * road)
code: |
  speed = clamp(speed + force * (action - 1) - gravity * cos(3 * x), -0.07, 0.07)
  x = clamp(x + speed, -1.2, 0.6)
  speed = where(x <= -1.2, max(speed, 0), speed)
  reward = -1
  terminal = x >= 0.5 and speed >= 0
picture:
  size: [88, 120]
  x: [-1.2, 0.6]
  y: [0, 1.32]
  background: [0.08, 0.12, 0.2]
  shapes:
    - {line: ["road[:-1]", "hills[:-1]", "road[1:]", "hills[1:]"], width: 0.025, colour: [0.4, 0.7, 0.45]}
    - {line: [0.5, 1, 0.5, 1.24]}
    - {rectangle: [0.455, 1.205, 0.09, 0.07], colour: [1, 0.8, 0.2]}
    - {circle: [x, ground + 0.06, 0.06], colour: [1, 0.45, 0.3]}
