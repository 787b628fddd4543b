# Cells that see only their neighbours learn to grow a flower from one seed, and to heal it when it is cut.
#   ganglion run projects/growing-flower.yaml --print view.error
# Let it run at full speed until the flowers are sharp, and then limit the speed to watch one life. Try other `petals`.
# Drag over the flower under "Wound it" to cut it yourself.
# This neural cellular automaton follows Mordvintsev and others (2020), "Growing neural cellular automata".
format: 1
name: A flower that grows and heals
seed: 1
steps: 51200
nodes:
  flower:  # red, green, blue and opacity for each cell
    type: Equations
    constants: {side: 20, petals: 5}
    code: |
      x = (arange(side) - side / 2)[:, None]
      y = x[:, None]
      radius = sqrt(x**2 + y**2)
      inside = clamp(side * (0.32 + 0.1 * cos(petals * atan2(x, -y))) - radius, 0, 1)
      heart = clamp(side / 7 - radius, 0, 1)
      picture = concat([inside, inside * (0.25 + 0.6 * heart), inside * (1 - heart) * 2.5 * radius / side, inside])
    outputs: [picture, x, y]
  knife: {type: Drawing, size: 20}
  gardener:  # sows each bed anew, cuts its flower in the middle of its life, and sets no goal for a while after either
    type: Equations
    inputs: {flower: flower, x: flower.x, y: flower.y, knife: knife}
    constants: {beds: 4, life: 128, grace: 12}
    code: |
      age = ((step + arange(beds) * life / beds) % life)[:, None, None, None]
      angle = 2 * pi * uniform(age)
      cut = age == life / 2 and x * cos(angle) + y * sin(angle) > 3 * uniform(age)
      kept = age > 0 and not cut and knife[:, 0, :, :, None] < 0.5
      seed = age == 0 and x == 0 and y == 0
      goal = where(age % (life / 2) < grace, nan, flower)
    outputs: [kept, seed, goal]
  net:
    type: Network
    optimizer: adam
    rate: 0.01
    beta1: 0.5  # more momentum overshoots, since the flowers answer a change of the weights only slowly
    schedule: cosine
    final_rate: 0.0001
    clip_norm: 0.1
    window: 16
    nodes:
      tissue:
        type: Equations
        inputs: {kept: gardener.kept, seed: gardener.seed}
        constants: {side: 20, channels: 8, n: 48}
        weights:
          W: {shape: [4 * channels, n]}
          b: {shape: [n]}
          V: {shape: [n, channels], start: 0}
        state:
          cells: {shape: [side, side, channels]}
        code: |
          cells = kept * cells + seed
          up = roll(cells, 1, 1)
          down = roll(cells, -1, 1)
          left = roll(cells, 1, 2)
          right = roll(cells, -1, 2)
          around = up + down + left + right
          seen = concat([cells, down - up, right - left, around / 4 - cells])
          alive = (cells + around)[..., 3:4] > 0.1
          cells = alive * clamp(cells + 0.3 * (relu(seen @ W + b) @ V), -2, 2)
          picture = cells[..., :4]  # the other channels are free
        outputs: [picture]
      loss: {type: Loss, inputs: [tissue, gardener.goal]}
  view:
    type: Equations
    inputs: {picture: net/tissue, flower: flower}
    code: |
      error = mean((picture - flower) ** 2, axis=(1, 2, 3))
      colours = picture[..., :3]
    outputs: [colours]
  beds: {type: Transpose, axes: [2, 0, 1], inputs: view}
editor:
  topic: Patterns and dynamics
  view: net/tissue
  pinned: [net.rate]
  observers:
    Beds: {kind: image, blocks: [beds.output], low: 0, high: 1, dock: right, size: [440, 440]}
    Wound it: {kind: drawing, blocks: [knife.output, beds.output], brush: 5, keep: false}
    Loss: {kind: plot, blocks: [net/loss.value], log: true, smoothing: 0.8}
    Error of one bed: {kind: plot, blocks: [view.error], values: 1, last: 384}
  positions:
    flower: [0, 0]
    knife: [0, 180]
    gardener: [280, 0]
    net: [560, 0]
    view: [200, 300]
    beds: [480, 300]
