"""Times rivals side by side, and makes the images that they run on."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

EXAMPLE = Path(__file__).parent.parent / "resources" / "example"
SIZES = {"640×480": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160), "1283×719": (1283, 719)}


def photo(width: int, height: int) -> np.ndarray:
    """An RGB photo with its own detail at any size: the sample, mirrored over the frame."""
    tile = cv2.imread(str(EXAMPLE / "images" / "astronaut.png"))[:, :, ::-1]
    more = ((0, max(height - len(tile), 0)), (0, max(width - tile.shape[1], 0)), (0, 0))
    return np.ascontiguousarray(np.pad(tile, more, "symmetric")[:height, :width])


def interleaved(
    rivals: Mapping[str, Callable[[], Any]], rounds: int = 7, turn: float = 0.02
) -> dict[str, float]:
    """Each rival's seconds for a call: the median of its best turn, which noise disturbs least.

    They take turns of `turn` seconds. A turn starts with a pause, in which the other rivals'
    threads stop spinning, and with one call that isn't counted.
    """
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, call in rivals.items():
            time.sleep(0.003)
            call()
            samples, end = [], time.perf_counter() + turn
            while (start := time.perf_counter()) < end:
                call()
                samples.append(time.perf_counter() - start)
            times[name].append(statistics.median(samples))
    return {name: min(medians) for name, medians in times.items()}
