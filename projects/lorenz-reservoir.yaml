# A random network learns to continue a chaotic series, with no gradient. Only its readout learns, by least squares.
#   ganglion run projects/lorenz-reservoir.yaml --track net/reservoir.error
# In the second half of every 1,000 steps it hears only its own guesses. They stay with the true path for a few turns,
# and then go their own way on the same attractor. Try fewer `cells`, a larger `radius`, or another `rho`.
format: 1
name: A reservoir learns the Lorenz attractor
seed: 1
steps: 6000
precision: fp32  # least squares needs every digit
nodes:
  lorenz:
    type: Equations
    constants: {rho: 28}
    state:
      x: {shape: [1], start: 1}
      y: {shape: [1], start: 1}
      z: {shape: [1], start: 20}
    derivatives:
      x: 10 * (y - x)
      y: x * (rho - z) - y
      z: x * y - 8 / 3 * z
    dt: 0.03
    method: rk4
    code: point = concat([x, y, z - 25]) / 20
    outputs: [point]
  listening: {type: Expression, formula: step < 1000 or step % 1000 < 500}
  settled: {type: Expression, formula: listening and step % 1000 > 20, inputs: {listening: listening}}
  heard: {type: Delay, shape: [1, 3], inputs: next}
  net:
    type: Network
    inputs: {learn: settled}
    nodes:
      reservoir:
        type: EchoStateNetwork
        cells: 200
        radius: 0.5
        input_scale: 1.2
        ridge: 0.002
        inputs: {x: heard, target: lorenz}
  next: {type: Gate, inputs: {input: lorenz, when: listening, otherwise: net/reservoir}}
  portrait:  # a fading trace of the guesses, with x across and z upwards
    type: Equations
    inputs: {point: net/reservoir}
    constants: {side: 144}
    state:
      trace: {shape: [side, side]}
      last: {shape: [3]}
    code: |
      place = 2.4 * (arange(side) / side - 0.5)
      x = place - last[:, 0]; dx = point[:, 0] - last[:, 0]
      z = -place[:, None] - last[:, 2]; dz = point[:, 2] - last[:, 2]
      along = clamp((x * dx + z * dz) / (dx**2 + dz**2 + 1e-9), 0, 1)
      stroke = 1 - 5000 * ((x - along * dx) ** 2 + (z - along * dz) ** 2)
      trace = max(0.996 * trace, stroke)
      last = point
    outputs: [trace]
editor:
  topic: Patterns and dynamics
  speed_limit: 100
  observers:
    Attractor of the guesses: {kind: image, blocks: [portrait.trace], colours: heat, dock: right, size: [520, 520]}
    True attractor: {kind: scatter, blocks: [lorenz.point], indices: [0, 2], last: 700, size: [480, 290]}
    Truth and guess: {kind: plot, blocks: [lorenz.point, net/reservoir.y], values: 1, last: 700, size: [760, 290]}
    Error: {kind: plot, blocks: [net/reservoir.error], log: true, size: [480, 290]}
  positions:
    lorenz: [0, 0]
    heard: [0, 190]
    listening: [0, 380]
    settled: [260, 380]
    net: [260, 100]
    next: [520, 190]
    portrait: [520, 0]
