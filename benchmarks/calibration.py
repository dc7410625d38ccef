"""Chessboard corners against OpenCV's two finders: the reprojection error, and the time.

`python -m benchmarks.calibration [FOLDER]`, on one thread. The folder holds OpenCV's sample boards,
`left01.jpg` and so on. Each finder's corners go to the same solver.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from tests.support import SHARED, load_kernel

_SIZE = (9, 6)


def _classic(window: int, image: np.ndarray) -> np.ndarray:
    rough = cv2.findChessboardCorners(image, _SIZE)[1]
    return cv2.cornerSubPix(image, rough, (window, window), (-1, -1), (3, 30, 0.001))


def main() -> None:
    cv2.setNumThreads(1)
    folder = Path(sys.argv[1]) if sys.argv[1:] else SHARED / "samples" / "opencv"
    images = [cv2.imread(str(f), cv2.IMREAD_GRAYSCALE) for f in sorted(folder.glob("left*.jpg"))]
    if not images:
        sys.exit(f"{folder} has no left*.jpg")
    params = dict(zip(("columns", "rows"), _SIZE, strict=True))
    graph = load_kernel("find_chessboard", {"src": images[0]}, params, threads=1)

    def ours(image: np.ndarray) -> np.ndarray:
        rows = graph.run({"src": image})["dst"]
        return np.column_stack([rows["x"], rows["y"]])

    finders: dict[str, Callable[[np.ndarray], np.ndarray | None]] = {
        "find_chessboard": ours,
        "findChessboardCorners, cornerSubPix 5": partial(_classic, 5),
        "findChessboardCorners, cornerSubPix 11": partial(_classic, 11),
        "findChessboardCornersSB": lambda image: cv2.findChessboardCornersSB(image, _SIZE)[1],
    }
    board = np.array([(x, y, 0) for y, x in np.ndindex(_SIZE[::-1])], np.float32)
    for name, find in finders.items():
        find(images[0])
        found, seconds = [], []
        for image in images:
            start = time.perf_counter()
            corners = find(image)
            seconds.append(time.perf_counter() - start)
            found += [corners] if corners is not None and len(corners) else []
        size = images[0].shape[::-1]
        error, matrix, *_ = cv2.calibrateCamera([board] * len(found), found, size, None, None)
        print(
            f"{name:40} {len(found)} of {len(images)} boards, error {error:.3f} px, "
            f"fx {matrix[0, 0]:.1f}, median {1e3 * np.median(seconds):.2f} ms"
        )


if __name__ == "__main__":
    main()
