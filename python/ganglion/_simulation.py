from __future__ import annotations

import operator
import re
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._prediction import Prediction, tables_to_carry_from, with_series_as_tables, without_only_carried
from ._progress import progress_bar
from ._project import Project
from ._rows import is_rows_key, rows_of
from ._shutdown import guarded, must_leave
from ._values import Array, PathLike, floats_of, is_on_gpu, one_or_several, pass_on, yaml_of

# As Spike in ganglion.hpp.
_SPIKE = np.dtype([("step", np.int64), ("neuron", np.int32), ("row", np.int32)])


_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600}


def _steps_and_seconds(interval: int | str | None) -> tuple[int, float]:
    if interval is None:
        return 0, 0
    if not isinstance(interval, str):
        if operator.index(interval) > 0:
            return operator.index(interval), 0
    elif (time := re.fullmatch(r"(\d*\.?\d+) *(s|min|m|h)", interval)) and float(time[1]) > 0:
        return 0, float(time[1]) * _SECONDS[time[2]]
    raise _core.InputError(f"validate_every needs a number of steps, or a time such as '30s', not {interval!r}")


def _by_dataset(rows: Any) -> Mapping[str, Any]:
    return rows if isinstance(rows, Mapping) else {"": rows}


def _row_of(validation: _core.Validation) -> dict[str, float]:
    return {"step": validation.step, **validation.scores}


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
        self._types = project._around(_core.Project())
        self._backend = {"device": device, "executor": executor}
        self._chosen: _core.Validation | None = None
        self._restart_worlds()
        self._shapes = self.blocks
        self._warnings_told = 0
        self._tell_warnings()

    def _restart_worlds(self) -> None:
        for restart in self._types._restarts.values():
            restart()

    def _tell_warnings(self) -> None:
        warnings = self._core.warnings()
        pass_on(warnings[self._warnings_told :])
        self._warnings_told = len(warnings)

    @guarded
    def __getstate__(self) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "run"))
            checkpoint = Path(folder, "run").read_bytes()
        return {
            "project": self.project,
            "backend": self._backend,
            "checkpoint": checkpoint,
            "constants": {address: self[address] for address in self._core.written_constants()},
            "has_chosen": self.validation is not None,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Simulation.__init__(self, state["project"], **state["backend"])
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "run").write_bytes(state["checkpoint"])
            self.resume(Path(folder, "run"))
        for address, values in state["constants"].items():
            self[address] = values
        # A resume puts the latest weights in place.
        if state["has_chosen"]:
            self._chosen = self._core.finish_validation()

    def _repr_svg_(self) -> str:
        return self.project._repr_svg_()

    @property
    @guarded
    def project(self) -> Project:
        """A copy of the project, with all that was set since."""
        return self._types._around(self._core.project())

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
    def step(
        self, count: int = 1, *, track: Sequence[str] = (), spikes: Sequence[str] = (), progress: bool = False
    ) -> dict[str, NDArray[Any]]:
        """Runs without the GIL. Ctrl-C raises KeyboardInterrupt between two steps.

        Returns each block in `track` with a row for each step, and for each block in `spikes` an array of its spikes,
        with the fields `step`, `neuron` and `row`.
        """
        return self._record(operator.index(count), track, spikes, progress, lambda: False)

    def _record(
        self, count: int, track: Sequence[str], spikes: Sequence[str], progress: bool, is_over: Callable[[], bool]
    ) -> dict[str, NDArray[Any]]:
        tracked, spiking = one_or_several(track), one_or_several(spikes)
        if both := set(tracked) & set(spiking):
            raise _core.InputError(f"'{min(both)}' is in both track and spikes; name it in one of them")
        with (
            _deferred_interrupt(bool(self._types._functions)) as caught,
            progress_bar(self._core, count, progress) as draw,
        ):
            # Calling into Python is also what lets its signal handlers run.
            def goes_on() -> bool:
                draw()
                return not (caught or must_leave() or is_over())

            rows, events = self._core.record(count, spiking, tracked, goes_on)
            arrays: list[NDArray[Any]] = [*rows, *(each.view(_SPIKE) for each in events)]
            return dict(zip(tracked + spiking, arrays, strict=True))

    @guarded
    def run(
        self,
        *,
        track: Sequence[str] = (),
        spikes: Sequence[str] = (),
        progress: bool = False,
        validate_every: int | str | None = None,
        best: str | None = None,
        patience: int | None = None,
    ) -> dict[str, NDArray[Any]]:
        """Steps on to the project's `steps`, and returns what `step` does.

        It measures on the validation rows every `validate_every` steps, or as often as a time such as "30s" says. It
        ends with the weights that did best in the score `best`, and stops after `patience` validations without a gain.
        """
        count = self._core.steps_left()
        if patience is not None and operator.index(patience) < 1:
            raise _core.InputError(f"patience needs a whole number of at least 1, not {patience}")
        if validate_every is not None or best or patience or self._core.is_validating():
            self._core.start_validation(*_steps_and_seconds(validate_every), best or "", operator.index(patience or 0))
            self._chosen = None
            self._tell_warnings()
        is_over = self._core.has_run_out_of_patience
        results = self._record(0 if is_over() else count, track, spikes, progress, is_over)
        self._chosen = self._core.finish_validation()
        return results

    @guarded
    def validate(self) -> dict[str, float]:
        """One pass over the validation rows with learning off."""
        return self._core.validate()

    @property
    @guarded
    def validations(self) -> list[dict[str, float]]:
        """The `step` and the scores of each validation during the runs."""
        return [_row_of(validation) for validation in self._core.validations()]

    @property
    @guarded
    def validation(self) -> dict[str, float] | None:
        """The same for the weights that `run` ended with. It is None if it did not validate, or they have changed."""
        return _row_of(self._chosen) if self._chosen is not None and self._core.is_validating() else None

    @property
    @guarded
    def stopped_early(self) -> bool:
        return self._core.has_run_out_of_patience()

    def _predict(self, inputs: Mapping[str, Any], block: str | None) -> Prediction:
        def answer(inputs: Mapping[str, Any]) -> Prediction:
            return Prediction(*self._core.predict({node: rows_of(own) for node, own in inputs.items()}, block or ""))

        prediction = with_series_as_tables(inputs, answer)
        self._tell_warnings()
        return prediction

    @overload
    def predict(self, rows: Any, block: str | None = None) -> NDArray[Any]: ...
    @overload
    def predict(self, rows: Any, block: str | None = None, *, carry: Sequence[str]) -> Any: ...
    @overload
    def predict(
        self,
        *,
        prompt: str,
        block: str | None = None,
        length: int | None = None,
        temperature: float | None = None,
        seed: int | None = None,
    ) -> str: ...
    @guarded
    def predict(
        self,
        rows: Any = None,
        block: str | None = None,
        *,
        carry: Sequence[str] | None = None,
        prompt: str | None = None,
        length: int | None = None,
        temperature: float | None = None,
        seed: int | None = None,
    ) -> Any:
        """The loss's prediction, or else `block`, for each row. It changes nothing in the simulation.

        For a model with several inputs, `rows` maps each Dataset's address to its rows. With `carry` it returns a
        DataFrame that starts with those columns of the rows. With a `prompt` it returns that and what follows.
        """
        if prompt is not None:
            if rows is not None or carry is not None:
                raise _core.InputError("a prompt gives a text, and takes no rows and no carry")
            count = 200 if length is None else operator.index(length)
            heat = 1 if temperature is None else temperature
            return prompt + self._core.continue_text(prompt, count, heat, seed, block or "")
        if rows is None:
            raise _core.InputError("predict needs new rows, or a prompt")
        if (length, temperature, seed) != (None, None, None):
            raise _core.InputError("length, temperature and seed need a prompt")
        inputs = _by_dataset(rows)
        if carry is None:
            return self._predict(inputs, block).values
        names = list(dict.fromkeys(one_or_several(carry)))
        sources = tables_to_carry_from(inputs.values(), names)
        answer = self._predict({node: without_only_carried(own, names) for node, own in inputs.items()}, block)
        return answer.table(inputs.values(), names, sources)

    @guarded
    def predict_classes(self, rows: Any, block: str | None = None) -> NDArray[Any]:
        """The likeliest class of each row, by its name, or by its number if the classes have no names."""
        return self._predict(_by_dataset(rows), block).likeliest()

    @guarded
    def view(self, address: str) -> Any:
        """The block's own memory, for the `from_dlpack` of NumPy, PyTorch, JAX or CuPy. It is only to be read."""
        return self._core.view(address)

    @guarded
    def __getitem__(self, address: str) -> Array:
        return self._core.read(address)

    @guarded
    def __setitem__(self, address: str, values: Any) -> None:
        values = values.detach() if hasattr(values, "detach") else values
        if is_on_gpu(values) and getattr(values, "ndim", 1) > 0 and self._core.write_from_gpu(address, values):
            return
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
        """Changes a network's rate, a slider's value or a Dataset's values during the run."""
        if is_rows_key(address) and self._core.project().takes_rows(address):
            self.set_data({address: value})
        else:
            self._core.set(address, yaml_of(value))

    @guarded
    def set_data(self, rows: Mapping[str, Any]) -> None:
        """Replaces several arrays at once, as in `set_data({"data.values": x, "data.target_values": y})`."""
        self._core.set_rows({address: rows_of(values) for address, values in rows.items()})
        self._shapes = self.blocks
        self._tell_warnings()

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
        self._chosen = None
        self._restart_worlds()
        self._tell_warnings()

    @guarded
    def export_onnx(self, path: PathLike, outputs: Sequence[str] = ()) -> None:
        pass_on(self._core.export_onnx(path, one_or_several(outputs)))

    @guarded
    def export_nir(
        self, path: PathLike, outputs: Sequence[str] = (), *, inputs: Sequence[str] = (), dt: float | None = None
    ) -> None:
        """The model starts at the blocks `inputs`, or else at the data. A step stands for `dt` seconds."""
        pass_on(self._core.export_nir(path, one_or_several(outputs), one_or_several(inputs), dt))
