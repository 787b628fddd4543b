#!/usr/bin/env python3
"""Write the cases in attention/. Needs what make.py needs."""

from pathlib import Path

import numpy as np
from make import data, dense, loss, network, node, write

rng = np.random.default_rng(5)


def trains(name, source, nodes, **others):
    nodes = nodes | {"out": dense(list(nodes)[-1], 2), "loss": loss("out")}
    if name == "padded":
        nodes["loss"]["inputs"] = {"input": "out", "target": "data.targets", "length": "length"}
    folder = Path(__file__).parent / "attention" / name
    write(folder, 3, ["net/loss.value", "net/out.output"], data=source, **others, net=network(nodes, rate=0.1))


def block(name, wires, before=None, **settings):
    """A transformer's first half on sequences of 6 time steps, with the nodes `before` its attention."""
    nodes = {"embed": dense("data", 8), "norm": node("LayerNorm", "embed")} | (before or {})
    nodes |= {
        "attend": node("Attention", {"input": "norm"} | wires, heads=2, **settings),
        "sum": node("Join", ["embed", "attend"], operation="add"),
    }
    others = {
        "length": data(3, np.array([[6.0], [1.0], [4.0]])),
        "memory": data(3, rng.normal(size=(9, 11, 3))),
    }
    used = {key: source for key, source in others.items() if key in str(nodes)}
    trains(name, data(3, rng.normal(size=(9, 6, 4)), rng.normal(size=(9, 6, 2))), nodes, **used)


if __name__ == "__main__":
    block("causal", {}, causal=True)
    block("padded", {"length": "length"})
    block("cross", {"context": "other", "length": "length"}, {"other": dense("memory", 8)})
    block("rotary", {"input": "scaled"}, {"scaled": node("RMSNorm", "norm")}, causal=True, rotary=True)
    block("rotary-cross", {"context": "other"}, {"other": dense("memory", 8)}, rotary=True)
    block("positions", {"input": "placed"}, {"placed": node("Positions", "norm", length=9)})
    planes = {"stem": node("Convolution", "data", filters=6, size=2), "groups": node("GroupNorm", "stem", groups=3)}
    trains("group-norm", data(3, rng.normal(size=(9, 2, 4, 3)), rng.normal(size=(9, 2))), planes)
    both_ways = {
        "embed": dense("data", 5),
        "ahead": node("LSTM", "embed", cells=3),
        "turned": node("Reverse", {"input": "embed", "length": "length"}),
        "back": node("GRU", "turned", cells=4),
        "again": node("Reverse", {"input": "back", "length": "length"}),
        "both": node("Join", ["ahead", "again", "back"]),
        "last": node("LastStep", {"input": "both", "length": "length"}),
    }
    sequences = data(3, rng.normal(size=(9, 6, 4)), rng.normal(size=(9, 2)))
    trains("padded-recurrent", sequences, both_ways, length=data(3, rng.integers(1, 7, (9, 1)).astype(float)))
