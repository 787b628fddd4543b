from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _core
from ._shutdown import guarded
from ._values import Array, PathLike, floats_of, pass_on, yaml_of


class Project:
    """What a project file holds. It may be invalid until a Simulation is made of it."""

    def __init__(self, **settings: Any) -> None:
        """An empty project, with top-level keys such as `seed` and `steps`."""
        self._core = _core.Project()
        self._calls_python = False
        self._restarts: dict[str, Callable[[], None]] = {}
        for key, value in settings.items():
            self.set(key, value)

    @classmethod
    def open(cls, path: PathLike) -> Project:
        project = cls()
        project._core = _core.Project.open(path)
        return project

    @classmethod
    def from_text(cls, yaml: str) -> Project:
        """Its paths are relative to the working directory."""
        project = cls()
        project._core = _core.Project.from_text(yaml)
        return project

    def copy(self) -> Project:
        project = Project()
        project._core = _core.Project(self._core)
        project._calls_python = self._calls_python
        project._restarts = dict(self._restarts)
        return project

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Project:
        return self.copy()

    def add(self, address: str, type: str, /, **properties: Any) -> None:
        """Adds a node, as in `add("net/out", "Dense", units=10, inputs="hidden")`."""
        self._core.add(address, type, [(key, yaml_of(value)) for key, value in properties.items()])

    def remove(self, address: str) -> None:
        self._core.remove(address)

    def set(self, address: str, value: Any) -> None:
        """Sets a property such as `net.rate`, or a top-level key such as `seed`."""
        self._core.set(address, yaml_of(value))

    def define(
        self,
        type: str,
        function: Callable[..., Any],
        *,
        inputs: Sequence[str] = (),
        outputs: Mapping[str, Sequence[int]] | None = None,
    ) -> None:
        """Makes `function` a node type of this project.

        It gets an array for each of the ports `inputs`. `outputs` gives its blocks their shapes, with the batch first.
        It returns the one output, or a tuple or dict of several.
        """
        shapes = {name: tuple(shape) for name, shape in (outputs or {}).items()}

        def call(arrays: list[Array]) -> list[Array]:
            results = function(*arrays)
            if not shapes:
                return []
            if not isinstance(results, Mapping):
                listed = [results] if len(shapes) == 1 else results
                if not isinstance(listed, (tuple, list)) or len(listed) != len(shapes):
                    raise _core.InputError(f"{type} must return a tuple or dict of {', '.join(shapes)}")
                results = dict(zip(shapes, listed, strict=True))
            return [floats_of(results.get(name), shape, f"{type}.{name}") for name, shape in shapes.items()]

        self._core.define(type, [inputs] if isinstance(inputs, str) else list(inputs), list(shapes.items()), call)
        self._calls_python = True

    def load_plugin(self, library: PathLike) -> None:
        self._core.load_plugin(library)

    def check(self) -> list[str]:
        """Returns the warnings, and raises an InputError with every error."""
        return self._core.check()

    def text(self) -> str:
        return self._core.text()

    def save(self, path: PathLike) -> None:
        """Comments stay, and relative paths are rewritten to find the same files from there."""
        pass_on(self._core.save(path))


@guarded
def import_model(
    model: PathLike,
    project: PathLike,
    *,
    weights: PathLike | None = None,
    shape: Sequence[int] | Mapping[str, Sequence[int]] = (),
    loss: str | None = None,
    dt: float | None = None,
) -> Project:
    """Writes `project` from an ONNX or NIR model or a Darknet .cfg, as `ganglion import` does, and opens it.

    For a model with several inputs, `shape` maps their names to the sizes of one sample. `dt` is the time step
    of a NIR model, in seconds.
    """
    single, named = ([], dict(shape)) if isinstance(shape, Mapping) else (list(shape), {})
    pass_on(_core.import_model(model, project, weights or "", single, loss or "", named, dt))
    return Project.open(project)
