"""The values of variables and constants."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.documents import schema
from pixloom.runtime.ir.dtypes import BY_NAME, DType, string
from pixloom.runtime.language.parameters import Parameter


def _depth(value: Any) -> int:
    depth = 0
    while isinstance(value, list | tuple) and depth <= 4:
        depth, value = depth + 1, value[0] if value else None
    return depth


def declared(name: str, entry: schema.Variable, file: Path | None) -> tuple[Parameter, Any]:
    """A variable as a parameter, and its value as written. Raises ValueError."""
    dtype, value = BY_NAME[entry.dtype], entry.value
    if file:
        try:
            value = np.load(file, allow_pickle=False)
        except (OSError, ValueError, EOFError) as error:
            raise ValueError(f"{entry.path} can't be read as .npy: {error}") from None
        if not isinstance(value, np.ndarray) or value.dtype.newbyteorder("=") != dtype.numpy:
            raise ValueError(f"{entry.path} doesn't hold {dtype}; change the dtype to match it")
    depth = value.ndim if isinstance(value, np.ndarray) else _depth(value)
    if depth > (1 if dtype is string else 4):
        raise ValueError("an array has at most 4 dimensions, and a list of strings 1")
    low, high = entry.range or (None, None)
    return Parameter(name, "value", dtype, depth=depth, low=low, high=high), value


def parse(parameter: Parameter, value: Any) -> Any:
    """A variable's value in its normal form, in which lists of numbers are an array."""
    dtype = parameter.dtype
    assert isinstance(dtype, DType)
    if value is None:
        raise ValueError('needs a "value"')
    if not parameter.depth or dtype is string:
        return parameter.parse(value)
    ready = isinstance(value, np.ndarray) and value.dtype == dtype.numpy and parameter.low is None
    if ready and value.ndim == parameter.depth and value.size:
        return np.array(value, order="C")
    return np.array(parameter.parse(value), dtype.numpy)
