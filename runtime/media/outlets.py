"""Writes an outlet's tensor, and says which file types can hold it."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from pixloom.runtime.errors import MediaError, unknown
from pixloom.runtime.files import replacing
from pixloom.runtime.ir.dtypes import u8, u16
from pixloom.runtime.ir.tensors import NDArray, TensorType

TYPES = ("png", "npy")


def fault(file_type: str, kind: TensorType | None) -> str | None:
    """Why a file of this type can't hold a tensor exactly, or None."""
    if file_type not in TYPES:
        return unknown("outlet type", file_type, TYPES)
    if file_type == "npy" or kind is None:
        return None
    if kind.is_image and kind.dtype in (u8, u16) and kind.channels <= 4:
        return None
    return f"{file_type} can't hold a {kind}; insert a convert node, or choose npy"


def write(path: Path, array: NDArray) -> None:
    """Write the file, whose suffix is its type, whole or not at all."""
    import pyvips

    try:
        with replacing(path) as partial:
            if path.suffix == ".npy":
                np.save(partial, array)
                return
            colour, deep = array.ndim == 3 and array.shape[2] > 2, array.itemsize == 2
            space = (("b-w", "grey16"), ("srgb", "rgb16"))[colour][deep]
            image = pyvips.Image.new_from_array(array, interpretation=space)
            partial.write_bytes(image.pngsave_buffer(compression=1, filter="up"))
    except (OSError, pyvips.Error) as error:
        raise MediaError(f"{path} can't be written: {error}") from None
