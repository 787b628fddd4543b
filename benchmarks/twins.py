"""The networks of ordinary_networks.py as models for the peers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from ordinary_networks import NETWORKS, Network
from peer_workload import Array, Params, Workload, layers

Shape = tuple[int, ...]
GATES = {"LSTM": 4, "GRU": 3}


def sizes_of(name: str, layer: dict[str, Any], x: Shape) -> tuple[Shape, dict[str, Shape]]:
    """The shape of a layer's output, and those of its weights."""
    kind = layer["type"]
    if kind == "Dense":
        x = (x[0], math.prod(x[1:])) if len(x) == 4 else x
        return (*x[:-1], layer["units"]), layers(**{name: (layer["units"], x[-1])})
    if kind == "Convolution":
        filters, size = layer["filters"], layer["size"]
        sides = ((side + 2 * layer["padding"] - size) // layer.get("stride", 1) + 1 for side in x[2:])
        weights = layers(**{name: (filters, x[1] // layer.get("groups", 1), size, size)})
        return (x[0], filters, *sides), weights if layer.get("use_bias", True) else {f"{name}.w": weights[f"{name}.w"]}
    if kind == "Pooling":
        return x[:2] if layer.get("global") else (*x[:2], *(side // layer["size"] for side in x[2:])), {}
    if kind in ("BatchNorm", "LayerNorm"):
        return x, layers(**{name: (x[1] if kind == "BatchNorm" else x[-1],)})
    if kind == "Attention":
        return x, layers(**{f"{name}_in": (3 * x[-1], x[-1]), f"{name}_out": (x[-1], x[-1])})
    if kind in GATES:
        cells, gates = layer["cells"], GATES[kind] * layer["cells"]
        return (*x[:-1], cells), layers(**{f"{name}_in": (gates, x[-1]), name: (gates, cells)})
    return (x[0], x[2]) if kind == "LastStep" else x, {}


def run_layer(m: Any, p: Params, name: str, layer: dict[str, Any], x: Array, other: Array = None) -> Array:
    kind = layer["type"]
    if kind == "Dense":
        return m.dense(p, name, x.reshape(x.shape[0], -1) if x.ndim == 4 else x)
    if kind == "Convolution":
        return m.convolve(
            x, p[f"{name}.w"], p.get(f"{name}.b"), layer.get("stride", 1), layer["padding"], layer.get("groups", 1)
        )
    if kind == "Pooling":
        return x.mean((2, 3)) if layer.get("global") else m.max_pool(x, layer["size"])
    if kind in ("BatchNorm", "LayerNorm"):
        return (m.batch_norm if kind == "BatchNorm" else m.layer_norm)(x, p[f"{name}.w"], p[f"{name}.b"])
    if kind == "Attention":
        heads = m.dense(p, f"{name}_in", x).reshape(*x.shape[:2], 3, layer["heads"], -1)
        mixed = m.attend(heads[:, :, 0], heads[:, :, 1], heads[:, :, 2], layer["causal"])
        return m.dense(p, f"{name}_out", mixed.reshape(x.shape))
    if kind in GATES:
        return m.recur(p, name, kind, x, layer["cells"])
    if kind == "Loss":
        return ((x - other) ** 2).sum(-1).mean() if layer["kind"] == "squared" else m.cross_entropy(x, other)
    return x + other if kind == "Join" else x[:, -1] if kind == "LastStep" else x


def twin_of(network: Network) -> Workload:
    def model(m: Any, p: Params, x: Array, y: Array) -> Array:
        blocks = {"data": x, "data.targets": y}
        for name, layer in network.nodes.items():
            result = run_layer(m, p, name, layer, *(blocks[source] for source in layer["inputs"]))
            activation = layer.get("activation", "identity")
            blocks[name] = result if activation == "identity" else getattr(m, activation)(result)
        return blocks[network.last]

    outputs: dict[str, Shape] = {"data": (network.batch, *network.shape)}
    weights: dict[str, Shape] = {}
    for name, layer in network.nodes.items():
        outputs[name], own = sizes_of(name, layer, outputs[layer["inputs"][0]])
        weights |= own
    scales = [f"{name}.w" for name, layer in network.nodes.items() if layer["type"].endswith("Norm")]
    return Workload(
        model,
        weights,
        outputs["data"],
        (network.batch, *network.targets.get("random_targets", [])),
        network.targets.get("random_classes", 0),
        network.optimizer,
        chunk=network.batches // 4,
        starts={name: lambda _, shape: np.ones(shape) for name in scales},
        is_twin=True,
        in_bf16=network.precision == "bf16",
    )


WORKLOADS = {name: twin_of(network) for name, network in NETWORKS.items()}
