"""The twin of workloads/cartpole.yaml in JAX: worlds, replay, acting and learning in one scan.

Its random numbers are drawn beforehand, which spares it work that Ganglion does in the step.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Array = Any
Layers = list[tuple[Array, Array]]
State = dict[str, Any]
COPIES, BATCH, CAPACITY, STEPS = 16, 128, 1_000_000, 200


def values(layers: Layers, x: Array) -> Array:
    for weights, bias in layers[:-1]:
        x = jax.nn.relu(x @ weights.T + bias)
    return x @ layers[-1][0].T + layers[-1][1]


def move(state: Array, action: Array) -> tuple[Array, Array]:
    _, speed, angle, spin = state.T
    sine, cosine = jnp.sin(angle), jnp.cos(angle)
    push = (jnp.where(action > 0.5, 10.0, -10.0) + 0.05 * spin**2 * sine) / 1.1
    turning = (9.8 * sine - cosine * push) / (0.5 * (4 / 3 - 0.1 * cosine**2 / 1.1))
    state += 0.02 * jnp.stack([speed, push - 0.05 * turning * cosine / 1.1, spin, turning], 1)
    return state, (abs(state[:, 0]) > 2.4) | (abs(state[:, 2]) > 12 * np.pi / 180)


def live(s: State, noise: Array) -> State:
    """Moves the worlds, and stores a transition for each that did not just start."""
    starts = s["age"] == 0
    moved, fell = move(s["world"], s["action"])
    world, terminal = jnp.where(starts[:, None], 0.1 * noise - 0.05, moved), fell & ~starts
    rows = jnp.concatenate([s["world"], world, jnp.stack([s["action"], jnp.ones(COPIES), terminal], 1)], 1)
    slots = jnp.where(starts, CAPACITY, (s["stored"] + jnp.cumsum(~starts) - 1) % CAPACITY)
    return s | {
        "world": world,
        "age": jnp.where(terminal | (s["age"] >= 500), 0, s["age"] + 1),
        "ring": s["ring"].at[slots].set(rows, mode="drop"),
        "stored": s["stored"] + (~starts).sum(),
    }


def learn(s: State, lots: Array) -> State:
    rows = s["ring"][(lots * jnp.minimum(s["stored"], CAPACITY)).astype(jnp.int32)]
    before, after = rows[:, :4], rows[:, 4:8]
    action, reward, terminal = rows[:, 8:].T
    judge = jax.tree.map(lambda own, leader: own + 0.01 * (leader - own), s["judge"], s["net"])
    picked, worth = values(s["net"], after), values(judge, after)
    target = reward + 0.99 * (1 - terminal) * jnp.where(picked[:, 1] > picked[:, 0], worth[:, 1], worth[:, 0])

    def loss(net: Layers) -> Array:
        both = values(net, before)
        return ((jnp.where(action > 0.5, both[:, 1], both[:, 0]) - target) ** 2).mean()

    gradient, count = jax.grad(loss)(s["net"]), s["count"] + 1
    first = jax.tree.map(lambda a, g: 0.9 * a + 0.1 * g, s["first"], gradient)
    second = jax.tree.map(lambda a, g: 0.999 * a + 0.001 * g * g, s["second"], gradient)
    rate = 1e-3 * (1 - 0.999**count) ** 0.5 / (1 - 0.9**count)
    net = jax.tree.map(lambda w, a, b: w - rate * a / (b**0.5 + 1e-8), s["net"], first, second)
    return s | {"net": net, "judge": judge, "first": first, "second": second, "count": count}


def step(s: State, noise: tuple[Array, Array]) -> tuple[State, None]:
    of_worlds, lots = noise
    s = live(s, of_worlds[:, :4])
    explores = of_worlds[:, 4] < jnp.maximum(1 - 0.95 * s["count"] / 5000, 0.05)
    both = values(s["net"], s["world"])
    action = jnp.where(explores, of_worlds[:, 5] < 0.5, both[:, 1] > both[:, 0]).astype(jnp.float32)
    return learn(s, lots) | {"action": action}, None


def runner(device: str) -> tuple[Callable[[], None], int]:
    rng = np.random.default_rng(0)

    def layers(scale: float) -> Layers:
        shapes = (64, 4), (64, 64), (2, 64)
        return [(scale / n**0.5 * rng.standard_normal((m, n), np.float32), np.zeros(m, np.float32)) for m, n in shapes]

    start: State = {"net": layers(1), "judge": layers(1), "first": layers(0), "second": layers(0)}
    start |= {"world": np.zeros((COPIES, 4), np.float32), "action": np.zeros(COPIES, np.float32)}
    start |= {"age": np.zeros(COPIES, np.int32), "ring": np.zeros((CAPACITY, 11), np.float32)}
    start |= {"stored": np.int32(0), "count": np.float32(0)}
    drawn = rng.random((STEPS, COPIES, 6), np.float32), rng.random((STEPS, BATCH), np.float32)
    state, noise = jax.device_put(([start], drawn), jax.devices(device)[0])
    many = jax.jit(lambda s, xs: jax.lax.scan(step, s, xs, unroll=10)[0], donate_argnums=0)

    def run() -> None:
        state[0] = jax.block_until_ready(many(state[0], noise))

    return run, STEPS
