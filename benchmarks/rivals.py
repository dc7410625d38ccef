"""A kernel paired with the OpenCV call that does the same, and the inputs that pairs share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from pixloom.runtime.ir.dtypes import BY_NUMPY

cv: Any = cv2  # the stubs refuse `dst=None`, and numbers where OpenCV takes them
Inputs = Callable[[Any], dict[str, Any]]
EDGE = {"borderType": cv2.BORDER_REPLICATE}


@dataclass(frozen=True)
class Rival:
    kernel: str
    opencv: Callable[..., Any]
    """Takes the inputs, and then its own earlier result to write into."""
    inputs: Inputs
    params: dict[str, Any]
    """A function among them gives the value for an image."""

    def params_for(self, image: Any) -> dict[str, Any]:
        return {k: value(image) if callable(value) else value for k, value in self.params.items()}


RIVALS: dict[str, Rival] = {}


def rival(
    label: str, opencv: Callable[..., Any], inputs: Inputs | None = None, **params: Any
) -> None:
    """Add a row. Its label starts with the kernel's name."""
    RIVALS[label] = Rival(
        label.split(maxsplit=1)[0], opencv, inputs or (lambda s: {"src": s}), params
    )


def white(image: Any) -> int:
    return BY_NUMPY[image.dtype].peak


def half(image: Any) -> float:
    return white(image) // 2 or 0.5


def pair(image: Any) -> dict[str, Any]:
    return {"a": image, "b": image[::-1]}


def plane(image: Any) -> Any:
    return image if image.ndim == 2 else image[:, :, 1]


def cover(image: Any) -> Any:
    return np.where(plane(image) > half(image), 255, 0).astype(np.uint8)


def derivative_depth(image: Any) -> int:
    return cv2.CV_16S if image.dtype == np.uint8 else cv2.CV_32F
