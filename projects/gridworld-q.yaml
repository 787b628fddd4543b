# Tabular Q(lambda) finds the way through a maze. The shortest takes 11 actions, and `length` is the mean of the last 20.
#   ganglion run projects/gridworld-q.yaml --track length.output
format: 1
name: Grid world
seed: 1
steps: 40000
nodes:
  action: {type: Delay, shape: [1, 1], inputs: choice}
  world:
    type: GridWorld
    inputs: action
    map: |
      S..#....
      .#.#.##.
      .#...#..
      .###.#.#
      ...X...G
      .#.###..
  values:
    type: QTable
    actions: 4
    rate: 0.3
    initial: 1  # hope makes it try everything
    discount: 0.95
    lambda: 0.8
    inputs: {state: world, action: action, reward: world.reward, terminal: world.terminal, start: world.start}
  choice: {type: ChooseAction, exploration: 0.5, final_exploration: 0, decay_steps: 30000, inputs: values}
  acted: {type: Expression, formula: not x, inputs: world.start}
  length: {type: EpisodeAverage, episodes: 20, inputs: [acted, world.done]}
editor:
  topic: Agents
  speed_limit: 1000
  previews: [world.picture, length.output]
  observers:
    Maze: {kind: picture, blocks: [world.picture]}
    Length of an episode: {kind: plot, blocks: [length.output]}
    Table: {kind: image, blocks: [values.weights]}
