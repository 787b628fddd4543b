from __future__ import annotations

import operator
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._project import Project
from ._shutdown import guarded, must_leave
from ._values import Array, PathLike, floats_of, pass_on, yaml_of

# As Spike in ganglion.hpp.
_SPIKE = np.dtype([("step", np.int64), ("neuron", np.int32), ("row", np.int32)])


def _addresses_in(one_or_several: Sequence[str]) -> list[str]:
    return [one_or_several] if isinstance(one_or_several, str) else list(one_or_several)


@contextmanager
def _deferred_interrupt(is_needed: bool) -> Iterator[list[int]]:
    """Keeps Ctrl-C from striking in a node's function, in the middle of a step. A second one does."""
    caught: list[int] = []
    usual = signal.getsignal(signal.SIGINT) if is_needed else None
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield caught
        return

    @guarded
    def note(number: int, frame: FrameType | None) -> None:
        caught.append(number)
        if len(caught) > 1:
            usual(number, frame)

    signal.signal(signal.SIGINT, note)
    try:
        yield caught
    finally:
        signal.signal(signal.SIGINT, usual)
    if caught:
        usual(signal.SIGINT, None)


class Simulation:
    """A project on a device. `simulation[address]` reads a copy of a block, and assigning to it writes one."""

    @guarded
    def __init__(self, project: Project | PathLike, *, device: str = "auto", executor: str = "auto") -> None:
        if not isinstance(project, Project):
            project = Project.open(project)
        self._core = _core.Simulation(project._core, device, executor)
        self._calls_python = project._calls_python
        self._restarts = list(project._restarts.values())
        self._restart_worlds()
        self._shapes = self.blocks
        self._warnings_told = 0
        self._tell_warnings()

    def _restart_worlds(self) -> None:
        for restart in self._restarts:
            restart()

    def _tell_warnings(self) -> None:
        warnings = self._core.warnings()
        pass_on(warnings[self._warnings_told :])
        self._warnings_told = len(warnings)

    @property
    @guarded
    def steps_done(self) -> int:
        return self._core.steps_done()

    @property
    @guarded
    def device(self) -> str:
        return self._core.device()

    @property
    @guarded
    def executor(self) -> str:
        return self._core.executor()

    @property
    @guarded
    def blocks(self) -> dict[str, tuple[int, ...]]:
        """The shape of each block that can be read."""
        return {address: tuple(shape) for address, shape in self._core.blocks().items()}

    @guarded
    def step(self, count: int = 1, *, track: Sequence[str] = (), spikes: Sequence[str] = ()) -> dict[str, NDArray[Any]]:
        """Runs without the GIL. Ctrl-C raises KeyboardInterrupt between two steps.

        Returns each block in `track` with a row for each step, and for each block in `spikes` an array of its spikes,
        with the fields `step`, `neuron` and `row`.
        """
        tracked, spiking = _addresses_in(track), _addresses_in(spikes)
        if both := set(tracked) & set(spiking):
            raise _core.InputError(f"'{min(both)}' is in both track and spikes; name it in one of them")
        with _deferred_interrupt(self._calls_python) as caught:
            # Calling into Python is also what lets its signal handlers run.
            rows, events = self._core.record(
                operator.index(count), spiking, tracked, lambda: not (caught or must_leave())
            )
            arrays: list[NDArray[Any]] = [*rows, *(each.view(_SPIKE) for each in events)]
            return dict(zip(tracked + spiking, arrays, strict=True))

    @guarded
    def run(self, *, track: Sequence[str] = (), spikes: Sequence[str] = ()) -> dict[str, NDArray[Any]]:
        """Steps on to the project's `steps`."""
        return self.step(self._core.steps_left(), track=track, spikes=spikes)

    @guarded
    def __getitem__(self, address: str) -> Array:
        return self._core.read(address)

    @guarded
    def __setitem__(self, address: str, values: Any) -> None:
        shape = self._shapes.get(address) or self[address].shape
        self._core.write(address, floats_of(values, shape, address))

    @guarded
    def __contains__(self, address: str) -> bool:
        return address in self.blocks

    def __iter__(self) -> Iterator[str]:
        return iter(self.blocks)

    @guarded
    def observe(self, address: str) -> None:
        """Keeps a working block, such as a gradient, from the next step on, so that it can be read."""
        self._core.observe(address)

    @guarded
    def set(self, address: str, value: Any) -> None:
        """Changes a network's rate or a slider's value during the run."""
        self._core.set(address, yaml_of(value))

    @guarded
    def evaluate(self) -> dict[str, float]:
        """One pass over the test data with learning off."""
        scores = self._core.evaluate()
        self._tell_warnings()
        return scores

    @guarded
    def save(self, path: PathLike) -> None:
        self._core.save(path)
        self._tell_warnings()

    @guarded
    def load(self, path: PathLike) -> None:
        """Takes the weights of a checkpoint, or of any safetensors file."""
        self._core.load(path)
        self._tell_warnings()

    @guarded
    def resume(self, path: PathLike) -> None:
        """Goes on exactly where the checkpoint's run stopped."""
        self._core.resume(path)
        self._restart_worlds()
        self._tell_warnings()

    @guarded
    def export_onnx(self, path: PathLike, outputs: Sequence[str] = ()) -> None:
        pass_on(self._core.export_onnx(path, _addresses_in(outputs)))

    @guarded
    def export_nir(
        self, path: PathLike, outputs: Sequence[str] = (), *, inputs: Sequence[str] = (), dt: float | None = None
    ) -> None:
        """The model starts at the blocks `inputs`, or else at the data. A step stands for `dt` seconds."""
        pass_on(self._core.export_nir(path, _addresses_in(outputs), _addresses_in(inputs), dt))
