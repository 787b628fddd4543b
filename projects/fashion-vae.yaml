# Ten epochs of a variational autoencoder. Its test loss is net/loss.value plus net/latent.kl.
#   ganglion run projects/fashion-vae.yaml --evaluate --save vae.safetensors
# New pictures, drawn from the prior:
#   ganglion run projects/fashion-vae.yaml --load vae.safetensors --steps 1 --print net/loss.prediction \
#     --set 'net/latent.inputs=[code, dream]'
format: 1
name: Variational autoencoder on Fashion-MNIST
seed: 1
steps: 4688
nodes:
  data:
    type: Dataset
    file: fashion-mnist/train-images-idx3-ubyte.gz
    test_file: fashion-mnist/t10k-images-idx3-ubyte.gz
    scale: 0.003921569  # bytes to the range from 0 to 1
    batch: 128
  dream: {type: Constant, value: 1}  # for the latent layer's second port, generate
  net:
    type: Network
    optimizer: adam
    rate: 0.001
    nodes:
      encoder: {type: Dense, units: 400, activation: relu, inputs: data}
      code: {type: Dense, units: 40, inputs: encoder}  # 20 means, then 20 log-variances
      latent: {type: Gaussian, inputs: code}
      decoder: {type: Dense, units: 400, activation: relu, inputs: latent}
      out: {type: Dense, units: 784, inputs: decoder}
      loss: {type: Loss, kind: sigmoid_cross_entropy, inputs: [out, data]}
