# Two chemicals react and spread, and coral grows from a few drops. These are the Gray-Scott equations.
#   ganglion edit projects/reaction-diffusion.yaml
# Move the sliders a little while it runs. Or set them and reset the run: feed 0.035 and kill 0.064 give spots that
# divide, and 0.03 and 0.057 give a maze.
format: 1
name: Reaction and diffusion
seed: 1
steps: 8000
nodes:
  feed: {type: Slider, value: 0.055, low: 0.01, high: 0.07}
  kill: {type: Slider, value: 0.062, low: 0.045, high: 0.068}
  dish:
    type: Equations
    inputs: {feed: feed, kill: kill}
    constants: {side: 160}
    state:
      u: {shape: [side, side], start: 1}
      v:
        shape: [side, side]
        start: 0.4 * uniform() * (sin(arange(side) / 17)[:, None] * sin(arange(side) / 13) > 0.95)
    derivatives:  # each first bracket is a Laplacian
      u: 0.2 * (roll(u, 1, 1) + roll(u, -1, 1) + roll(u, 1, 2) + roll(u, -1, 2) - 4 * u) - u * v**2 + feed * (1 - u)
      v: 0.1 * (roll(v, 1, 1) + roll(v, -1, 1) + roll(v, 1, 2) + roll(v, -1, 2) - 4 * v) + u * v**2 - (feed + kill) * v
    code: covered = mean(v > 0.2)
    outputs: [v]
editor:
  topic: Patterns and dynamics
  view: dish
  speed_limit: 1000
  pinned: [feed.value, kill.value]
  observers:
    Dish: {kind: image, blocks: [dish.v], colours: ocean, low: 0, high: 0.4, dock: right, size: [560, 560]}
    Covered: {kind: plot, blocks: [dish.covered], size: [320, 200]}
