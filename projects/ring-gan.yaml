# A generative adversarial network learns to turn noise into points on a ring.
#   ganglion run projects/ring-gan.yaml --track view.miss
# The critic learns to tell real points from made ones. The generator learns through the critic's layers, which it
# shares but cannot change. `view.miss` is the mean distance of the made points from the ring.
format: 1
name: A GAN learns a ring
seed: 1
steps: 4000
nodes:
  ring:
    type: Equations
    batch: 128
    state:
      angle: {shape: [1]}
    code: |
      angle = 2 * pi * uniform(angle)
      exact = concat([cos(angle), sin(angle)], axis=-1)
      point = exact + 0.03 * normal(exact)
    outputs: [point]
  noise: {type: Random, distribution: normal, shape: [128, 4]}
  real: {type: Constant, value: 1, shape: [128, 1]}
  made: {type: Constant, value: 0, shape: [128, 1]}
  generator:
    type: Network
    optimizer: adam
    rate: 0.001
    beta1: 0.5
    schedule: linear
    nodes:
      first: {type: Dense, units: 48, activation: leaky_relu, inputs: noise}
      second: {type: Dense, units: 48, activation: leaky_relu, inputs: first}
      point: {type: Dense, units: 2, inputs: second}
      judge:
        type: Group
        share: critic/judge
        inputs: {x: point}
        outputs: {y: verdict}
        nodes: &judge
          first: {type: Dense, units: 48, activation: leaky_relu, inputs: x}
          second: {type: Dense, units: 48, activation: leaky_relu, inputs: first}
          verdict: {type: Dense, units: 1, inputs: second}
      loss: {type: Loss, kind: sigmoid_cross_entropy, inputs: [judge, real]}
  critic:
    type: Network
    optimizer: adam
    rate: 0.004
    beta1: 0.5
    schedule: linear
    nodes:
      judge: {type: Group, inputs: {x: ring}, outputs: {y: verdict}, nodes: *judge}
      again: {type: Group, share: judge, inputs: {x: generator/point}, outputs: {y: verdict}, nodes: *judge}
      on_real: {type: Loss, kind: sigmoid_cross_entropy, inputs: [judge, real]}
      on_made: {type: Loss, kind: sigmoid_cross_entropy, inputs: [again, made]}
  view:  # a fading picture of the made points
    type: Equations
    inputs: {point: generator/point}
    batch: 1
    constants: {side: 64}
    state:
      picture: {shape: [side, side]}
    code: |
      place = 3 * (arange(side) / side - 0.5)
      across = exp(-400 * (place - point[:, :1]) ** 2)
      upwards = exp(-400 * (place + point[:, 1:]) ** 2)
      picture = 0.9 * picture + upwards.T @ across
      miss = mean(abs(sqrt(sum(point * point, axis=-1)) - 1))
    outputs: [picture]
editor:
  topic: Images and generative models
  speed_limit: 200
  pinned: [generator.rate, critic.rate]
  observers:
    Made points: {kind: image, blocks: [view.picture], colours: heat, dock: right, size: [520, 520]}
    Losses: {kind: plot, blocks: [generator/loss.value, critic/on_real.value, critic/on_made.value], smoothing: 0.9}
    Distance from the ring: {kind: plot, blocks: [view.miss], log: true}
