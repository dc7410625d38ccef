"""Remembers the C of loop kernels, in memory and on disk, since a large one takes a second."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pixloom.runtime import user_cache
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.routines import Routine
from pixloom.runtime.ir.serials import serial_of

_COMPILER = user_cache.source_stamp(Path(__file__).parents[1])
"""Taken now, since the files may change under a process that has imported them."""


class PrintedLoop(NamedTuple):
    name: str
    """Of the function to call."""
    item_types: list[str]
    """Of its arrays."""
    definitions: dict[str, str]


_printed: WeakKeyDictionary[Routine, dict[tuple[DType, ...], PrintedLoop]] = WeakKeyDictionary()


def remembered(
    routine: Routine, types: tuple[DType, ...], write: Callable[[], PrintedLoop]
) -> PrintedLoop:
    """`write()`, which must depend only on the routine and on the types that its arrays lie in."""
    known = _printed.setdefault(routine, {})
    if types not in known:
        serial = serial_of(routine)
        known[types] = _stored(f"{serial} {types}", write) if serial else write()
    return known[types]


def _stored(key: str, write: Callable[[], PrintedLoop]) -> PrintedLoop:
    path = user_cache.folder("loops") / hashlib.sha256(_COMPILER + key.encode()).hexdigest()
    if (content := user_cache.read(path)) is not None:
        return PrintedLoop(*json.loads(content))
    printed = write()
    user_cache.write(path, json.dumps(printed).encode())
    return printed
