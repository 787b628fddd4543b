"""How a workload is described to the peers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Array = Any
Params = dict[str, Array]
Function = Callable[..., Any]
Parts = tuple[Any, ...]


@dataclass
class Workload:
    model: Function
    shapes: dict[str, tuple[int, ...]]
    x: tuple[int, ...]
    y: tuple[int, ...]
    classes: int = 0  # 0: the second input is real-valued
    optimizer: str = "sgd"  # "own": the model is the whole step, and returns the arrays that it changes
    chunk: int = 50  # steps in one CUDA graph; a JAX scan runs four times as many
    replicas: int = 0
    starts: dict[str, Function] = field(default_factory=dict)  # each takes a random generator and the shape
    is_twin: bool = False  # of an ordinary network; PyTorch then has its images' channels last, which is faster
    in_bf16: bool = False


def layers(**shapes: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """Weight and bias shapes of layers given as name=(outputs, inputs, ...)."""
    return {f"{n}.{part}": s if part == "w" else s[:1] for n, s in shapes.items() for part in "wb"}
