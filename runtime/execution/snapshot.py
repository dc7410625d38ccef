"""Copies of a run's inputs, from which a tensor that it didn't store can be computed again."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from pixloom.runtime.errors import RunError
from pixloom.runtime.ir.tensors import NDArray

ALWAYS_COPIED_BYTES = 1 << 16
"""An input up to this size is copied by every run, which takes a microsecond or two."""
COPYING_RUNS = 3
"""How many runs copy larger inputs too: after loading, and after such a tensor is asked for."""


class InputSnapshot:
    """Copying a large frame, or even hashing it, takes as long as most runs. So it is optional.

    The caller's own array never stands in for a copy, since nothing shows that it is unchanged.
    """

    def __init__(self) -> None:
        self._copies: dict[str, tuple[bytes, np.dtype[Any], tuple[int, ...]] | None] = {}
        self._copying_runs = COPYING_RUNS

    def take(self, inputs: Mapping[str, NDArray], copy_large: bool = False) -> None:
        """Replace the copies with those of a run that has just succeeded."""
        copy_large = copy_large or self._copying_runs > 0
        self._copying_runs -= 1
        for name, array in inputs.items():
            if copy_large or array.nbytes <= ALWAYS_COPIED_BYTES:
                self._copies[name] = array.tobytes(), array.dtype, array.shape
            else:
                self._copies[name] = None

    def keep_copying(self) -> None:
        """Whoever reads an unstored tensor of one frame is likely to read one of the next."""
        self._copying_runs = COPYING_RUNS

    def inputs(self, wanted: str) -> dict[str, NDArray]:
        """The inputs, or just the one that is `wanted`. Raises RunError if one wasn't copied."""
        arrays = {}
        for name in [wanted] if wanted in self._copies else self._copies:
            if (copy := self._copies[name]) is None:
                raise RunError(
                    f"the last run stored neither {wanted!r} nor a copy of the large input "
                    f"{name!r}; run again, which will copy it, or name the tensor in `taps`"
                )
            content, dtype, shape = copy
            arrays[name] = np.frombuffer(content, dtype).reshape(shape)
        return arrays
