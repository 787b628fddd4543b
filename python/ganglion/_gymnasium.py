"""Gymnasium's environments as worlds. It needs only their methods and spaces, so Gymnasium is no dependency."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._core import InputError
from ._project import Project
from ._values import Array


def _parts(space: Any) -> list[tuple[Any, Any]] | None:
    spaces = getattr(space, "spaces", None)
    return None if spaces is None else list(spaces.items() if isinstance(spaces, Mapping) else enumerate(spaces))


def _shape_of(space: Any) -> tuple[int, ...]:
    if (parts := _parts(space)) is not None:
        return (sum(int(np.prod(_shape_of(part))) for _, part in parts),)
    if space.shape is None:
        raise InputError(f"a block has a fixed shape, and the space {space} has none")
    return tuple(space.shape) or (1,)


def _flat(space: Any, value: Any) -> Array:
    if (parts := _parts(space)) is not None:
        return np.concatenate([_flat(part, value[key]) for key, part in parts])
    return np.asarray(value, dtype=np.float32).ravel()


def _action(space: Any, values: Array) -> Any:
    if (parts := _parts(space)) is not None:
        ends = np.cumsum([np.prod(_shape_of(part)) for _, part in parts])
        actions = {key: _action(part, own) for (key, part), own in zip(parts, np.split(values, ends[:-1]), strict=True)}
        return actions if isinstance(space.spaces, Mapping) else tuple(actions.values())
    action = values.reshape(space.shape)
    if not np.issubdtype(space.dtype, np.floating):
        action = np.rint(action) + getattr(space, "start", 0)
        if not (np.all(np.isfinite(action)) and space.contains(action.astype(space.dtype))):
            counting = ", where choices count from 0" if hasattr(space, "start") else ""
            raise InputError(f"the action {values.tolist()} lies outside {space}{counting}")
    action = action.astype(space.dtype)
    return action if space.shape else action.item()


def _policy_blocks(space: Any, copies: int) -> dict[str, Array]:
    """What an agent fits itself to. It is empty for a space that is neither one choice nor real numbers."""
    if _parts(space) is None and np.issubdtype(space.dtype, np.floating):
        outputs, low, high = int(np.prod(_shape_of(space))), space.low, space.high
    elif space.shape == () and hasattr(space, "n"):
        outputs, low, high = int(space.n), 0, space.n - 1
    else:
        return {}
    bounds = {name: _flat(space, bound)[None] for name, bound in (("low", low), ("high", high))}
    return {"legal": np.ones((copies, outputs), np.float32), **bounds, "opponent": np.zeros((copies, 1), np.float32)}


def define_gymnasium(project: Project, type: str, environments: Any, *, seed: int | None = None) -> None:
    """Makes an environment, or a list of copies of one, a node type with the port and blocks of Ganglion's worlds."""
    copies = list(environments) if isinstance(environments, Sequence) else [environments]
    if len({id(copy) for copy in copies}) < max(1, len(copies)) or hasattr(copies[0], "num_envs"):
        raise InputError(f"{type} needs one environment, or a list in which each was made by its own gymnasium.make")
    observations, actions = copies[0].observation_space, copies[0].action_space
    wanted = len(copies), int(np.prod(_shape_of(actions)))
    fixed = _policy_blocks(actions, len(copies))
    seeds: list[int | None] = []
    is_over: list[bool] = []

    def restart() -> None:
        seeds[:] = [None if seed is None else seed + index for index in range(len(copies))]
        is_over[:] = [True] * len(copies)

    def move(index: int, action: Array) -> tuple[Array, float, bool, bool, bool]:
        starts, reward, terminal, cut_off = is_over[index], 0.0, False, False
        if starts:
            observation, _ = copies[index].reset(seed=seeds[index])
            seeds[index] = None
        else:
            observation, reward, terminal, cut_off, _ = copies[index].step(_action(actions, action))
        is_over[index] = bool(terminal or cut_off)
        return (
            _flat(observations, observation).reshape(_shape_of(observations)),
            reward,
            is_over[index],
            terminal,
            starts,
        )

    def step(action: Array) -> tuple[Any, ...]:
        if (len(action), action[0].size) != wanted:
            raise InputError(f"{type} needs actions of the shape {list(wanted)}, not {list(action.shape)}")
        moved = zip(*(move(index, row.ravel()) for index, row in enumerate(action)), strict=True)
        return (*moved, action.reshape(wanted), *fixed.values())

    signals = dict.fromkeys(("reward", "done", "terminal", "start"), (len(copies), 1))
    outputs = {"observation": (len(copies), *_shape_of(observations)), **signals, "action": wanted}
    project.define(type, step, inputs=["action"], outputs=outputs | {name: each.shape for name, each in fixed.items()})
    project._restarts[type] = restart
