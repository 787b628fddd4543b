"""Networks that any framework ships. Each is a list of plain layers, which is both a project and its peers' model."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Network:
    batch: int
    shape: list[int]
    targets: dict[str, Any]  # as a Dataset's keys
    batches: int = 8
    optimizer: str = "adam"  # or "momentum"
    precision: str = "tf32"
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def last(self) -> str:
        return next(reversed(self.nodes), "data")

    def add(self, kind: str, /, *inputs: str, **settings: Any) -> str:
        """Without inputs it follows the layer before."""
        name = f"{kind.lower()}{len(self.nodes)}"
        self.nodes[name] = {"type": kind, "inputs": list(inputs or [self.last]), **settings}
        return name

    def convolve(
        self, filters: int, size: int, *inputs: str, stride: int = 1, groups: int = 1, relu: bool = True
    ) -> str:
        """With a batch norm."""
        self.add(
            "Convolution",
            *inputs,
            filters=filters,
            size=size,
            stride=stride,
            padding=size // 2,
            groups=groups,
            use_bias=False,
        )
        return self.add("BatchNorm", activation="relu" if relu else "identity")

    def add_shortcut(self, main: str, shortcut: str) -> None:
        self.add("Join", main, shortcut, operation="add")
        self.add("Activation", activation="relu")

    def finish(self, units: int) -> Network:
        kind = "softmax_cross_entropy" if "random_classes" in self.targets else "squared"
        self.add("Loss", self.add("Dense", units=units), "data.targets", kind=kind)
        return self

    def write(self, folder: Path) -> Path:
        data = {"type": "Dataset", "random_rows": self.batches * self.batch, "batch": self.batch, "shape": self.shape}
        learning = {"optimizer": "sgd", "momentum": 0.9} if self.optimizer == "momentum" else {"optimizer": "adam"}
        nodes = {
            "data": data | self.targets | {"shuffle": False},
            "net": {"type": "Network", **learning, "nodes": self.nodes},
        }
        path = folder / "project.yaml"
        path.write_text(json.dumps({"format": 1, "seed": 1, "precision": self.precision, "nodes": nodes}, indent=1))
        return path


def on_images(batch: int, shape: list[int], classes: int, precision: str = "tf32") -> Network:
    return Network(batch, shape, {"random_classes": classes}, optimizer="momentum", precision=precision)


def classified(network: Network) -> Network:
    network.add("Pooling", **{"kind": "average", "global": True})
    return network.finish(network.targets["random_classes"])


def residual(network: Network, widths: list[int], blocks: int) -> Network:
    network.convolve(widths[0], 3)
    for stage, width in enumerate(widths):
        for block in range(blocks):
            before, stride = network.last, 2 if stage > 0 and block == 0 else 1
            network.convolve(width, 3, stride=stride)
            main = network.convolve(width, 3, relu=False)
            network.add_shortcut(
                main, before if stride == 1 else network.convolve(width, 1, before, stride=2, relu=False)
            )
    return classified(network)


def bottlenecks(network: Network) -> Network:
    network.convolve(72, 7, stride=2)
    for _ in range(2):
        before = network.last
        network.convolve(40, 1)
        network.convolve(40, 3)
        network.add_shortcut(network.convolve(72, 1, relu=False), before)
    network.convolve(168, 3, stride=2)
    network.convolve(168, 3)
    return classified(network)


def separable(network: Network, channels: int, layers: list[tuple[int, int, int]]) -> Network:
    """Each layer has its filters, its stride and its size."""
    network.convolve(channels, 3)
    for filters, stride, size in layers:
        network.convolve(channels, size, stride=stride, groups=channels)
        network.convolve(channels := filters, 1)
    return classified(network)


def pooled(network: Network) -> Network:
    for index, filters in enumerate((24, 24, 56, 56, 100)):
        network.add("Convolution", filters=filters, size=3, padding=1, activation="relu")
        if index % 2 == 1:
            network.add("Pooling", size=2)
    network.add("Dense", units=150, activation="relu")
    return network.finish(network.targets["random_classes"])


def transformer(network: Network, layers: int, heads: int, width: int, causal: bool = True) -> Network:
    stream = network.add("Dense", units=width)
    for _ in range(layers):
        network.add("LayerNorm")
        stream = network.add("Join", stream, network.add("Attention", heads=heads, causal=causal), operation="add")
        network.add("LayerNorm")
        network.add("Dense", units=4 * width, activation="gelu")
        stream = network.add("Join", stream, network.add("Dense", units=width), operation="add")
    network.add("LayerNorm")
    return network.finish(network.targets["random_classes"])


def on_text(batch: int, steps: int, symbols: int, batches: int, precision: str = "tf32") -> Network:
    return Network(
        batch, [steps, symbols], {"random_classes": symbols, "random_targets": [steps]}, batches, precision=precision
    )


def chain(network: Network, units: int, *layers: dict[str, Any]) -> Network:
    for layer in layers:
        network.add(layer["type"], **{key: value for key, value in layer.items() if key != "type"})
    return network.finish(units)


def rectified(units: int) -> dict[str, Any]:
    return {"type": "Dense", "units": units, "activation": "relu"}


CIFAR = [3, 32, 32]
NORMALIZED = [
    layer
    for units in (256, 256, 128)
    for layer in ({"type": "Dense", "units": units}, {"type": "BatchNorm", "activation": "relu"})
]
GRU = {"type": "GRU", "cells": 256}
NETWORKS = {
    "resnet20": residual(on_images(128, CIFAR, 10), [16, 32, 64], 3),
    "resnet18": residual(on_images(256, CIFAR, 10), [64, 128, 256, 512], 2),
    "resnet18-bf16": residual(on_images(256, CIFAR, 10, "bf16"), [64, 128, 256, 512], 2),
    "gpt-small": transformer(on_text(12, 64, 65, 16), 4, 4, 128),
    "gpt": transformer(on_text(64, 256, 65, 4, "bf16"), 6, 6, 384),
    "mlp-tall": chain(Network(65536, [32], {"random_targets": [3]}), 3, *[rectified(64)] * 3),
    "tabular": chain(Network(256, [54], {"random_classes": 7}, 80), 7, *NORMALIZED),
    "online-deep": chain(Network(1, [32], {"random_targets": [4]}, 200), 4, *[rectified(256)] * 3),
    "lstm-512": chain(on_text(32, 64, 96, 8), 96, {"type": "LSTM", "cells": 512}),
    "gru-stack": chain(Network(32, [100, 9], {"random_classes": 6}), 6, GRU, GRU, {"type": "LastStep"}),
    "depthwise": separable(
        on_images(64, CIFAR, 10), 32, [(64, 1, 3), (128, 2, 3), (128, 1, 3), (256, 2, 3), (256, 1, 3)]
    ),
    # Sizes that no tile divides.
    "odd-depthwise": separable(on_images(50, [3, 45, 39], 13), 18, [(35, 1, 5), (70, 2, 3), (90, 2, 5)]),
    "odd-pooled": pooled(on_images(75, [3, 44, 52], 17)),
    "odd-residual": residual(on_images(90, [1, 37, 29], 7), [21, 43, 86], 1),
    "odd-bottleneck": bottlenecks(on_images(60, [3, 90, 70], 37, "bf16")),
    "odd-encoder": transformer(on_text(21, 150, 19, 8), 3, 5, 200, causal=False),
    "odd-lstm": chain(on_text(27, 45, 71, 8), 71, {"type": "LSTM", "cells": 421}),
}
