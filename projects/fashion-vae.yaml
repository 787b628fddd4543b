# Ten epochs of a variational autoencoder. Its test loss is net/loss.value plus net/latent.kl.
#   ganglion run projects/fashion-vae.yaml --evaluate --save vae.safetensors
# With `generate` at 1 it draws new pictures from the prior.
#   ganglion run projects/fashion-vae.yaml --load vae.safetensors --steps 1 --print net/loss.prediction \
#     --set generate.value=1
format: 1
name: Variational autoencoder on Fashion-MNIST
seed: 1
steps: 4688
nodes:
  data:
    type: Dataset
    file: fashion-mnist/train-images-idx3-ubyte.gz
    target_file: fashion-mnist/train-labels-idx1-ubyte.gz  # only to colour the latent space
    test_file: fashion-mnist/t10k-images-idx3-ubyte.gz
    test_target_file: fashion-mnist/t10k-labels-idx1-ubyte.gz
    classes: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Boot]
    scale: 0.003921569  # bytes to the range from 0 to 1
    batch: 128
  generate: {type: Slider, value: 0}  # while it is raised, the decoder draws from noise and nothing learns
  net:
    type: Network
    optimizer: adam
    rate: 0.001
    nodes:
      encoder: {type: Dense, units: 400, activation: relu, inputs: data}
      code: {type: Dense, units: 40, inputs: encoder}  # 20 means, then 20 log-variances
      latent: {type: Gaussian, inputs: [code, generate]}
      decoder: {type: Dense, units: 400, activation: relu, inputs: latent}
      out: {type: Dense, units: 784, inputs: decoder}
      loss: {type: Loss, kind: sigmoid_cross_entropy, inputs: [out, data]}
editor:
  topic: Images and generative models
  pinned: [generate.value, net.rate]
  previews: [data.features]
  observers:
    Losses: {kind: plot, blocks: [net/loss.value, net/latent.kl], smoothing: 0.9, log: true}
    Batch: {kind: image, blocks: [data.features], tiles: 36}
    Decoded: {kind: image, blocks: [net/loss.prediction], tiles: 36}
    Latent space: {kind: scatter, blocks: [net/latent.output, data.targets]}
  positions:
    data: [0, 0]
    generate: [0, 250]
    net: [330, 90]
    net/encoder: [0, 0]
    net/code: [260, 0]
    net/latent: [520, 0]
    net/decoder: [130, 200]
    net/out: [390, 200]
    net/loss: [650, 200]
