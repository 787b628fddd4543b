# A self-organising map sorts pictures without their labels. Neighbouring units come to stand for similar clothes.
#   ganglion run projects/fashion-map.yaml --track map.error
# The map first finds its order and then sharpens, as the neighbourhood shrinks. Try another `final_radius` or fewer `decay_steps`.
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
  map: {type: SelfOrganizingMap, rows: 12, columns: 12, decay_steps: 15000, inputs: data}
editor:
  topic: Images and generative models
  observers:
    Map: {kind: image, blocks: [map.W], tiles: 144, dock: right, size: [660, 660]}
    Error: {kind: plot, blocks: [map.error], size: [320, 200]}
