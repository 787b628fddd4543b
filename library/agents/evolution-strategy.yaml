# Salimans et al. 2017, "Evolution strategies as a scalable alternative to reinforcement learning", arXiv:1703.03864,
# with mirrored noise. The returns are standardised, where the paper ranks them.
format: 1
name: EvolutionStrategy
help: >
  Each copy of the world is played by a noisy variant of a policy with one hidden layer. When all have played a whole
  episode, the policy moves towards the better ones. It needs no gradient, and a hundred copies or more.
ports:
  world: the world that it acts in
constants:
  units: {default: 16, min: 1, whole: true, help: the width of the hidden layer}
  rate: {default: 0.3, min: 0, help: the size of a generation's step}
  noise: {default: 0.1, min: 0, help: the standard deviation of a member's weights around the policy's}
  normalize_observations: {default: true, help: whether observations are scaled by their running statistics}
nodes:
  seen: {type: ObservationNorm, normalize: normalize_observations, inputs: world.observation}
  suits:
    type: Equations
    inputs: {opponent: world.opponent}
    code: y = (len(opponent) > 1 and not opponent) or not learning
    outputs: [y]
  check:
    type: Assert
    message: an evolution strategy needs several copies of a world, and one that plays any rival itself
    inputs: suits
  # A member is judged by the first episode that it plays from its start.
  trial:
    type: Equations
    inputs: {reward: world.reward, start: world.start, done: world.done}
    state: {playing: {shape: [1]}, judged: {shape: [1], start: 1}, total: {shape: [1]}}
    code: |
      playing = (playing or start) and not judged
      fitness = total + playing * reward
      finished = judged or (playing and done)
      over = reshape(amin(finished), [1, 1])
      total = where(over, 0, fitness)
      judged = finished and not over
      playing = (playing and not done) or (over and start)
    outputs: [over, fitness]
  generation:
    type: If
    inputs: trial.over
    nodes:
      search:
        type: Equations
        inputs: {fitness: trial.fitness, x: seen, legal: world.legal}
        constants: {count: (size(x) / len(x) + 1) * units + (units + 1) * width(legal)}
        weights:
          centre: {shape: [count], start: 0.1 * normal()}
        state:
          offsets: {shape: [count]}
        code: |
          gain = fitness - mean(fitness)
          moved = centre + rate * mean(gain * offsets, axis=0) / (sqrt(mean(gain * gain)) + 1e-8)
          drawn = normal(offsets)
          offsets = where(arange(len(x))[:, None] % 2, -roll(drawn, 1, 0), drawn)
          members = moved + noise * offsets
          mean_fitness = mean(fitness)
        rule: centre = moved
        outputs: [members, centre, mean_fitness]
  actor:
    type: Equations
    inputs: {x: seen, members: generation/search.members, centre: generation/search.centre, legal: world.legal}
    constants: {n: size(x) / len(x), m: width(legal), split: (n + 1) * units}
    code: |
      w = where(learning, members, centre[None, :])
      first = reshape(w[:, :split], [-1, n + 1, units])
      second = reshape(w[:, split:], [-1, units + 1, m])
      hidden = tanh(sum(reshape(x, [-1, n, 1]) * first[:, :n], axis=1) + first[:, n])
      out = sum(hidden[:, :, None] * second[:, :units], axis=1) + second[:, units]
    outputs: [out]
  policy: {type: Policy, explore: false, inputs: [actor, world.legal, world.low, world.high]}
outputs:
  action: {source: policy.action, help: the next action of each copy}
  fitness: {source: generation/search.mean_fitness, help: the mean return of the latest generation}
