"""What the text of an `Equations` node means, in PyTorch."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional as F

Array = Any
Values = dict[str, Array]


def torch_functions() -> dict[str, Any]:
    def tensor(x: Any, like: Any = None) -> Array:
        return (
            x if isinstance(x, torch.Tensor) else torch.full((), float(x)) if like is None else torch.full_like(like, x)
        )

    def pair(f: Callable) -> Callable:
        return lambda a, b: f(
            tensor(a, b if isinstance(b, torch.Tensor) else None), tensor(b, a if isinstance(a, torch.Tensor) else None)
        )

    def reduction(f: Callable) -> Callable:
        return lambda x, axis=None, keepdims=False: real(f(x, axis, keepdims))

    def real(x: Any) -> Array:
        return x.to(torch.get_default_dtype()) if isinstance(x, torch.Tensor) else float(x)

    def elementwise(f: Callable) -> Callable:
        return lambda x: f(tensor(x))

    table = {name: elementwise(getattr(torch, name)) for name in ELEMENTWISE}
    table |= {name: getattr(F, name) for name in ("softplus", "silu", "gelu")}
    table |= {name: reduction(getattr(torch, name)) for name in REDUCTIONS}
    return table | {
        "real": real,
        "min": pair(torch.minimum),
        "max": pair(torch.maximum),
        "atan2": pair(torch.atan2),
        "clamp": torch.clamp,
        "where": lambda c, a, b: torch.where(c > 0.5, a, b),
        "softmax": lambda x, axis=-1: x.softmax(axis),
        "cumsum": lambda x, axis: x.cumsum(axis),
        "concat": lambda parts, axis=-1: torch.cat(parts, axis),
        "reshape": torch.reshape,
        "roll": lambda x, shift, axis: x.roll(shift, axis),
        "arange": lambda n: real(torch.arange(n)),
        "eye": lambda n: torch.eye(n),
        "take": lambda table, index: table[index.long()],
        "stop_gradient": lambda x: x.detach(),
        "normal": torch.randn_like,
        "uniform": torch.rand_like,
    }


ELEMENTWISE = [
    "abs",
    "sign",
    "sqrt",
    "exp",
    "expm1",
    "log",
    "log1p",
    "sin",
    "cos",
    "tan",
    "tanh",
    "erf",
    "sigmoid",
    "relu",
    "floor",
    "ceil",
    "round",
    "isnan",
]
REDUCTIONS = ["sum", "mean", "amax", "amin", "argmax", "argmin"]


class Signals(ast.NodeTransformer):
    """Comparisons and logic give 1 or 0, and `.T` swaps the last two axes."""

    def call(self, template: str, *parts: ast.expr) -> ast.expr:
        return ast.parse(template.format(*(f"({ast.unparse(self.visit(p))})" for p in parts)), mode="eval").body

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        return ast.Call(ast.Name("real", ast.Load()), [self.generic_visit(node)], [])

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        joint = " & " if isinstance(node.op, ast.And) else " | "
        return self.call(f"real({joint.join(['({} > 0.5)'] * len(node.values))})", *node.values)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        return self.call("real({} <= 0.5)", node.operand) if isinstance(node.op, ast.Not) else self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return self.call("{}.mT", node.value) if node.attr == "T" else self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:  # never in place
        return ast.Assign(
            [node.target],
            ast.BinOp(ast.parse(ast.unparse(node.target), mode="eval").body, node.op, self.visit(node.value)),
            lineno=0,
        )


def assigned_names(text: str) -> list[str]:
    return sorted(
        {
            n.id
            for n in ast.walk(ast.parse(text.replace("^", "**")))
            if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
        }
    )


class Equations:
    """One node's texts as functions from named values to named values."""

    def __init__(self, spec: dict, functions: dict[str, Any]) -> None:
        stop, real = functions["stop_gradient"], functions["real"]

        def spike(x: Array) -> Array:  # a step, with the derivative 1 / (1 + 10|x|)^2
            soft = x / (1 + 10 * abs(x))
            return real(x > 0) + (soft - stop(soft))

        self.spec = spec
        self.names = functions | spec.get("constants", {}) | {"pi": math.pi, "dt": spec.get("dt", 1.0), "spike": spike}
        self.names |= {
            "width": lambda x: x.shape[-1],
            "one_hot": lambda i, n: real(i[..., None] == functions["arange"](n)),
        }
        given = [name for key in ("inputs", "weights", "state") for name in spec.get(key, {})]
        self.ruled = [name for name in assigned_names(spec.get("rule", "")) if name in spec.get("weights", {})]
        self.code = self.function(spec.get("code", ""), given)
        self.rule = self.function(spec.get("rule", ""), sorted({*given, *assigned_names(spec.get("code", ""))}))
        self.slopes = self.function(
            "\n".join(f"d_{name} = {text}" for name, text in spec.get("derivatives", {}).items()), given
        )

    def function(self, text: str, given: list[str]) -> Callable[[Values], Values]:
        body = [f"{name} = values[{name!r}]" for name in given] + ast.unparse(
            Signals().visit(ast.parse(text.replace("^", "**")))
        ).splitlines()
        body.append(
            "return {" + ", ".join(f"{name!r}: {name}" for name in sorted({*given, *assigned_names(text)})) + "}"
        )
        exec("def run(values):\n" + "".join(f"    {line}\n" for line in body), self.names)
        return self.names.pop("run")

    def shape(self, entry: dict, inputs: Values) -> tuple[int, ...]:
        return tuple(int(eval(str(size), self.names, dict(inputs))) for size in entry["shape"])

    def integrate(self, values: Values) -> Values:
        moving, dt = list(self.spec.get("derivatives", {})), self.names["dt"]

        def moved(slopes: Values, by: float) -> Values:
            return values | {name: values[name] + by * slopes["d_" + name] for name in moving}

        k1 = self.slopes(values)
        if self.spec.get("method", "euler") == "euler":
            return moved(k1, dt)
        k2 = self.slopes(moved(k1, dt / 2))
        k3 = self.slopes(moved(k2, dt / 2))
        k4 = self.slopes(moved(k3, dt))
        return moved(
            {key: k1[key] + 2 * k2[key] + 2 * k3[key] + k4[key] for key in ("d_" + name for name in moving)}, dt / 6
        )

    def advance(self, values: Values) -> Values:
        """One time step: the derivatives, and then the code."""
        return self.code(self.integrate(values) if "derivatives" in self.spec else values)
