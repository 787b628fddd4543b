"""Simulates a NIR graph in NumPy, from the equations in the package's own documentation, and runs it in Ganglion."""

import itertools
import json

import nir
import numpy as np
from program import CPU, ProgramTest

DT = 1e-4


def flat(graph, prefix=""):
    """The nodes and edges, where a nested graph has one input and one output."""
    nodes, edges, ends = {}, [], {}
    for name, node in graph.nodes.items():
        if isinstance(node, nir.NIRGraph):
            inner_nodes, inner_edges = flat(node, f"{prefix}{name}.")
            nodes |= inner_nodes
            edges += inner_edges
            ends[name] = [f"{prefix}{name}.{next(iter(each))}" for each in (node.inputs, node.outputs)]
        else:
            nodes[prefix + name] = node
            ends[name] = [prefix + name] * 2
    return nodes, edges + [(ends[a][1], ends[b][0]) for a, b in graph.edges]


def windows(x, size, stride, padding, dilation):
    """For each tap, what it sees of [batch, channels, ...] at all places."""
    rank = x.ndim - 2
    size, stride, dilation = (np.broadcast_to(each, rank) for each in (size, stride, dilation))
    reach = dilation * (size - 1)
    if isinstance(padding, str):
        sides = [(each // 2, each - each // 2) if padding == "same" else (0, 0) for each in reach]
    else:
        sides = [(each, each) for each in np.broadcast_to(padding, rank)]
    x = np.pad(x, [(0, 0), (0, 0), *sides])
    for tap in itertools.product(*map(range, size)):
        first = tap * dilation
        yield tap, x[(..., *map(slice, first, x.shape[2:] - reach + first, stride))]


def convolved(node, x):
    weight, total = np.asarray(node.weight), 0
    for tap, seen in windows(x, weight.shape[2:], node.stride, node.padding, node.dilation):
        groups = zip(np.split(weight[(..., *tap)], node.groups), np.split(seen, node.groups, axis=1), strict=True)
        total += np.concatenate([np.einsum("fc,bc...->bf...", w, part) for w, part in groups], axis=1)
    return total + np.reshape(node.bias, [-1] + [1] * (x.ndim - 2))


def neuron_step(node, x, state, dt):
    if hasattr(node, "tau_syn"):
        i = state.get("i", 0)
        x = state["i"] = i + dt / np.float64(node.tau_syn) * (node.w_in * x - i)
    if hasattr(node, "v_leak"):
        v = state.get("v", np.float64(node.v_leak))
        v = v + dt / np.float64(node.tau if hasattr(node, "tau") else node.tau_mem) * (node.v_leak - v + node.r * x)
    else:
        v = state.get("v", 0) + dt * node.r * x
    fires = hasattr(node, "v_threshold")
    state["v"] = np.where(v > node.v_threshold, node.v_reset, v) if fires else v
    return 1.0 * (v > node.v_threshold) if fires else v


def node_step(node, x, state, dt):
    match type(node).__name__:
        case "Input" | "Output":
            return x
        case "Linear" | "Affine":
            return x @ node.weight.T + getattr(node, "bias", 0)
        case "Scale":
            return x * node.scale
        case "Threshold":
            return 1.0 * (x > node.threshold)
        case "Flatten":
            return x.reshape(len(x), *map(int, node.output_type["output"]))
        case "Conv1d" | "Conv2d":
            return convolved(node, x)
        case "SumPool2d" | "AvgPool2d":
            taps = [seen for _, seen in windows(x, node.kernel_size, node.stride, node.padding, 1)]
            return np.sum(taps, axis=0) if isinstance(node, nir.SumPool2d) else np.mean(taps, axis=0)
    return neuron_step(node, x, state, dt)


def steps_from(starts, edges):
    """How many edges lie between the starts and each node that they reach."""
    steps, queue = dict.fromkeys(starts, 0), list(starts)
    for name in queue:
        for target in {b for a, b in edges if a == name} - steps.keys():
            steps[target] = steps[name] + 1
            queue.append(target)
    return steps


def simulate(graph, inputs, dt=DT, late=()):
    """Inputs and outputs are [batch, time, ...], in the order of their names.

    The edges in `late` carry the value of the step before, and so do those from neurons to their own recurrent weights.
    In any other cycle without a Delay, it is the edge that leads back towards the input.
    """
    nodes, edges = flat(graph)
    late = {*late, *((a, b) for a, b in edges if (b, a) in edges and hasattr(nodes[b], "weight"))}
    instant = [(a, b) for a, b in edges if (a, b) not in late and not isinstance(nodes[b], nir.Delay)]
    depth = steps_from(graph.inputs, edges)
    late |= {(a, b) for a, b in instant if depth[b] <= depth[a] and a in steps_from([b], instant)}
    given = dict(zip(sorted(graph.inputs), inputs, strict=True))
    batch, steps = inputs[0].shape[:2]
    history = {name: [] for name in nodes}
    states = {name: {} for name in nodes}

    def total(name, t):
        return sum(value(a, t - ((a, b) in late)) for a, b in edges if b == name)

    def value(name, t):
        node = nodes[name]
        if t < 0:
            return np.zeros((batch, *map(int, node.output_type["output"])))
        if name in given:
            return np.float64(given[name][:, t])
        if isinstance(node, nir.Delay):
            ages = np.rint(node.delay / dt).astype(int)
            return sum(
                (ages == age) * (total(name, t - age) if age <= t else value(name, -1)) for age in np.unique(ages)
            )
        while len(history[name]) <= t:
            history[name].append(node_step(node, total(name, len(history[name])), states[name], dt))
        return history[name][t]

    return [np.stack([value(name, t) for t in range(steps)], axis=1) for name in sorted(graph.outputs)]


def numbered(name, index):
    return f"{name}_{index + 1}" if index else name


class NirTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(1)

    def between(self, low, high, *shape):
        return self.random.uniform(low, high, shape).astype(np.float32)

    def spikes(self, *shape):
        return np.float32(self.random.random(shape) < 0.3)

    def saved(self, graph):
        nir.write(self.folder / "model.nir", graph)
        return "model.nir"

    def predicted(self, project, inputs, *words):
        files = []
        for index, values in enumerate(inputs):
            np.save(self.folder / f"x{index}.npy", values)
            files.append(f"{numbered('data', index)}=x{index}.npy")
        self.succeed("predict", project, *files, *CPU, "-o", "y.npy", *words)
        return np.load(self.folder / "y.npy")

    def imported(self, graph, inputs, *words):
        """What the imported project predicts for each output."""
        self.succeed("import", self.saved(graph), "-o", "model.yaml", "--shape", inputs[0].shape[1], *words)
        results = (f"--print={numbered('result', index)}.output" for index in range(len(graph.outputs)))
        return [self.predicted("model.yaml", inputs, result) for result in results]

    def project(self, nodes):
        return self.write("project.yaml", json.dumps({"format": 1, "precision": "fp32", "nodes": nodes}))

    def exported(self, project, *words, type_check=True):
        self.succeed("export", project, "-o", "exported.nir", *words)
        return nir.read(self.folder / "exported.nir", type_check)

    def assert_agree(self, ours, theirs):
        """Spikes must be the very same."""
        self.assertGreater(np.std(theirs), 0.05, "values that hardly change would show nothing")
        np.testing.assert_allclose(np.reshape(ours, np.shape(theirs)), theirs, rtol=1e-4, atol=1e-4)
