from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from . import _core
from ._drawing import svg_of
from ._rows import holds_rows, rows_of, value_of
from ._shutdown import guarded
from ._values import Array, PathLike, floats_of, one_or_several, pass_on, yaml_of


def _call(
    type: str, function: Callable[..., Any], shapes: dict[str, tuple[int, ...]], arrays: list[Array]
) -> list[Array]:
    results = function(*arrays)
    if not shapes:
        return []
    if not isinstance(results, Mapping):
        listed = [results] if len(shapes) == 1 else results
        if not isinstance(listed, (tuple, list)) or len(listed) != len(shapes):
            raise _core.InputError(f"{type} must return a tuple or dict of {', '.join(shapes)}")
        results = dict(zip(shapes, listed, strict=True))
    return [floats_of(results.get(name), shape, f"{type}.{name}") for name, shape in shapes.items()]


class Project:
    """What a project file holds. It may be invalid until a Simulation is made of it."""

    def __init__(self, **settings: Any) -> None:
        """An empty project, with top-level keys such as `seed` and `steps`."""
        self._core = _core.Project()
        self._functions: dict[str, tuple[Callable[..., Any], list[str], dict[str, tuple[int, ...]]]] = {}
        self._plugins: list[str] = []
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
        project._core = _core.Project.from_text(yaml, "project")
        return project

    def copy(self) -> Project:
        """It shares the arrays, which nothing can change."""
        return self._around(_core.Project(self._core))

    def _around(self, core: _core.Project) -> Project:
        project = Project()
        project._core = core
        project._functions = dict(self._functions)
        project._plugins = list(self._plugins)
        project._restarts = dict(self._restarts)
        return project

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Project:
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        return {
            "source": self._core.text_and_path(),
            "rows": {address: rows.parts() for address, rows in self._core.rows().items()},
            "functions": self._functions,
            "plugins": self._plugins,
            "restarts": self._restarts,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Project.__init__(self)
        self._core = _core.Project.from_text(*state["source"])
        for library in state["plugins"]:
            self.load_plugin(library)
        for type, (function, inputs, outputs) in state["functions"].items():
            self.define(type, function, inputs=inputs, outputs=outputs)
        self._restarts = state["restarts"]
        for address, parts in state["rows"].items():
            self._core.set_rows(address, _core.Rows(*parts))

    def _repr_svg_(self) -> str:
        return svg_of(self._core.outline())

    def add(self, address: str, type: str, /, **properties: Any) -> None:
        """Adds a node, as in `add("net/out", "Dense", units=10, inputs="hidden")`. A property of None is left out."""
        given = {key: value for key, value in properties.items() if value is not None}
        is_dataset = type.lower() == "dataset"
        rows = {key: rows_of(value) for key, value in given.items() if is_dataset and holds_rows(key, value)}
        for key in rows:
            if (file := key.lower().replace("values", "file")) in given:
                raise _core.InputError(f"give '{file}' or '{key}', not both")
        self._core.add(address, type, [(key, yaml_of(value)) for key, value in given.items() if key not in rows])
        for key, own in rows.items():
            self._core.set_rows(f"{address}.{key}", own)

    def remove(self, address: str) -> None:
        self._core.remove(address)

    def set(self, address: str, value: Any) -> None:
        """Sets a property such as `net.rate`, or a top-level key such as `seed`. None brings back its default."""
        if value is None:
            self._core.unset(address)
        elif holds_rows(address, value) and self._core.takes_rows(address):
            self._core.set_rows(address, rows_of(value))
        else:
            self._core.set(address, yaml_of(value))

    def get(self, address: str) -> Any:
        """What is set there, or else the default, or else None."""
        node, dot, key = address.partition(".")
        if (rows := self._core.rows().get(node + dot + key.lower())) is not None:
            return value_of(rows)
        text = self._core.get(address)
        return None if text is None else json.loads(text)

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
        ports = one_or_several(inputs)
        self._core.define(type, ports, list(shapes.items()), partial(_call, type, function, shapes))
        self._functions[type] = function, ports, shapes

    def load_plugin(self, library: PathLike) -> None:
        self._core.load_plugin(library)
        self._plugins.append(os.path.abspath(library))

    def check(self) -> list[str]:
        """Returns the warnings, and raises an InputError with every error."""
        return self._core.check()

    def text(self) -> str:
        return self._core.text()

    def save(self, path: PathLike) -> None:
        """Arrays are written beside it. Comments stay, and relative paths are rewritten to find the same files."""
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
