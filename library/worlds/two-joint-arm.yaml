# The arm lies flat, so gravity plays no part. Each link is 0.5 long, with a mass of 1 at its far end.
format: 1
name: TwoJointArm
help: >
  An arm that must bring its hand to a random target. An action is two torques from -1 to 1, for the shoulder and the
  elbow. It sees the cosine and sine of each link's direction, the joints' speeds, and the way from the hand to the
  target. Each action costs the distance that is left.
constants:
  strength: {default: 4, min: 0, help: the torque of a full action}
  friction: {default: 1, min: 0, help: the torque that brakes a joint which turns at a speed of 1}
  effort: {default: 0.01, min: 0, help: the cost of the action's square}
actions: 2
low: -1
high: 1
limit: 100
state:
  shoulder: 2 * pi * uniform() - pi
  elbow: 2 * pi * uniform() - pi
  shoulder_speed: 0
  elbow_speed: 0
  target_angle: 2 * pi * uniform()
  target_radius: 0.2 + 0.7 * uniform()
definitions: |
  inertia = 0.75 + 0.5 * cos(elbow)
  coupling = 0.25 + 0.25 * cos(elbow)
  swing = 0.25 * sin(elbow)
  at_shoulder = strength * action[0] - friction * shoulder_speed + swing * elbow_speed * (2 * shoulder_speed + elbow_speed)
  at_elbow = strength * action[1] - friction * elbow_speed - swing * shoulder_speed ** 2
  determinant = 0.25 * inertia - coupling ** 2
  elbow_x = 0.5 * cos(shoulder)
  elbow_y = 0.5 * sin(shoulder)
  hand_x = elbow_x + 0.5 * cos(shoulder + elbow)
  hand_y = elbow_y + 0.5 * sin(shoulder + elbow)
  target_x = target_radius * cos(target_angle)
  target_y = target_radius * sin(target_angle)
  distance = sqrt((target_x - hand_x) ** 2 + (target_y - hand_y) ** 2)
derivatives:
  shoulder: shoulder_speed
  elbow: elbow_speed
  shoulder_speed: (0.25 * at_shoulder - coupling * at_elbow) / determinant
  elbow_speed: (inertia * at_elbow - coupling * at_shoulder) / determinant
dt: 0.05
method: rk4
code: |
  reward = -distance - effort * sum(action ** 2)
  terminal = 0
observe: |
  observation = [cos(shoulder), sin(shoulder), cos(shoulder + elbow), sin(shoulder + elbow),
                 shoulder_speed, elbow_speed, target_x - hand_x, target_y - hand_y]
picture:
  size: [96, 96]
  x: [-1.1, 1.1]
  y: [-1.1, 1.1]
  background: [0.08, 0.12, 0.2]
  shapes:
    - {circle: [target_x, target_y, 0.09], colour: [1, 0.45, 0.3]}
    - {line: [0, 0, elbow_x, elbow_y], width: 0.09, colour: [0.3, 0.7, 0.9]}
    - {line: [elbow_x, elbow_y, hand_x, hand_y], width: 0.07, colour: [0.3, 0.7, 0.9]}
    - {circle: [0, 0, 0.06]}
    - {circle: [hand_x, hand_y, 0.05], colour: [1, 0.8, 0.2]}
