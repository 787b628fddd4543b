# The motor is too weak to lift the pendulum, so it pumps in energy until the top is near, where a PID takes over.
#   ganglion run projects/pendulum-pid.yaml --print angle.output
format: 1
name: Pendulum with a PID controller
seed: 1
steps: 600
nodes:
  torque: {type: Delay, shape: [8, 1], inputs: control}
  world: {type: Pendulum, limit: 100000, inputs: torque}
  seen: {type: Fork, sizes: [1, 1, 1], inputs: world}  # cosine, sine and speed
  angle: {type: Expression, formula: "atan2(y, x)", inputs: [seen.part_1, seen.part_2]}
  goal: {type: Slider, value: 0, low: -0.3, high: 0.3}
  error: {type: Expression, formula: goal - angle, inputs: {goal: goal, angle: angle}}
  far: {type: Expression, formula: abs(x) > 0.6, inputs: angle}
  pid: {type: PID, proportional: 14, integral: 2, derivative: 2.5, interval: 0.05, limit: 2, inputs: [error, far]}
  swing:
    type: Expression
    formula: where(speed < 0, -1, 1) * (15 - speed^2 / 2 - 15 * height)  # the energy that it lacks
    inputs: {speed: seen.part_3, height: seen.part_1}
  control: {type: Gate, inputs: {input: swing, when: far, otherwise: pid}}
  upright: {type: Expression, formula: abs(x) < 0.05, inputs: error}
  check: {type: Assert, after: 400, message: a pendulum is not where it should be, inputs: upright}
editor:
  topic: Patterns and dynamics
  speed_limit: 20
  pinned: [goal.value, pid.proportional, pid.integral, pid.derivative]
  previews: [world.picture]
  observers:
    Pendulum: {kind: picture, blocks: [world.picture]}
    Angles: {kind: plot, blocks: [angle.output], last: 300}
    Torques: {kind: plot, blocks: [torque.output], last: 300}
