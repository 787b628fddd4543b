"""The twins of workloads/ppo.yaml and ppo-wide.yaml in JAX: worlds, acting and learning in one program.

As in PureJaxRL, a world starts its next episode in the step that ends one, and a time limit counts as a true end.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from cartpole_peer import move

Array = Any
Tree = dict[str, Any]
SIZES = {"ppo": (4, 128, 2.5e-4), "ppo-wide": (4096, 32, 2e-3)}  # copies, steps of a rollout, rate
EPOCHS, MINIBATCHES = 4, 4
DISCOUNT, LAMBDA, CLIP = 0.99, 0.95, 0.2


def forward(layers: list[tuple[Array, Array]], x: Array) -> Array:
    for weights, bias in layers[:-1]:
        x = jnp.tanh(x @ weights + bias)
    return x @ layers[-1][0] + layers[-1][1]


def taken(logarithms: Array, action: Array) -> Array:
    return jnp.where(action, logarithms[:, 1], logarithms[:, 0])


def play(net: Tree, world: Tree, key: Array, steps: int) -> tuple[Tree, Tree]:
    def step(world: Tree, noise: tuple[Array, Array]) -> tuple[Tree, Tree]:
        seen = world["state"]
        logarithms = jax.nn.log_softmax(forward(net["actor"], seen))
        action = jnp.argmax(logarithms + noise[0], -1)
        moved, fell = move(seen, action)
        done = fell | (world["age"] >= 499)
        row = {"seen": seen, "action": action, "log_probability": taken(logarithms, action), "done": done}
        world = {"state": jnp.where(done[:, None], noise[1], moved), "age": jnp.where(done, 0, world["age"] + 1)}
        return world, row | {"value": forward(net["critic"], seen)[:, 0]}

    of_actions, of_starts = jax.random.split(key)
    shape = steps, len(world["age"])
    starts = 0.1 * jax.random.uniform(of_starts, (*shape, 4)) - 0.05
    played: tuple[Tree, Tree] = jax.lax.scan(
        step, world, (jax.random.gumbel(of_actions, (*shape, 2)), starts), unroll=8
    )
    return played


def advantages(rollout: Tree, last_value: Array) -> Array:
    def step(later: tuple[Array, Array], row: Tree) -> tuple[tuple[Array, Array], Array]:
        advantage = 1 + jnp.where(row["done"], 0, DISCOUNT * (later[0] + LAMBDA * later[1])) - row["value"]
        return (row["value"], advantage), advantage

    return jax.lax.scan(step, (last_value, jnp.zeros_like(last_value)), rollout, reverse=True, unroll=16)[1]


def loss(net: Tree, batch: Tree) -> Array:
    logarithms = jax.nn.log_softmax(forward(net["actor"], batch["seen"]))
    ratio = jnp.exp(taken(logarithms, batch["action"]) - batch["log_probability"])
    advantage = batch["advantage"]
    standard = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = jnp.minimum(ratio * standard, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * standard)
    change = forward(net["critic"], batch["seen"])[:, 0] - batch["value"]
    error = jnp.maximum((change - advantage) ** 2, (jnp.clip(change, -CLIP, CLIP) - advantage) ** 2) / 2
    entropy = -(jnp.exp(logarithms) * logarithms).sum(-1)
    return (0.5 * error - gain - 0.01 * entropy).mean()


def update(learner: Tree, batch: Tree, rate: float) -> Tree:
    gradient, count = jax.grad(loss)(learner["net"], batch), learner["count"] + 1
    scale = jnp.minimum(1, 0.5 / jnp.sqrt(sum((part**2).sum() for part in jax.tree.leaves(gradient))))
    first = jax.tree.map(lambda a, g: 0.9 * a + 0.1 * scale * g, learner["first"], gradient)
    second = jax.tree.map(lambda a, g: 0.999 * a + 0.001 * (scale * g) ** 2, learner["second"], gradient)
    size = rate * (1 - 0.999**count) ** 0.5 / (1 - 0.9**count)
    net = jax.tree.map(lambda w, a, b: w - size * a / (b**0.5 + 1e-5), learner["net"], first, second)
    return {"net": net, "first": first, "second": second, "count": count}


def runner(name: str, device: str) -> tuple[Callable[[], None], int]:
    copies, steps, rate = SIZES[name]
    rollouts = 1 if device == "cpu" and copies > 1000 else 20  # where one takes a second, it is enough
    rng = np.random.default_rng(0)

    def layers(outputs: int, last_gain: float) -> list[tuple[Array, Array]]:
        sizes = (4, 64, 2**0.5), (64, 64, 2**0.5), (64, outputs, last_gain)
        return [
            (gain / max(m, n) ** 0.5 * rng.standard_normal((m, n), np.float32), np.zeros(n, np.float32))
            for m, n, gain in sizes
        ]

    def iterate(state: Tree, _: None) -> tuple[Tree, None]:
        key, of_play, of_order = jax.random.split(state["key"], 3)
        net = state["learner"]["net"]
        world, rollout = play(net, state["world"], of_play, steps)
        rollout["advantage"] = advantages(rollout, forward(net["critic"], world["state"])[:, 0])
        orders = jax.vmap(lambda k: jax.random.permutation(k, steps * copies))(jax.random.split(of_order, EPOCHS))
        rows = orders.reshape(EPOCHS * MINIBATCHES, -1)
        batches = jax.tree.map(lambda part: part.reshape(-1, *part.shape[2:])[rows], rollout)
        learner = jax.lax.scan(lambda s, batch: (update(s, batch, rate), None), state["learner"], batches, unroll=4)[0]
        return {"key": key, "world": world, "learner": learner}, None

    net = {"actor": layers(2, 0.01), "critic": layers(1, 1)}
    zeros = jax.tree.map(np.zeros_like, net)
    start: Tree = {"learner": {"net": net, "first": zeros, "second": zeros, "count": np.float32(0)}}
    start["world"] = {"state": np.zeros((copies, 4), np.float32), "age": np.zeros(copies, np.int32)}
    state = jax.device_put([start | {"key": jax.random.key(0)}], jax.devices(device)[0])
    many = jax.jit(lambda s: jax.lax.scan(iterate, s, None, rollouts)[0])

    def run() -> None:
        state[0] = jax.block_until_ready(many(state[0]))

    return run, rollouts * steps
