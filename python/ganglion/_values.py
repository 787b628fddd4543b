"""Python's values as a project's."""

from __future__ import annotations

import itertools
import json
import math
import os
import sys
import traceback
import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import date, timedelta
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from ._core import InputError

PathLike = Union[str, "os.PathLike[str]"]
Array = NDArray[np.float32]

MOST_LISTED_VALUES = 1_000_000
_DLPACK_CUDA = 2


def is_array(value: Any) -> bool:
    return hasattr(value, "__array__") or hasattr(value, "__dlpack__")


def is_on_gpu(value: Any) -> bool:
    try:
        return bool(value.__dlpack_device__()[0] == _DLPACK_CUDA)
    except (AttributeError, BufferError, ValueError):  # DLPack has no name for some devices, or for several at once
        return False


def plain(value: Any) -> Any:
    """A DataFrame, a Series or a tensor as its array. Iterating over a DataFrame would give its columns' names."""
    if isinstance(value, (np.ndarray, np.generic)) or not is_array(value):
        return value
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        # NumPy has no bfloat16 and no float8.
        value = value.float() if value.is_floating_point() and value.element_size() < 4 else value
    if is_on_gpu(value) and hasattr(value, "get"):
        return value.get()  # CuPy's arrays go to the host only when asked like this
    if not hasattr(value, "__array__"):
        if is_on_gpu(value):
            raise InputError("these values lie on a GPU, and are needed on the host; give a copy that lies there")
        return np.from_dlpack(value)
    # NumPy's own numbers already mark what is missing as NaN.
    if isinstance(dtype := getattr(value, "dtype", None), np.dtype) and dtype.kind in "biuf":
        return np.asarray(value)
    if hasattr(value, "isna") and np.any(np.asarray(value.isna())):
        return value.to_numpy(dtype=object, na_value=math.nan)
    return np.asarray(value)


def yaml_of(value: Any, nested: bool = False) -> str:
    names = list(getattr(value, "columns", ()))
    value = plain(value)
    if isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 2:
        # A table's flags are numbers, beside columns of other types too.
        value = np.frompyfunc(lambda cell: int(cell) if isinstance(cell, (bool, np.bool_)) else cell, 1, 1)(value)
    if isinstance(value, (np.ndarray, np.generic)):
        if value.dtype.kind in "mM" or (
            value.dtype == object and any(isinstance(x, (date, timedelta)) for x in value.flat)
        ):
            raise InputError(
                "dates and durations are no values for a project; leave them out, or turn them into numbers"
            )
        if value.size > MOST_LISTED_VALUES:
            raise InputError(f"{value.size:,} values are too many for this property; only a Dataset takes more")
        if names and all(isinstance(name, str) for name in names) and len(set(names)) == len(names):
            return yaml_of(dict(zip(names, np.asarray(value).T, strict=True)))
        return yaml_of((value.astype(int) if value.dtype == bool and value.ndim else value).tolist(), nested)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and not math.isfinite(value):
        return ".nan" if math.isnan(value) else ".inf" if value > 0 else "-.inf"
    if isinstance(value, (int, float)):
        return repr(value)
    if isinstance(value, (str, os.PathLike)):
        text = str(os.fspath(value))
        # Only brackets and quotes at the start would be read as YAML.
        return json.dumps(text, ensure_ascii=False) if nested or text[:1] in "[{\"'" else text
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{yaml_of(key, True)}: {yaml_of(item, True)}" for key, item in value.items()) + "}"
    if isinstance(value, Set):
        raise TypeError("a set has no order; give a list")
    if isinstance(value, Iterable):
        return "[" + ", ".join(yaml_of(item, True) for item in value) + "]"
    raise TypeError(f"a property cannot be {value!r}")


def floats_of(values: Any, shape: tuple[int, ...], name: str) -> Array:
    """One number fills the shape, and axes of one may be left out."""
    if values is None:
        raise InputError(f"'{name}' needs values of the shape {list(shape)}, not None")
    array = np.asarray(plain(values), dtype=np.float32)
    if array.ndim == 0:
        return np.full(shape, array, dtype=np.float32)
    if [size for size in array.shape if size != 1] != [size for size in shape if size != 1]:
        raise InputError(f"'{name}' has the shape {list(shape)}, not {list(array.shape)}")
    return np.ascontiguousarray(array).reshape(shape)


def one_or_several(addresses: Sequence[str]) -> list[str]:
    return [addresses] if isinstance(addresses, str) else list(addresses)


def pass_on(messages: Iterable[str]) -> None:
    """Each warning points at the line of the user's that called into this package."""
    for message in messages:
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
        own = itertools.takewhile(lambda frame: frame.f_globals.get("__package__") == __package__, frames)
        warnings.warn(message, stacklevel=1 + sum(1 for _ in own))
