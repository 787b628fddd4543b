"""The peers' models for the workloads that are written as equations. `m` is one of the libraries in peers.py.

As a practised user would, each computes before its time loop whatever does not depend on the state.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from peer_workload import Array, Function, Params, Parts, Workload, layers


def slstm_cell(m: Any, p: Params, state: Parts, x: Array) -> tuple[Parts, Array]:
    h, c, scale, total = state
    n, z = h.shape[-1], x + h @ p["recurrent"]
    log_write, log_keep, new, out = (z[:, k * n : (k + 1) * n] for k in range(4))
    log_keep = log_keep + scale
    scale = m.maximum(log_keep, log_write)
    write, keep = m.exp(log_write - scale), m.exp(log_keep - scale)
    c, total = keep * c + write * m.tanh(new), keep * total + write
    h = m.sigmoid(out) * c / total
    return (h, c, scale, total), h


def slstm(m: Any, p: Params, x: Array, y: Array) -> Array:
    z = m.dense(p, "a", x)
    h, c, scale, total = (m.zeros_like(z[0, :, : z.shape[-1] // 4]) for _ in range(4))
    return m.cross_entropy(m.dense(p, "b", m.scan(slstm_cell, p, (h, c, scale, total + 1), z)), y)


def snn_cell(m: Any, p: Params, state: Parts, x: Array) -> Parts:
    v, s, fatigue, trace = state
    fatigue = 0.98 * fatigue + s
    v = p["leak"] * v * (1 - m.stop_gradient(s)) + x + s @ p["recurrent"]
    s = m.spike(v - 1 - 0.2 * fatigue)
    return v, s, fatigue, 0.95 * trace + 0.05 * s


def snn(m: Any, p: Params, x: Array, y: Array) -> Array:
    z = x @ p["input"]
    start = tuple(m.zeros_like(z[0]) for _ in range(4))
    *_, trace = m.fold(snn_cell, p | {"leak": m.sigmoid(p["leak"])}, start, z)
    return m.cross_entropy(m.dense(p, "b", trace), y)


def delta_rule(_m: Any, _p: Params, memory: Array, x: Parts) -> tuple[Array, Array]:
    key, value, query, rate = x
    change = rate * (value - (memory * key[:, None, :]).sum(-1))
    memory = memory + change[:, :, None] * key[:, None, :]
    return memory, (memory * query[:, None, :]).sum(-1)


def fast_weights(m: Any, p: Params, x: Array, y: Array) -> Array:
    key, value, query = m.softmax(x @ p["key"]), x @ p["value"], m.softmax(x @ p["query"])
    empty = m.zeros_like(value[0, :, :, None] * key[0, :, None, :])
    read = m.scan(delta_rule, p, empty, (key, value, query, m.sigmoid(x @ p["rate"])))
    return m.cross_entropy(m.dense(p, "b", read), y)


def force_step(m: Any, p: Params, x: Array, target: Array) -> Params:
    u = p["u"] + 0.1 * (p["J"] @ p["r"] + (x + p["y"]) * p["feedback"] - p["u"])
    r = m.tanh(u)
    y = (r * p["w"]).sum()
    k = p["P"] @ r
    gain = k / (1 + (r * k).sum())
    return {"u": u, "r": r, "y": y, "P": p["P"] - gain[:, None] * k, "w": p["w"] - gain * (y - target)}


def som_step(m: Any, p: Params, x: Array, _: Array) -> Params:
    side, towards = 32, x - p["W"]
    winner = (towards**2).sum(-1).argmin()
    apart = (p["column"] - winner % side) ** 2 + (p["row"] - winner // side) ** 2
    return {"W": p["W"] + 0.1 * m.exp(-apart / 18)[:, None] * towards}


def squid_rates(lib: Any, current: Array, state: Parts) -> Parts:
    v, m, h, n = state

    def opening(above: Array) -> Array:
        return (abs(above) + 1e-6) / (abs(lib.expm1(-above / 10)) + 1e-7)

    return (
        current - 120 * m**3 * h * (v - 50) - 36 * n**4 * (v + 77) - 0.3 * (v + 54.4),
        0.1 * opening(v + 40) * (1 - m) - 4 * lib.exp(-(v + 65) / 18) * m,
        0.07 * lib.exp(-(v + 65) / 20) * (1 - h) - lib.sigmoid((v + 35) / 10) * h,
        0.01 * opening(v + 55) * (1 - n) - 0.125 * lib.exp(-(v + 65) / 80) * n,
    )


def hodgkin_huxley_step(m: Any, p: Params, x: Array, _: Array) -> Params:
    dt, current, state = 0.025, p["drive"] + x, tuple(p[name] for name in "vmhn")
    slopes = [squid_rates(m, current, state)]
    for ahead in (dt / 2, dt / 2, dt):
        slopes.append(squid_rates(m, current, tuple(s + ahead * k for s, k in zip(state, slopes[-1], strict=True))))
    return {name: p[name] + dt / 6 * (a + 2 * b + 2 * c + d) for name, a, b, c, d in zip("vmhn", *slopes, strict=True)}


def normal(deviation: float) -> Function:
    return lambda rng, shape: rng.normal(0, deviation, shape)


def uniform(high: float) -> Function:
    return lambda rng, shape: rng.uniform(0, high, shape)


def given(value: Array) -> Function:
    return lambda _, shape: np.broadcast_to(value, shape)


SLSTM = layers(a=(512, 96), b=(96, 128)) | {"recurrent": (128, 512)}
SNN = layers(b=(20, 256)) | {"input": (700, 256), "recurrent": (256, 256), "leak": (256,)}
SNN_STARTS = {"input": normal(0.05), "recurrent": normal(0.05), "leak": given(2)}
FAST = layers(b=(48, 32)) | {"key": (48, 32), "value": (48, 32), "query": (48, 32), "rate": (48, 1)}
FORCE = {"J": (1000, 1000), "P": (1000, 1000), "y": ()} | dict.fromkeys(("feedback", "w", "u", "r"), (1000,))
FORCE_STARTS = {"J": normal(0.045), "feedback": normal(0.5), "P": given(np.eye(1000))}
FORCE_STARTS |= dict.fromkeys("wury", given(0))
SOM = {"W": (1024, 784), "column": (1024,), "row": (1024,)}
SOM_STARTS = {"W": uniform(1), "column": given(np.arange(1024) % 32), "row": given(np.arange(1024) // 32)}
SQUID_STARTS = {"drive": uniform(15), "v": given(-65), "m": given(0.05), "h": given(0.6), "n": given(0.32)}
SQUID: dict[str, tuple[int, ...]] = dict.fromkeys(SQUID_STARTS, (10_000,))
WORKLOADS = {
    "slstm": Workload(slstm, SLSTM, (64, 16, 96), (64, 16), 96, "adam", 2),
    "snn": Workload(snn, SNN, (100, 64, 700), (64,), 20, "adam", 2, starts=SNN_STARTS),
    "fast-weights": Workload(fast_weights, FAST, (128, 32, 48), (128, 32), 48, "adam", 2),
    "force": Workload(force_step, FORCE, (1,), (1,), optimizer="own", starts=FORCE_STARTS),
    "som": Workload(som_step, SOM, (784,), (1,), optimizer="own", starts=SOM_STARTS),
    "hodgkin-huxley": Workload(hodgkin_huxley_step, SQUID, (1,), (1,), optimizer="own", starts=SQUID_STARTS),
}
