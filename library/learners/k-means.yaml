# MacQueen 1967, "Some methods for classification and analysis of multivariate observations", with batches as in
# Sculley 2010, "Web-scale k-means clustering".
format: 1
name: KMeans
help: Finds clusters. Each centre moves to the mean of the samples that are nearest to it.
ports:
  x: the samples, each of which is taken as one vector
constants:
  clusters: {default: 8, min: 1, whole: true, help: the number of centres}
  memory: {default: 10000, min: 1, help: the number of samples over which a centre averages at most}
weights:
  centres: {shape: [clusters, size(x) / len(x)], start: 0}
  counts: {shape: [clusters]}
  gaps: {shape: [clusters], start: -1}
  seen: {shape: []}
code: |
  samples = reshape(x, [len(x), -1])
  origin = centres[0]  # distances from here lose fewer digits than those from 0
  a = samples - origin
  b = centres - origin
  distances = max(sum(a * a, axis=1, keepdims=True) - 2 * (a @ b.T) + sum(b * b, axis=1), 0)
  winner = argmin(distances, axis=1, keepdims=True)
  activity = winner == arange(clusters)
  error = mean(amin(distances, axis=1))
rule: |
  # At first the centres are placed in turn, each on the one of about 32 samples that is farthest from those before it.
  turn = seen // 32
  seen += min(len(x), 32)
  gap = amin(where(arange(clusters) < turn, distances, 1e30), axis=1)
  is_placed = arange(clusters) == turn and amax(gap) > gaps
  gaps = where(is_placed, amax(gap), gaps)
  centres = where(is_placed[:, None], take(samples, argmax(gap)), centres)
  # Then they average.
  members = activity * (turn >= clusters)
  won = sum(members, axis=0)
  counts = max(min(counts + won, memory), won)
  centres += (members.T @ a - won[:, None] * b) / max(counts, 1)[:, None]
outputs:
  winner: the index of each sample's nearest centre
  activity: 1 for that centre and 0 for the others
  distances: the squared distance from each sample to each centre
  error: the mean squared distance to the nearest centre
