# Oja 1982, "A simplified neuron model as a principal component analyzer", Journal of Mathematical Biology 15. Further
# units follow Sanger 1989, "Optimal unsupervised learning in a single-layer linear feedforward neural network".
format: 1
name: Oja
help: A linear layer that learns by Oja's rule. The columns of W become the input's first principal components.
ports:
  x: the samples, each of which is taken as one vector; their mean should be 0
constants:
  units: {default: 1, min: 1, whole: true, help: the number of components}
  rate: {default: 0.005, min: 0, help: the learning rate; keep it well below 1 over the largest variance}
weights:
  W: {shape: [size(x) / len(x), units], start: normal() / sqrt(size(x) / len(x))}
code: |
  samples = reshape(x, [len(x), -1])
  y = samples @ W
rule: |
  # A unit learns only from what it and the units before it leave unexplained.
  is_earlier = arange(units)[:, None] <= arange(units)
  W += rate / len(x) * (samples.T @ y - W @ (is_earlier * (y.T @ y)))
outputs:
  y: the samples' coordinates along the components
