#!/usr/bin/env python3
"""Write the cases in lengths/, whose padding holds what must never count. Needs what make.py needs."""

from pathlib import Path

import numpy as np
from make import data, dense, network, node, write

rng = np.random.default_rng(6)
LENGTHS = np.array([[6.0], [1], [4], [2], [6], [3], [5], [1], [2]])


def padded(values, filler):
    values = values.astype(float)
    values[np.arange(6) >= LENGTHS] = filler
    return values


def trains(name, kind, targets, units, watch=(), cell=None, ports=None, loss="squared", **settings):
    wires = {"input": "out", "target": "data.targets", "length": "length"} | (ports or {})
    nodes = {
        "embed": dense("data", 4, "tanh"),
        "cell": node(kind, {"input": "embed", "length": "length"}, cells=5, **(cell or {})),
        "out": dense("cell", units),
        "loss": node("Loss", wires, kind=loss, **settings),
    }
    write(
        Path(__file__).parent / "lengths" / name,
        4,
        ["net/loss.value", "net/cell.output", "net/cell.hidden", *watch],
        data=data(3, padded(rng.normal(size=(9, 6, 3)), 50), targets),
        length=data(3, LENGTHS),
        **({"worth": data(3, rng.random((9, 1)))} if ports else {}),
        net=network(nodes),
    )


if __name__ == "__main__":
    numbers, classes = padded(rng.normal(size=(9, 6, 2)), 1e6), padded(rng.integers(0, 3, (9, 6)), -100)
    soft = "softmax_cross_entropy"
    trains("lstm", "LSTM", classes, 3, ["net/cell.state"], loss=soft)
    trains("lstm-stateful", "LSTM", numbers, 2, ["net/cell.state"], {"stateful": True})
    trains("gru", "GRU", numbers, 2, loss="huber")
    trains("gru-stateful", "GRU", classes, 3, cell={"stateful": True}, loss=soft, class_weights=[1, 3, 0.5])
    trains("rnn", "RNN", padded(rng.random((9, 6, 2)), -1), 2, ports={"weight": "worth"}, loss="sigmoid_cross_entropy")
