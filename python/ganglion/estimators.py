"""scikit-learn estimators around a project. Only this module needs scikit-learn."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._core import InputError
from ._labels import label_names, place_among
from ._project import Project
from ._simulation import Simulation
from ._values import PathLike

__all__ = ["Classifier", "Regressor"]

# What describes the project's own data. scikit-learn does the testing, so no row is held out either.
_OWN_DATA = [
    *(f"{purpose}{key}" for purpose in ("", "target_", "test_", "test_target_") for key in ("values", "file", "array")),
    *("target_column", "columns", "skip_columns", "classes", "held_out"),
    *("random_rows", "random_classes", "random_targets"),
]


def _column_key(name: Any) -> str:
    """As in a table's header, case, spaces, dashes and underscores do not count."""
    return re.sub(r"[\s_-]", "", str(name)).casefold()


class _Estimator(BaseEstimator):
    def __init__(
        self,
        project: Project | PathLike,
        *,
        settings: Mapping[str, Any] | None = None,
        validate_every: int | str | None = None,
        best: str | None = None,
        patience: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        device: str = "auto",
    ) -> None:
        self.project = project
        self.settings = settings
        self.validate_every = validate_every
        self.best = best
        self.patience = patience
        self.random_state = random_state
        self.device = device

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _rows(self, X: Any, reset: bool) -> Any:
        """A DataFrame stays one, since the engine takes its categories."""
        if hasattr(X, "iloc"):
            X = X.drop(columns=self._left_out, errors="ignore") if X.ndim == 2 else X
            return validate_data(self, X, reset=reset, skip_check_array=True)
        finite = "allow-nan" if self._takes_missing else True
        return validate_data(self, X, reset=reset, allow_nd=True, ensure_all_finite=finite)

    def _copy_project(self) -> tuple[Project, str, dict[str, list[str]]]:
        """Without its own data. Also returns the address of the Dataset, and the columns and classes that it named."""
        project = self.project.copy() if isinstance(self.project, Project) else Project.open(self.project)
        datasets = [node.address for node in project._core.outline() if node.type == "Dataset"]
        if len(datasets) != 1:
            raise InputError(f"an estimator needs a project with one Dataset, and this has {len(datasets)}")
        data = datasets[0]
        named = {}
        for key in "target_column", "columns", "skip_columns", "classes":
            names = (self.settings or {}).get(f"{data}.{key}", project.get(f"{data}.{key}"))
            named[key] = [] if names is None else [str(name) for name in np.atleast_1d(np.array(names, object))]
        for key in _OWN_DATA:
            project.set(f"{data}.{key}", None)
        if isinstance(self.random_state, (int, np.integer)):
            project.set("seed", self.random_state)
        elif self.random_state is not None:
            project.set("seed", check_random_state(self.random_state).randint(2**31 - 1))
        for address, value in (self.settings or {}).items():
            project.set(address, value)
        return project, data, named

    def _give_rows(self, project: Project, data: str, named: dict[str, list[str]], X: Any, targets: Any) -> None:
        """A column that is no feature in the project, such as its target, is none here either."""
        keys = {name: _column_key(name) for name in getattr(X, "columns", ()) if isinstance(name, str)}
        unwanted = set(map(_column_key, named["target_column"] + named["skip_columns"]))
        if (wanted := set(map(_column_key, named["columns"]))) and wanted <= set(keys.values()):
            unwanted |= set(keys.values()) - wanted
        self._left_out = [name for name, key in keys.items() if key in unwanted]
        for key in "target_column", "skip_columns":
            if self._left_out and not any(name.lstrip("-").isdigit() for name in named[key]):
                project.set(f"{data}.{key}", None)
        self._takes_missing = project.get(f"{data}.missing") != "refuse"
        rows = self._rows(X, reset=True)
        check_consistent_length(rows, targets)
        project.set(f"{data}.values", rows)
        project.set(f"{data}.target_values", targets)

    def _train(self, project: Project, data: str, outputs: int) -> None:
        """A Dense layer without `units` that feeds the loss gets as many as the targets need."""
        nodes = {node.address: node for node in project._core.outline()}
        for loss in nodes.values():
            if loss.type != "Loss" or f"{data}.targets" not in loss.inputs:
                continue
            last = nodes.get(loss.inputs[0].partition(".")[0])
            is_binary = (
                outputs == 2 and hasattr(self, "classes_") and "softmax" not in project.get(f"{loss.address}.kind")
            )
            if last is not None and last.type == "Dense" and project.get(f"{last.address}.units") is None:
                project.set(f"{last.address}.units", 1 if is_binary else outputs)
        simulation = Simulation(project, device=self.device)
        simulation.run(validate_every=self.validate_every, best=self.best, patience=self.patience)
        self.simulation_ = simulation

    def _answer(self, X: Any) -> tuple[NDArray[Any], list[str]]:
        check_is_fitted(self, "simulation_")
        answer = self.simulation_._predict({"": self._rows(X, reset=False)}, None)
        return answer.values, answer.classes


class Classifier(ClassifierMixin, _Estimator):
    """Trains a copy of a project with one Dataset and a cross-entropy loss. `simulation_` is the trained run.

    `settings` maps addresses to values. `validate_every`, `best` and `patience` are as for `Simulation.run`.
    """

    def fit(self, X: Any, y: Any) -> Classifier:
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("a classifier needs at least two classes, and y has one class")
        project, data, named = self._copy_project()
        losses = [node.address for node in project._core.outline() if node.type == "Loss"]
        weights = [project.get(f"{loss}.class_weights") for loss in losses]
        self._names, classes = label_names(self.classes_.tolist(), named["classes"], weights)
        project.set(f"{data}.classes", classes or None)
        self._give_rows(project, data, named, X, np.array(self._names)[indices])
        self._train(project, data, len(classes or self._names))
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        values, classes = self._answer(X)
        if not classes:
            raise InputError("a classifier needs a Loss of the kind softmax_cross_entropy or sigmoid_cross_entropy")
        chances = values.reshape(len(values), -1).astype(np.float64)
        if chances.shape[1] == 1:
            chances = np.hstack([1 - chances, chances])
        # A fold may lack some of the classes that the project has outputs for.
        chances = np.maximum(
            chances[:, [place_among(classes, name) for name in self._names]], np.finfo(np.float64).tiny
        )
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> NDArray[Any]:
        indices = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[indices])


class Regressor(RegressorMixin, _Estimator):
    """Trains a copy of a project with one Dataset, for one target or several. It takes what `Classifier` does."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any) -> Regressor:
        if y is None:
            raise ValueError("a regressor requires y to be passed, but the target y is None")
        targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self._target_shape = targets.shape[1:]
        project, data, named = self._copy_project()
        self._give_rows(project, data, named, X, targets)
        self._train(project, data, targets[0].size)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        values, _ = self._answer(X)
        return values.reshape(len(values), *self._target_shape).astype(np.float64)
