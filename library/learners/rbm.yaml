# Hinton 2002, "Training products of experts by minimizing contrastive divergence", Neural Computation 14. It takes one
# step of Gibbs sampling, and draws only the hidden units.
format: 1
name: RBM
help: A restricted Boltzmann machine, which learns binary features by contrastive divergence.
ports:
  x: the samples, with values from 0 to 1, each of which is taken as one vector
constants:
  units: {default: 64, min: 1, whole: true, help: the number of hidden units}
  rate: {default: 0.05, min: 0, help: the learning rate}
  decay: {default: 0.0001, min: 0, help: the pull of each weight towards 0}
weights:
  W: {shape: [units, size(x) / len(x)], start: 0.01 * normal()}
  hidden_bias: {shape: [units]}
  visible_bias: {shape: [size(x) / len(x)]}
code: |
  visible = reshape(x, [len(x), -1])
  hidden = sigmoid(visible @ W.T + hidden_bias)
  reconstruction = sigmoid(hidden @ W + visible_bias)
  error = mean((reconstruction - visible) ** 2)
rule: |
  dream = sigmoid((uniform(hidden) < hidden) @ W + visible_bias)
  dream_hidden = sigmoid(dream @ W.T + hidden_bias)
  W += rate * ((hidden.T @ visible - dream_hidden.T @ dream) / len(x) - decay * W)
  hidden_bias += rate * mean(hidden - dream_hidden, axis=0)
  visible_bias += rate * mean(visible - dream, axis=0)
outputs:
  hidden: the probability that each hidden unit is on
  reconstruction: the samples as those probabilities give them back
  error: the mean squared error of the reconstruction
