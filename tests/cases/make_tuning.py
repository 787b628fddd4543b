#!/usr/bin/env python3
"""Write the cases in tuning/: weighted losses, and layers with rates of their own. Needs what make.py needs."""

from pathlib import Path

import numpy as np
from make import data, dense, network, node, write

rng = np.random.default_rng(3)
SOFTMAX, SIGMOID = "softmax_cross_entropy", "sigmoid_cross_entropy"
ROWS, BATCH = 17, 6


def trains(name, targets, units, loss, weights=None, sample=(5,), **settings):
    sources = {"data": data(BATCH, rng.normal(size=(ROWS, *sample)), targets)}
    wires = ["out", "data.targets"]
    if weights is not None:
        sources["worth"] = data(BATCH, weights)
        wires.append("worth")
    nodes = {"stem": dense("data", 4, "tanh"), "hidden": dense("stem", 4, "tanh"), "out": dense("hidden", units)}
    nodes["loss"] = node("Loss", wires, **loss)
    write(Path(__file__).parent / "tuning" / name, 5, ["net/loss.value"], **sources, net=network(nodes, **settings))


def labels(classes, *axes):
    return rng.integers(0, classes, (ROWS, *axes)).astype(float)


def worth(*axes):
    """They add up to less than 1 in a batch, and some are 0."""
    return rng.random((ROWS, *axes)) * (rng.random((ROWS, *axes)) > 0.2) / 20


def with_unknown(values):
    return np.where(rng.random(values.shape) < 0.25, np.nan, values)


def losses():
    both = {"kind": SOFTMAX, "class_weights": [0.2, 1, 4], "label_smoothing": 0.2}
    trains("class-weights", with_unknown(labels(3)), 3, both)
    trains("probabilities", rng.dirichlet(np.ones(3), ROWS), 3, both)
    trains("smoothing", labels(3), 3, {"kind": SOFTMAX, "label_smoothing": 0.1})
    trains("balanced", np.minimum(labels(6), 2), 3, {"kind": SOFTMAX, "class_weights": "balanced"})
    trains("sample-weights", with_unknown(labels(3, 4)), 3, both, worth(1), sample=(4, 5))
    trains("step-weights", labels(3, 4), 3, {"kind": SOFTMAX}, worth(4), sample=(4, 5))
    trains("binary", labels(2, 1), 1, {"kind": SIGMOID, "class_weights": [0.5, 3], "label_smoothing": 0.1}, worth(1))
    trains("multi-label", labels(2, 3), 3, {"kind": SIGMOID, "class_weights": [0.5, 3, 2]})
    trains("regression", rng.normal(size=(ROWS, 2)), 2, {"kind": "huber"}, worth(1))


def rates():
    plain = {"kind": SOFTMAX}
    trains("momentum-factors", labels(3), 3, plain, momentum=0.5, rate_factors={"*": 0.1, "out": 2})
    falling = {"schedule": "cosine", "decay_steps": 6, "weight_decay": 0.5}
    trains("adamw-factors", labels(3), 3, plain, optimizer="adamw", rate_factors={"stem": 0.1}, **falling)


if __name__ == "__main__":
    losses()
    rates()
