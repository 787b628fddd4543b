# A restricted Boltzmann machine finds the parts that clothes are made of. It learns by contrastive divergence.
#   ganglion run projects/fashion-rbm.yaml --track rbm.error
# Each filter is one hidden unit's weights. Rebuilt is the batch as it comes back from 144 units. Try fewer units.
format: 1
name: A Boltzmann machine on Fashion-MNIST
seed: 1
steps: 10000
nodes:
  data:
    type: Dataset
    file: fashion-mnist/train-images-idx3-ubyte.gz
    scale: 0.003921569  # bytes to the range from 0 to 1
    batch: 32
  rbm: {type: RBM, units: 144, rate: 0.05, inputs: data}
editor:
  topic: Images and generative models
  observers:
    Filters: {kind: image, blocks: [rbm.W], tiles: 144, low: -1.5, high: 1.5, dock: right, size: [620, 620]}
    Batch: {kind: image, blocks: [data.features]}
    Rebuilt: {kind: image, blocks: [rbm.reconstruction]}
    Error: {kind: plot, blocks: [rbm.error]}
