# A self-organising map, written as a learning rule. Neighbouring units come to stand for similar clothes.
#   ganglion run projects/fashion-map.yaml --track map.error
# The map first finds its order and then sharpens, as the neighbourhood shrinks. Try another `side` or `fading`.
format: 1
name: A map of Fashion-MNIST
seed: 1
steps: 20000
nodes:
  data:
    type: Dataset
    file: fashion-mnist/train-images-idx3-ubyte.gz
    scale: 0.003921569  # bytes to the range from 0 to 1
    batch: 1
  map:
    type: Equations
    inputs: {image: data}
    constants: {side: 12, fading: 5000}
    weights:
      W: {shape: [side * side, 1, 28, 28], start: 0.1 * uniform()}
    code: |
      distance = mean((W - image) ** 2, axis=(1, 2, 3))
      winner = argmin(distance)
      error = amin(distance)
    rule: |
      unit = arange(side * side)
      apart = (unit % side - winner % side) ** 2 + (unit // side - winner // side) ** 2
      fade = exp(-step / fading)
      radius = 0.5 + side / 3 * fade
      pull = (0.02 + 0.3 * fade) * exp(-apart / (2 * radius ** 2))
      W += pull[:, None, None, None] * (image - W)
    outputs: [winner, error]
editor:
  observers:
    Map: {kind: image, blocks: [map.W], tiles: 144, dock: right, size: [660, 660]}
    Error: {kind: plot, blocks: [map.error], size: [320, 200]}
