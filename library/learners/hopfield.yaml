# Hopfield 1982, "Neural networks and physical systems with emergent collective computational abilities", PNAS 79. All
# units change at once here, where the paper changes one at a time.
format: 1
name: Hopfield
help: Stores patterns of 1 and -1, and recalls one from a damaged copy. It holds about 0.14 random patterns for each unit.
ports:
  x: the cues, each of which is taken as one vector
  patterns: {optional: true, help: "what it stores while it learns, in the shape of x; by default it stores the cues"}
constants:
  iterations: {default: 10, min: 1, whole: true, help: how often the units change in one recall}
  threshold: {default: 0, help: "an input above it counts as 1, and any other as -1"}
nodes:
  memory:
    type: Equations
    inputs: {x: x, patterns: patterns}
    weights:
      W: {shape: [size(x) / len(x), size(x) / len(x)], start: 0}
      stored: {shape: []}
    code: |
      cue = where(reshape(x, [len(x), -1]) > threshold, 1, -1)
      serial = step % 1000000 + 1  # by which the loop tells a new cue from the last
    rule: |
      # A port without a wire is a single 0.
      given = where(size(patterns) > 1, patterns, x)
      p = where(reshape(given, [-1, len(W)]) > threshold, 1, -1)
      stored += len(p)
      W += (p.T @ p * (1 - eye(len(W))) - len(p) * W) / stored
    outputs: [cue, serial, W]
  recall:
    type: Loop
    iterations: iterations
    nodes:
      units:
        type: Equations
        inputs: {cue: memory.cue, serial: memory.serial, W: memory.W}
        state: {y: {shape: [width(cue)]}, last_serial: {shape: [1]}}
        code: |
          s = where(serial != last_serial, cue, y)
          last_serial = serial + 0 * last_serial
          field = s @ W
          y = where(field == 0, s, sign(field))
          energy = -0.5 * sum(s * field, axis=1, keepdims=True)
        outputs: [y, energy]
outputs:
  y: {source: recall/units.y, help: "the recalled patterns, as vectors of 1 and -1"}
  energy: {source: recall/units.energy, help: the energy of each row before the last change}
