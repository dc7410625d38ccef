"""Reads an inlet's file, in the format that the inlet asks for."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.errors import MediaError
from pixloom.runtime.ir.dtypes import BY_NUMPY, u8, u16
from pixloom.runtime.ir.tensors import NDArray, TensorType, type_of

_FORMATS = {"uchar": "uint8", "ushort": "uint16", "float": "float32", "double": "float64",
            "char": "int8", "short": "int16", "uint": "uint32", "int": "int32"}  # fmt: skip


def stated_type(inlet: Inlet) -> TensorType | None:
    """The type that an inlet gives whatever its file is, if it states one."""
    if inlet.read_as is None:
        return None
    channels = {"gray": 1, "rgb": 3, "rgba": 4}[inlet.read_as.rstrip("168")]
    return TensorType(u16 if inlet.read_as.endswith("16") else u8, 2, channels)


def probe(path: Path, inlet: Inlet) -> tuple[TensorType, tuple[int, ...]]:
    """The type and shape that `read` will give, from the file's header."""
    if path.suffix.lower() == ".npy":
        array = read(path, inlet)
        return type_of(array), array.shape
    image = _open(path, inlet)
    kind = TensorType(BY_NUMPY[np.dtype(_FORMATS[image.format])], 2, image.bands)
    return kind, kind.shape((image.height, image.width))


def read(path: Path, inlet: Inlet) -> NDArray:
    import pyvips

    try:
        if path.suffix.lower() == ".npy":
            return np.asarray(np.load(path, mmap_mode="r"))
        return np.asarray(_open(path, inlet).numpy())
    except (OSError, ValueError, pyvips.Error) as error:
        raise MediaError(f"{path} can't be read: {error}") from None


def _open(path: Path, inlet: Inlet) -> Any:
    import pyvips

    if not path.is_file():
        raise MediaError(f"there is no file {path}")
    try:
        source = pyvips.Source.new_from_file(str(path))
        image = pyvips.Image.new_from_source(source, "", fail_on="truncated").autorot()
    except pyvips.Error as error:
        raise MediaError(f"{path} can't be read: {error}") from None
    if (kind := stated_type(inlet)) is None:
        return image
    spaces = ("b-w", "grey16") if kind.channels == 1 else ("srgb", "rgb16")
    image = image.colourspace(spaces[kind.dtype is u16])
    return image.addalpha() if image.bands < kind.channels else image[: kind.channels]
