"""A run's inputs as it saw them, so that a tensor that it didn't store can be computed again."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from pixloom.runtime.errors import RunError
from pixloom.runtime.ir.tensors import NDArray

_Arrays = Mapping[str, NDArray]

_KEPT_WHOLE = 1 << 16
"""Bytes of an input, up to which a copy costs about as little as a sample."""
_SAMPLES = 61


def _sample(array: NDArray) -> bytes:
    return array.flat[:: array.size // _SAMPLES | 1].tobytes()


class Seen:
    """A copy of a large frame takes as long as most runs, so only `whole` makes one."""

    def __init__(self, inputs: _Arrays, whole: bool) -> None:
        self._inputs = inputs
        self._kept = [
            array.tobytes() if whole or array.nbytes <= _KEPT_WHOLE else _sample(array)
            for array in inputs.values()
        ]

    def inputs(self, results: _Arrays, run: Callable[[_Arrays], _Arrays]) -> _Arrays:
        """Copies, or else the caller's arrays if they still `run` to the same results."""
        inputs, lent = {}, []
        for (name, array), kept in zip(self._inputs.items(), self._kept, strict=True):
            if len(kept) == array.nbytes:
                inputs[name] = np.frombuffer(kept, array.dtype).reshape(array.shape)
                continue
            if _sample(array) != kept:
                raise _changed(f"the input {name!r}")
            inputs[name] = array
            lent.append(name)
        for name, array in run(inputs).items() if lent else ():
            if array.tobytes() != results[name].tobytes():
                raise _changed(f"the input {' or '.join(map(repr, lent))}, or the result {name!r},")
        return inputs


def _changed(what: str) -> RunError:
    return RunError(
        f"{what} has changed since the last run, so a tensor that wasn't stored can't be computed "
        "again; run again, or name the tensor in `taps`"
    )
