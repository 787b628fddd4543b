# Gymnasium's Acrobot-v1, in single precision. The task is from Sutton 1996, "Generalization in Reinforcement Learning:
# Successful Examples Using Sparse Coarse Coding". Each link has a mass, a length and a moment of inertia of 1.
format: 1
name: Acrobot
help: >
  Two hanging links with a motor between them, which must swing the tip above a line. The actions 0, 1 and 2 are the
  torques -1, 0 and 1. It sees the cosine and sine of each angle and then their speeds, and each action that falls short
  costs 1.
constants:
  gravity: {default: 9.8, help: the acceleration of gravity}
actions: 3
limit: 500
state:
  hip: 0.2 * uniform() - 0.1  # from straight down
  knee: 0.2 * uniform() - 0.1  # from the first link
  hip_speed: 0.2 * uniform() - 0.1
  knee_speed: 0.2 * uniform() - 0.1
definitions: |
  inertia = 3.5 + cos(knee)
  coupling = 1.25 + 0.5 * cos(knee)
  knee_weight = 0.5 * gravity * sin(hip + knee)
  knee_load = knee_weight + 0.5 * sin(knee) * hip_speed ** 2
  hip_load = knee_weight + 1.5 * gravity * sin(hip) - sin(knee) * knee_speed * (hip_speed + 0.5 * knee_speed)
  knee_change = (action - 1 + coupling / inertia * hip_load - knee_load) / (1.25 - coupling ** 2 / inertia)
  tip_x = sin(hip) + sin(hip + knee)
  tip_y = -cos(hip) - cos(hip + knee)
derivatives:
  hip: hip_speed
  knee: knee_speed
  hip_speed: -(coupling * knee_change + hip_load) / inertia
  knee_speed: knee_change
dt: 0.2
method: rk4
code: |
  hip -= 2 * pi * round(hip / (2 * pi))
  knee -= 2 * pi * round(knee / (2 * pi))
  hip_speed = clamp(hip_speed, -4 * pi, 4 * pi)
  knee_speed = clamp(knee_speed, -9 * pi, 9 * pi)
  terminal = tip_y > 1
  reward = terminal - 1
observe: |
  observation = [cos(hip), sin(hip), cos(knee), sin(knee), hip_speed, knee_speed]
picture:
  size: [96, 96]
  x: [-2.2, 2.2]
  y: [-2.2, 2.2]
  background: [0.08, 0.12, 0.2]
  shapes:
    - {line: [-2.2, 1, 2.2, 1], colour: 0.5}
    - {line: [0, 0, sin(hip), -cos(hip)], width: 0.18, colour: [0.3, 0.7, 0.9]}
    - {line: [sin(hip), -cos(hip), tip_x, tip_y], width: 0.18, colour: [0.3, 0.7, 0.9]}
    - {circle: [0, 0, 0.1]}
    - {circle: [sin(hip), -cos(hip), 0.12], colour: [1, 0.8, 0.2]}
