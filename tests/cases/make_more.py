#!/usr/bin/env python3
"""Write the cases in more/, for what dense/ and layers/ leave out. Needs what make.py needs."""

from pathlib import Path

import numpy as np
from make import data, dense, loss, network, node, write

rng = np.random.default_rng(2)


def real(*shape):
    return rng.normal(size=shape)


def flags(*values):
    return np.array(values, float).reshape(-1, 1)


def trains(name, steps, source, nodes, watch=(), others=None, **settings):
    """The last of `nodes` feeds a head of two units and a squared loss, unless there is a loss."""
    if "loss" not in nodes:
        nodes = nodes | {"out": dense(list(nodes)[-1], 2), "loss": loss("out")}
    folder = Path(__file__).parent / "more" / name
    write(folder, steps, ["net/loss.value", *watch], data=source, **(others or {}), net=network(nodes, **settings))


def optimisers():
    for name, settings in {
        "adamw-cosine": {
            "optimizer": "adamw",
            "weight_decay": 0.5,
            "schedule": "cosine",
            "warmup_steps": 2,
            "final_rate": 0.01,
        },
        "clip-norm-step": {"clip_norm": 0.5, "l2": 0.1, "schedule": "step", "decay_factor": 0.5},
        "clip-value-linear": {"clip_value": 0.2, "schedule": "linear", "final_rate": 0.02},
        "rmsprop-exponential": {"optimizer": "rmsprop", "rate": 0.01, "momentum": 0.5, "schedule": "exponential"},
    }.items():
        trains(
            name, 7, data(3, real(7, 4), real(7, 2)), {"hidden": dense("data", 5, "tanh")}, decay_steps=3, **settings
        )


def functions():
    curves = ["elu", "gelu", "silu", "softplus", "gaussian", "lecun_tanh", "rational_sigmoid", "log_softmax"]
    nodes = {curve: dense("data", 3, curve) for curve in curves} | {"all": node("Join", curves)}
    trains("activations", 3, data(4, 2 * real(8, 3), real(8, 2)), nodes, ["net/all.output"], rate=0.01)
    nodes = {name: dense("data", 2) for name in "abc"}
    nodes |= {name: node("Join", ["a", "b", "c"], operation=name) for name in ("subtract", "maximum", "minimum")}
    nodes |= {"loss": node("Loss", ["subtract", "data.targets"], kind="huber", threshold=0.7)}
    nodes |= {"second": loss("maximum", "gradient"), "third": loss("minimum", target="a")}
    trains("joins-and-losses", 3, data(4, real(8, 3), real(8, 2)), nodes, ["net/second.value"])


def images():
    def convolution(source, filters, size, kind="Convolution", **settings):
        return node(kind, source, filters=filters, size=size, activation="tanh", **settings)

    nodes = {
        "stem": convolution("data", 6, 1),
        "wide": convolution("stem", 6, [2, 3], dilation=[3, 2], padding=[0, 1, 2, 3], stride=[1, 2]),
    }
    nodes |= {"depthwise": convolution("wide", 12, 3, groups=6, padding=1, stride=2)}
    nodes |= {"mean": node("Pooling", "depthwise", kind="average", **{"global": True})}
    trains("convolution-dilated", 3, data(2, real(4, 2, 7, 8), real(4, 2)), nodes, ["net/wide.output"])
    up = "TransposedConvolution"
    nodes = {
        "stem": convolution("data", 4, 1),
        "up": convolution("stem", 6, [3, 2], up, stride=[2, 3], padding=[1, 0, 0, 1], output_padding=1, groups=2),
    }
    nodes |= {"depthwise": convolution("up", 6, 2, up, groups=6, dilation=2)}
    trains("convolution-transposed", 3, data(2, real(4, 2, 3, 2), real(4, 2)), nodes, ["net/up.output"], rate=0.01)
    nodes = {"stem": convolution("data", 2, 1), "top": node("Pooling", "stem", size=2, stride=1, padding=[0, 0, 1, 1])}
    nodes |= {
        "mean": node("Pooling", "top", kind="average", size=[3, 2], stride=[2, 3], padding=[2, 1, 0, 0]),
        "norm": node("LayerNorm", "mean"),
    }
    trains("pooling-uneven", 3, data(2, real(4, 2, 5, 7), real(4, 2)), nodes, ["net/mean.output"], rate=0.02)
    nodes = {
        "stem": dense("data", 18, "tanh"),
        "image": node("Reshape", "stem", shape=[2, -1, 3]),
        "conv": convolution("image", 3, 2),
    }
    nodes |= {"norm": node("BatchNorm", "conv"), "top": node("Pooling", "norm", size=2)}
    trains("window-of-images", 7, data(3, real(21, 4), real(21, 2)), nodes, ["net/top.output"], window=3)


