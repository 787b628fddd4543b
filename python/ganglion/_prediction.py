"""A model's answers as classes, and as the table that `ganglion predict` writes."""

from __future__ import annotations

import contextlib
import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._core import InputError
from ._rows import can_be_a_feature


def _is_table(rows: Any) -> bool:
    return hasattr(rows, "iloc") and hasattr(rows, "columns")


def _is_labelled_series(rows: Any) -> bool:
    return hasattr(rows, "iloc") and rows.ndim == 1 and all(isinstance(name, str) for name in rows.index)


def tables_to_carry_from(inputs: Iterable[Any], names: list[str]) -> list[Any]:
    """For each name, the first table that has it."""
    tables = list(filter(_is_table, inputs))
    known = [column for table in tables for column in table.columns]
    for name in names:
        if not tables:
            raise InputError("only a DataFrame has columns to carry")
        if name not in known:
            hint = "".join(
                f" Did you mean {near!r}?" for near in difflib.get_close_matches(str(name), list(map(str, known)), 1)
            )
            raise InputError(f"the input has no column {name!r} to carry.{hint}")
    return [next(table for table in tables if name in table.columns) for name in names]


def without_only_carried(rows: Any, names: list[str]) -> Any:
    """A column such as a date can be carried, though no model takes it."""
    if not _is_table(rows):
        return rows
    unfit = [name for name in names if name in rows.columns and not can_be_a_feature(rows[name])]
    return rows.drop(columns=unfit) if unfit else rows


class Prediction(NamedTuple):
    """As Prediction in ganglion.hpp."""

    values: NDArray[Any]
    classes: list[str]
    columns: list[str]
    last_rows: list[int]

    def likeliest(self) -> NDArray[Any]:
        if not self.classes:
            raise InputError("the model predicts numbers and not classes; use predict")
        chances = self.values
        indices = chances.argmax(axis=-1) if chances.shape[-1] > 1 else (chances[..., 0] > 0.5).astype(np.intp)
        is_numbered = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name) for name in self.classes)
        names: NDArray[Any] = np.array(self.classes, dtype=np.int64 if is_numbered else str)[indices]
        return names

    def table(self, inputs: Iterable[Any], names: list[str], sources: list[Any]) -> Any:
        """The carried cells come from the user's own table, so that they keep their types and every digit."""
        import pandas as pd

        count = len(self.values)

        def answered(cells: Any) -> Any:
            if self.last_rows:
                return cells.take(self.last_rows)
            if len(cells) != count:
                raise InputError(f"cannot carry columns: the table has {len(cells)} rows, and the answer has {count}")
            return cells

        result = pd.DataFrame(self.values.reshape(count, -1), columns=self.columns)
        if self.classes:
            steps = self.likeliest().reshape(count, -1).T
            titles = ["class"] if len(steps) == 1 else [f"class[{step}]" for step in range(len(steps))]
            result = pd.concat([pd.DataFrame(dict(zip(titles, steps, strict=True))), result], axis=1)
        result = result.rename(columns=lambda name: f"predicted {name}" if name in names else name)
        for place, (name, source) in enumerate(zip(names, sources, strict=True)):
            result.insert(place, name, answered(source[name].array))
        indexed = next(filter(_is_table, [*sources, *inputs]), None)
        if indexed is not None and (self.last_rows or len(indexed) == count):
            result.index = answered(indexed.index)
        elif self.last_rows:
            result.index = pd.Index(self.last_rows)
        return result


def with_series_as_tables(inputs: Mapping[str, Any], answer: Callable[[Mapping[str, Any]], Prediction]) -> Prediction:
    """Texts in a Series' index name the columns of one row, or else the rows of one column."""
    series = {node: own for node, own in inputs.items() if _is_labelled_series(own)}
    try:
        return answer({**inputs, **{node: own.to_frame().T.infer_objects() for node, own in series.items()}})
    except InputError:
        if not series:
            raise
        with contextlib.suppress(InputError):
            prediction = answer({**inputs, **{node: own.to_frame(0) for node, own in series.items()}})
            # One answer for the whole column would have taken it for a row, whatever its names.
            if prediction.last_rows or all(len(own) == len(prediction.values) for own in series.values()):
                return prediction
        raise
