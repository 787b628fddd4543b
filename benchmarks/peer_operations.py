"""The array operations from which the peers' models are made, in PyTorch and in JAX."""

from __future__ import annotations

from typing import Any

import numpy as np
from peer_workload import Array, Function, Params


class Torch:
    """The few array operations that the models need, in PyTorch."""

    def __init__(self, compile_cells: bool) -> None:
        import torch

        self.t, self.f = torch, torch.nn.functional
        self.sigmoid, self.tanh, self.relu, self.exp = torch.sigmoid, torch.tanh, torch.relu, torch.exp
        self.concat, self.zeros_like, self.leaky = torch.cat, torch.zeros_like, lambda x: self.f.leaky_relu(x, 0.1)
        self.maximum, self.expm1, self.stop_gradient = torch.maximum, torch.expm1, torch.detach
        self.softmax = lambda x: torch.softmax(x, -1)
        self.gelu, self.max_pool = self.f.gelu, self.f.max_pool2d
        self.layers: dict[str, Any] = {}  # the recurrent ones, by cuDNN or oneDNN
        self.cell: Function = (lambda f: torch.compile(f, dynamic=False)) if compile_cells else (lambda f: f)

        class Spike(torch.autograd.Function):  # type: ignore[misc]
            @staticmethod
            def forward(context: Any, x: Array) -> Array:
                context.save_for_backward(x)
                return (x > 0).to(x.dtype)

            @staticmethod
            def backward(context: Any, delta: Array) -> Array:
                return delta / (1 + 10 * context.saved_tensors[0].abs()) ** 2

        self.spike = lambda x: Spike.apply(x)

    def dense(self, p: Params, name: str, x: Array) -> Array:
        return self.f.linear(x, p[name + ".w"], p[name + ".b"])

    def conv_pool(self, p: Params, name: str, x: Array) -> Array:
        return self.f.max_pool2d(self.relu(self.f.conv2d(x, p[name + ".w"], p[name + ".b"])), 2)

    def convolve(self, x: Array, weights: Array, bias: Array, stride: int, padding: int, groups: int) -> Array:
        return self.f.conv2d(x, weights, bias, stride, padding, groups=groups)

    def batch_norm(self, x: Array, scale: Array, bias: Array) -> Array:
        return self.f.batch_norm(x, None, None, scale, bias, training=True)

    def layer_norm(self, x: Array, scale: Array, bias: Array) -> Array:
        return self.f.layer_norm(x, scale.shape, scale, bias)

    def attend(self, queries: Array, keys: Array, values: Array, causal: bool) -> Array:
        by_head = (each.transpose(1, 2) for each in (queries, keys, values))
        return self.f.scaled_dot_product_attention(*by_head, is_causal=causal).transpose(1, 2)

    def recur(self, _: Params, name: str, kind: str, x: Array, cells: int) -> Array:
        if name not in self.layers:
            self.layers[name] = getattr(self.t.nn, kind)(x.shape[-1], cells, batch_first=True, device=x.device)
        return self.layers[name](x)[0]

    def cross_entropy(self, logits: Array, labels: Array) -> Array:
        return self.f.cross_entropy(logits.reshape(-1, logits.shape[-1]), labels.reshape(-1))

    def bernoulli(self, logits: Array, target: Array) -> Array:
        return self.f.binary_cross_entropy_with_logits(logits, target, reduction="sum")

    def scan(self, cell: Function, p: Params, state: Array, xs: Array) -> Array:
        step, outputs = self.cell(cell), []
        for x in zip(*xs, strict=True) if isinstance(xs, tuple) else xs:
            state, y = step(self, p, state, x)
            outputs.append(y)
        return self.t.stack(outputs)

    def fold(self, cell: Function, p: Params, state: Array, xs: Array) -> Array:
        step = self.cell(cell)
        for x in xs:
            state = step(self, p, state, x)
        return state