def sequences():
    nodes = {"embed": node("Embedding", "data", symbols=6, units=4), "cell": node("RNN", "embed", cells=5)}
    nodes |= {"norm": node("LayerNorm", "cell"), "last": node("LastStep", "norm")}
    trains("embedding-rnn", 3, data(3, rng.integers(0, 5, (9, 4)), real(9, 2)), nodes, ["net/cell.output"])
    cell = node("DarknetRNN", "stem", cells=4, units=3, activation="tanh", batch_norm=True)
    trains(
        "darknet-batch-norm",
        3,
        data(6, real(12, 4, 3), real(12, 4, 2)),
        {"stem": dense("data", 4, "tanh"), "cell": cell},
        rate=0.05,
    )

    restart = {"restart": data(2, flags(0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0))}
    for name, time, settings in (
        ("gru-window", (), {"type": "GRU"}),
        ("rnn-window", (), {"type": "RNN", "activation": "gelu"}),
        ("darknet-window", (), {"type": "DarknetRNN", "units": 3, "activation": "leaky_relu", "shortcut": True}),
        ("lstm-sequences-in-window", (3,), {"type": "LSTM", "stateful": True, "peepholes": True}),
        ("lstm-rtrl-in-window", (), {"type": "LSTM", "learning": "rtrl"}),
    ):
        nodes = {"stem": dense("data", 4, "tanh"), "cell": node(inputs=["stem", "restart"], cells=4, **settings)}
        trains(
            name,
            7,
            data(2, real(14, *time, 3), real(14, *time, 2)),
            nodes,
            ["net/cell.output"],
            restart,
            window=3,
            rate=0.03,
        )


def variational():
    nodes = {"dream": node("Activation", "dreams"), "code": dense("data", 4)}
    nodes |= {"z": node("Gaussian", {"input": "code", "generate": "dream", "noise": "noise"})}
    others = {"noise": data(3, real(9, 2)), "dreams": data(1, flags(0, 0, 1, 0, 0, 1, 0, 0))}
    trains("vae-window", 8, data(3, real(9, 4), real(9, 2)), nodes, ["net/z.kl"], others, window=2, optimizer="adam")


def glue():
    formula = "where(x > 0.2, sqrt(abs(x)), tan(x / 3) * r) + clamp(x, -0.4, 0.6) "
    formula += " + max(x, r)**2 + (5 + x) % (2 + sigmoid(r)) + atan2(x, r)"
    nodes = {
        "x": dense("data", 4),
        "r": dense("data", 1),
        "mix": node("Expression", {"x": "x", "r": "r"}, formula=formula),
    }
    nodes |= {
        kind: node("Reduce", "mix", kind=kind, over=over)
        for kind, over in (("max", "row"), ("min", "batch"), ("norm", "all"), ("mean", "batch"))
    }
    nodes |= {
        "all": node("Expression", {"a": "max", "b": "min", "c": "norm", "d": "mean"}, formula="tanh(a * b / c + d / 3)")
    }
    nodes |= {"back": node("MatMul", ["all", "x.weights"]), "pairs": node("MatMul", ["back", "back"], transpose=True)}
    trains("expression", 3, data(3, real(9, 2), real(9, 2)), nodes, ["net/mix.output"], rate=0.02)
    nodes = {
        "stem": node("Convolution", "data", filters=2, size=1),
        "large": node("Resize", "stem", size=[7, 6], method="bilinear"),
    }
    nodes |= {
        "small": node("Resize", "large", size=[5, 4], method="nearest"),
        "at": dense("data", 2, "tanh"),
        "zoom": dense("data", 1, "softplus"),
    }
    nodes |= {"patch": node("Focuser", ["small", "at", "zoom"], size=[3, 2])}
    trains("focuser", 3, data(3, real(9, 1, 3, 4), real(9, 2)), nodes, ["net/patch.output"], rate=0.05)


if __name__ == "__main__":
    for group in (optimisers, functions, images, sequences, variational, glue):
        group()
