"""Arrays, tensors and tables as rows for the engine. Each is copied once, so that a later change to it does no harm."""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date, time, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import InputError, Rows
from ._values import is_array, plain

# Rows are copied in pieces of about this many values, which stay in the cache while a table's columns become rows.
_PIECE = 256_000
# A piece of a table has few columns, so that they are long. Threads take turns in Python for each of them.
_COLUMNS_IN_A_PIECE = 64
_FEW_VALUES = 1_000_000

# The values, and each column's name and categories.
_Parts = tuple[NDArray[Any], list[tuple[str, list[str]]]]


def is_rows_key(address: str) -> bool:
    return re.fullmatch(r"(.*\.)?(test_)?(target_)?values", address.lower()) is not None


def holds_rows(address: str, value: Any) -> bool:
    return is_rows_key(address) and is_array(value) and getattr(value, "ndim", 1) > 0


def _floats_keep_apart(values: NDArray[Any]) -> bool:
    """Whether fp32 keeps each column's differences, which it does not for Unix times. A sample of the rows tells."""
    rows = values[:: max(len(values) // 1000, values.size // (4 * _FEW_VALUES), 1)].astype(np.float64)
    sample = np.ma.masked_invalid(rows)
    if np.any(np.abs(np.ma.filled(sample, 0)) > 2**24):
        return False
    error, spread = np.abs(sample - sample.astype(np.float32)).max(axis=0), sample.std(axis=0)
    is_constant = sample.max(axis=0) == sample.min(axis=0)
    return bool(np.all(np.ma.filled((error <= 1e-5 * spread) | is_constant, True)))


def _type_for(parts: list[NDArray[Any]]) -> type:
    wide = [part for part in parts if part.dtype.itemsize > (4 if part.dtype.kind == "f" else 2)]
    is_large = sum(part.size for part in parts) > _FEW_VALUES
    return np.float32 if not wide or (is_large and all(map(_floats_keep_apart, wide))) else np.float64


def _copy_in_pieces(rows: int, width: int, copy: Callable[[slice], None]) -> None:
    """Touching new memory takes longer than copying, and several threads can do it at once."""
    count = max(1, _PIECE // width)
    pieces = [slice(first, first + count) for first in range(0, rows, count)]
    if len(pieces) == 1:
        copy(pieces[0])
    else:
        with ThreadPoolExecutor(min(4, len(os.sched_getaffinity(0)))) as threads:
            list(threads.map(copy, pieces))


def _copied(given: NDArray[Any], dtype: type) -> NDArray[Any]:
    values: NDArray[Any] = np.empty(given.shape, dtype)
    _copy_in_pieces(len(values), values[0].size, lambda rows: values.__setitem__(rows, given[rows]))
    return values


def _side_by_side(columns: list[NDArray[Any]], dtype: type) -> NDArray[Any]:
    values: NDArray[Any] = np.empty((len(columns[0]), len(columns)), dtype)

    def copy(rows: slice) -> None:
        for first in range(0, len(columns), _COLUMNS_IN_A_PIECE):
            some = slice(first, first + _COLUMNS_IN_A_PIECE)
            values[rows, some] = np.array([column[rows] for column in columns[some]], dtype).T

    _copy_in_pieces(len(values), min(len(columns), _COLUMNS_IN_A_PIECE), copy)
    return values


def _is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, (float, np.floating)) and cell != cell)


def _encoded(column: Any, title: str) -> tuple[NDArray[Any], list[str]]:
    """Its numbers, or the index of each of its texts with those texts."""
    if str(getattr(column, "dtype", "")) == "category":
        categorical = getattr(column, "array", column)
        codes = np.where(categorical.codes < 0, np.nan, categorical.codes).astype(np.float32)
        return codes, [str(name) for name in categorical.categories]
    values = np.asarray(plain(column))
    if values.dtype.kind in "biufV":
        return values, []
    kinds = set(map(type, values.flat)) if values.dtype == object else set()
    if values.dtype.kind in "mM" or any(issubclass(kind, (date, time, timedelta)) for kind in kinds):
        raise InputError(f"{title} holds dates or durations; leave them out, or turn them into numbers")
    if kinds and all(issubclass(kind, (numbers.Number, np.bool_, type(None))) for kind in kinds):
        return values.astype(np.float64), []
    cells = (values.astype(str) if values.dtype.kind == "S" else values).ravel().tolist()
    if not all(isinstance(cell, str) or _is_missing(cell) for cell in cells):
        raise InputError(f"{title} must hold either real numbers or texts")
    names = sorted({cell for cell in cells if isinstance(cell, str)})
    indices = {name: index for index, name in enumerate(names)}
    return np.array([indices.get(cell, np.nan) for cell in cells], np.float32), names


def can_be_a_feature(column: Any) -> bool:
    try:
        _encoded(column, "")
    except InputError:
        return False
    return True


def _times_of(value: Any) -> NDArray[Any]:
    """The seconds of an index of dates, by which windows check the rows' order. Dates that rise need no check."""
    index = value.index if hasattr(value, "iloc") else None
    for number in range(getattr(index, "nlevels", 0)):
        level = value.index.get_level_values(number)
        dates = level.to_timestamp() if hasattr(level, "to_timestamp") else level
        if dates.dtype.kind == "M" and not (dates.is_monotonic_increasing and dates.is_unique):
            return np.asarray((dates.to_numpy("datetime64[us]") - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    return np.empty(0)


def _table(columns: list[Any], names: list[str]) -> _Parts:
    titles = [f"column {name!r}" if name else f"column {place + 1}" for place, name in enumerate(names)]
    encoded = [_encoded(column, title) for column, title in zip(columns, titles, strict=True)]
    parts = [part for part, _ in encoded]
    values = _side_by_side(parts, _type_for(parts))
    described = [(name, categories) for name, (_, categories) in zip(names, encoded, strict=True)]
    return values, described if any(name or categories for name, categories in described) else []


def _parts_of(value: Any) -> _Parts:
    names = list(getattr(value, "columns", ()))
    if not all(isinstance(name, str) and name for name in names) or len(set(names)) < len(names):
        names = [""] * len(names)
    if hasattr(value, "iloc") and names and len(value):
        return _table([column for _, column in value.items()], names)
    if str(getattr(value, "dtype", "")) == "category" and len(value):
        return _table([value], [""])
    values = np.asanyarray(plain(value))
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    values = np.asarray(values)
    if values.size == 0 or values.ndim == 0:
        raise InputError(f"the array holds no rows of values: its shape is {list(values.shape)}")
    if values.dtype.names and values.ndim == 1:
        return _table([values[name] for name in values.dtype.names], list(values.dtype.names))
    if values.dtype.kind == "c":
        raise InputError("the array holds complex numbers; give their real and imaginary parts")
    # bfloat16 and its kin are of the kind V.
    if values.dtype.kind in "biufV" and not names:
        dtype = np.uint8 if values.dtype == np.uint8 else _type_for([values])
        return _copied(values, dtype), []
    if values.ndim > 2:
        raise InputError(f"an array with {values.ndim} axes must hold numbers, and not {values.dtype}")
    columns = list(values.reshape(len(values), -1).T)
    return _table(columns, names or [""] * len(columns))


def rows_of(value: Any) -> Rows:
    return Rows(*_parts_of(value), _times_of(value))


def value_of(rows: Rows) -> Any:
    """An array that cannot be written, or a DataFrame if the columns have names or categories."""
    values, columns, _ = rows.parts()
    if not columns:
        return values

    def cells(place: int) -> Any:
        categories = columns[place][1]
        if not categories:
            return values[:, place]
        return np.array([*categories, None], object)[np.nan_to_num(values[:, place], nan=-1).astype(np.intp)]

    if len(columns) == 1 and not columns[0][0]:
        return cells(0)
    import pandas as pd

    return pd.DataFrame({name or place: cells(place) for place, (name, _) in enumerate(columns)})