class Jax:
    """The same operations in JAX."""

    def __init__(self) -> None:
        import jax

        self.j, n = jax, jax.numpy
        self.sigmoid, self.tanh, self.relu, self.exp = jax.nn.sigmoid, n.tanh, jax.nn.relu, n.exp
        self.concat, self.zeros_like, self.leaky = n.concatenate, n.zeros_like, lambda x: jax.nn.leaky_relu(x, 0.1)
        self.maximum, self.expm1, self.stop_gradient = n.maximum, n.expm1, jax.lax.stop_gradient
        self.softmax = jax.nn.softmax
        self.gelu = lambda x: jax.nn.gelu(x, approximate=False)
        self.spike = jax.custom_jvp(lambda x: (x > 0).astype(x.dtype))
        self.spike.defjvps(lambda delta, _, x: delta / (1 + 10 * abs(x)) ** 2)

    def dense(self, p: Params, name: str, x: Array) -> Array:
        return x @ p[name + ".w"].T + p[name + ".b"]

    def conv_pool(self, p: Params, name: str, x: Array) -> Array:
        y = self.relu(self.j.lax.conv(x, p[name + ".w"], (1, 1), "VALID") + p[name + ".b"][:, None, None])
        return self.j.lax.reduce_window(y, -np.inf, self.j.lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")

    def convolve(self, x: Array, weights: Array, bias: Array, stride: int, padding: int, groups: int) -> Array:
        edges = [(padding, padding)] * 2
        maps = self.j.lax.conv_general_dilated(x, weights, (stride, stride), edges, feature_group_count=groups)
        return maps if bias is None else maps + bias[:, None, None]

    def max_pool(self, x: Array, size: int) -> Array:
        return self.j.lax.reduce_window(x, -np.inf, self.j.lax.max, (1, 1, size, size), (1, 1, size, size), "VALID")

    def batch_norm(self, x: Array, scale: Array, bias: Array) -> Array:
        pixels = tuple(range(2, x.ndim))
        by_channel = (-1, *(1 for _ in pixels))
        return self.j.nn.standardize(x, (0, *pixels)) * scale.reshape(by_channel) + bias.reshape(by_channel)

    def layer_norm(self, x: Array, scale: Array, bias: Array) -> Array:
        return self.j.nn.standardize(x) * scale + bias

    def attend(self, queries: Array, keys: Array, values: Array, causal: bool) -> Array:
        return self.j.nn.dot_product_attention(queries, keys, values, is_causal=causal)

    def recur(self, p: Params, name: str, kind: str, x: Array, cells: int) -> Array:
        split = self.j.numpy.split

        def lstm(_: Any, p: Params, state: Array, drive: Array) -> tuple[Array, Array]:
            i, f, g, o = split(drive + self.dense(p, name, state[0]), 4, -1)
            c = self.sigmoid(f) * state[1] + self.sigmoid(i) * self.tanh(g)
            h = self.sigmoid(o) * self.tanh(c)
            return (h, c), h

        def gru(_: Any, p: Params, state: Array, drive: Array) -> tuple[Array, Array]:
            (xr, xz, xn), (hr, hz, hn) = split(drive, 3, -1), split(self.dense(p, name, state[0]), 3, -1)
            z = self.sigmoid(xz + hz)
            h = (1 - z) * self.tanh(xn + self.sigmoid(xr + hr) * hn) + z * state[0]
            return (h,), h

        zeros = self.j.numpy.zeros((len(x), cells))
        cell, state = (lstm, (zeros, zeros)) if kind == "LSTM" else (gru, (zeros,))
        return self.scan(cell, p, state, self.dense(p, name + "_in", x).swapaxes(0, 1)).swapaxes(0, 1)

    def cross_entropy(self, logits: Array, labels: Array) -> Array:
        return -(self.j.nn.log_softmax(logits) * self.j.nn.one_hot(labels, logits.shape[-1])).sum(-1).mean()

    def bernoulli(self, logits: Array, target: Array) -> Array:
        return (self.j.nn.softplus(logits) - logits * target).sum()

    def scan(self, cell: Function, p: Params, state: Array, xs: Array) -> Array:
        return self.j.lax.scan(lambda s, x: cell(self, p, s, x), state, xs, unroll=8)[1]

    def fold(self, cell: Function, p: Params, state: Array, xs: Array) -> Array:
        return self.j.lax.scan(lambda s, x: (cell(self, p, s, x), None), state, xs, unroll=8)[0]
