"""Gymnasium's environments as worlds. It needs only their methods and spaces, so Gymnasium is no dependency."""

from __future__ import annotations

from abc import ABC, abstractmethod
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


def _stacked(space: Any, actions: list[Any]) -> Any:
    if (parts := _parts(space)) is None:
        return np.array(actions, dtype=space.dtype)
    stacks = {key: _stacked(part, [action[key] for action in actions]) for key, part in parts}
    return stacks if isinstance(space.spaces, Mapping) else tuple(stacks.values())


def _flat_rows(space: Any, values: Any) -> Array:
    if (parts := _parts(space)) is not None:
        return np.concatenate([_flat_rows(part, values[key]) for key, part in parts], axis=1)
    return np.asarray(values, dtype=np.float32).reshape(len(values), -1)


class _World(ABC):
    """A node's function. A copy whose episode is over starts a new one in the next step."""

    def __init__(self, type: str, copies: int, observations: Any, actions: Any, seed: int | None) -> None:
        self.type, self.observations, self.actions, self.seed = type, observations, actions, seed
        self.action_shape = copies, int(np.prod(_shape_of(actions)))
        self.observation_shape = copies, *_shape_of(observations)
        self.fixed = _policy_blocks(actions, copies)
        self.restart()

    def restart(self) -> None:
        self.is_new = True
        self.is_over = np.ones(self.action_shape[0], dtype=bool)

    @abstractmethod
    def move(self, action: Array) -> tuple[Any, Any, Any, Any]:
        """The flat observations, the rewards, and which episodes ended by themselves or were cut off."""

    def __call__(self, action: Array) -> tuple[Any, ...]:
        if (len(action), action[0].size) != self.action_shape:
            raise InputError(
                f"{self.type} needs actions of the shape {list(self.action_shape)}, not {list(action.shape)}"
            )
        action = action.reshape(self.action_shape)
        observation, reward, terminal, cut_off = self.move(action)
        starts, self.is_over, self.is_new = self.is_over, np.logical_or(terminal, cut_off), False
        observation = np.reshape(observation, self.observation_shape)
        return observation, reward, self.is_over, terminal, starts, action, *self.fixed.values()


class _Copies(_World):
    def __init__(self, type: str, copies: list[Any], seed: int | None) -> None:
        if len({id(copy) for copy in copies}) < max(1, len(copies)) or hasattr(copies[0], "num_envs"):
            raise InputError(
                f"{type} needs one environment, or a list in which each was made by its own gymnasium.make"
            )
        super().__init__(type, len(copies), copies[0].observation_space, copies[0].action_space, seed)
        self.copies = copies

    def move_one(self, index: int, action: Array) -> tuple[Array, float, bool, bool]:
        if self.is_over[index]:
            seed = self.seed + index if self.is_new and self.seed is not None else None
            return _flat(self.observations, self.copies[index].reset(seed=seed)[0]), 0, False, False
        observation, reward, terminal, cut_off, _ = self.copies[index].step(_action(self.actions, action))
        return _flat(self.observations, observation), reward, terminal, cut_off

    def move(self, action: Array) -> tuple[Any, Any, Any, Any]:
        observation, reward, terminal, cut_off = zip(*map(self.move_one, range(len(action)), action), strict=True)
        return observation, reward, terminal, cut_off


class _Vector(_World):
    def __init__(self, type: str, vector: Any, seed: int | None) -> None:
        mode = vector.metadata.get("autoreset_mode")
        if getattr(mode, "value", mode) not in (None, "NextStep"):
            raise InputError(f"{type} needs a vector environment with the autoreset mode NEXT_STEP, not {mode}")
        super().__init__(type, vector.num_envs, vector.single_observation_space, vector.single_action_space, seed)
        self.vector = vector

    def move(self, action: Array) -> tuple[Any, Any, Any, Any]:
        if self.is_new:
            none = np.zeros(len(action), dtype=bool)
            return _flat_rows(self.observations, self.vector.reset(seed=self.seed)[0]), none, none, none
        actions = _stacked(self.actions, [_action(self.actions, row) for row in action])
        observation, reward, terminal, cut_off, _ = self.vector.step(actions)
        return _flat_rows(self.observations, observation), reward, terminal, cut_off


def define_gymnasium(project: Project, type: str, environments: Any, *, seed: int | None = None) -> None:
    """Makes an environment, a list of copies of one, or a vector environment a node type like Ganglion's worlds."""
    world: _World
    if hasattr(environments, "num_envs"):
        world = _Vector(type, environments, seed)
    else:
        world = _Copies(type, list(environments) if isinstance(environments, Sequence) else [environments], seed)
    signals = dict.fromkeys(("reward", "done", "terminal", "start"), (world.action_shape[0], 1))
    outputs = {"observation": world.observation_shape, **signals, "action": world.action_shape}
    outputs |= {name: each.shape for name, each in world.fixed.items()}
    project.define(type, world, inputs=["action"], outputs=outputs)
    project._restarts[type] = world.restart
