# A restricted Boltzmann machine finds the parts that clothes are made of. It learns by contrastive divergence.
#   ganglion run projects/fashion-rbm.yaml --track rbm.error
# Each filter is one hidden unit's weights. Rebuilt is the batch as it comes back from 144 bits. Try fewer units.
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
  rbm:
    type: Equations
    inputs: {image: data}
    constants: {n: 144, rate: 0.05}
    weights:
      W: {shape: [n, 784], start: 0.01 * normal()}
      a: {shape: [784]}
      b: {shape: [n]}
    code: |
      v = reshape(image, [-1, 784])
      h = sigmoid(v @ W.T + b)
      again = sigmoid((uniform(h) < h) @ W + a)
      error = mean((again - v) ** 2)
    rule: |
      g = sigmoid(again @ W.T + b)
      W += rate / width(v.T) * (h.T @ v - g.T @ again)
      a += rate * mean(v - again, axis=0)
      b += rate * mean(h - g, axis=0)
    outputs: [h]
editor:
  observers:
    Filters: {kind: image, blocks: [rbm.W], tiles: 144, low: -1.5, high: 1.5, dock: right, size: [620, 620]}
    Batch: {kind: image, blocks: [data.features]}
    Rebuilt: {kind: image, blocks: [rbm.again]}
    Error: {kind: plot, blocks: [rbm.error]}
