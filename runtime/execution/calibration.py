"""Solves for a camera from pictures of a chessboard. It is a set-up step, which calls OpenCV."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime import arguments
from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import MediaError, PixloomError
from pixloom.runtime.execution.graph import Graph
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.calibrations import Camera
from pixloom.runtime.media.inlets import Frames
from pixloom.runtime.model.kernel_graphs import kernel_graph

Source = str | os.PathLike[str]

_FINDER = "find_chessboard"
_LEAST_VIEWS = 3
_MOST_VIEWS = 100
"""The solver's time grows with the cube of their number, and a video's frames are much alike."""
_LEAST_TILT = 5
"""Degrees between two boards. Parallel ones look the same at any focal length."""


class CalibrationError(PixloomError):
    """The pictures don't fix a camera."""


@dataclass(frozen=True)
class BoardView:
    """One picture. If it wasn't used, `fault` says why."""

    name: str
    corners: int = 0
    error: float = math.nan
    """The RMS distance in pixels between its corners and where the model puts them."""
    fault: str | None = None


@dataclass(frozen=True)
class Calibration:
    camera: Camera
    views: tuple[BoardView, ...]


def calibrate(
    boards: Source | Iterable[Source],
    square: float | None = None,
    plane: Source | None = None,
    columns: int = 0,
    rows: int = 0,
) -> Calibration:
    """The camera that took some pictures of a chessboard: a folder, a glob, a video, or files.

    `plane` is a picture of the board lying where parts will be measured, and `square` the side of a
    square in millimetres, which only that needs. `columns` and `rows` are as in `find_chessboard`.
    """
    if square is not None and not (isinstance(square, int | float) and 0 < square < math.inf):
        raise arguments.wrong("square", "a length above 0", square)
    if plane is not None and square is None:
        raise arguments.ArgumentError("a plane needs square, the side of a square in millimetres")
    source: Path | list[Path]
    if isinstance(boards, str | bytes) or not isinstance(boards, Iterable):
        source = arguments.path("boards", boards)
    elif not (source := [arguments.path("each of boards", board) for board in boards]):
        raise CalibrationError("there are no pictures")
    with _Finder(columns, rows) as finder:
        views, found = finder.read(source)
        if len(found) < _LEAST_VIEWS:
            faults = [f"\n  {view.name}: {view.fault}" for view in views if view.fault]
            count = f"{_LEAST_VIEWS} pictures of the board, and has {len(found)}"
            raise CalibrationError(f"a calibration needs {count}{''.join(faults[:10])}")
        on_plane = None if plane is None else finder.read_one(arguments.path("plane", plane))
        camera, errors = _solve(list(found.values()), finder.size)
    for number, error in zip(found, errors, strict=True):
        views[number] = replace(views[number], error=error)
    if on_plane is not None and square is not None:
        camera = replace(camera, plane=_plane(camera, on_plane, square))
    return Calibration(camera, tuple(views))


class _Finder:
    """Finds the corners in pictures, which must all have one size."""

    def __init__(self, columns: int, rows: int) -> None:
        params = {"columns": columns, "rows": rows}
        params = {name: arguments.integer(name, count) for name, count in params.items()}
        workspace, image = Workspace(Path.cwd()), {"dtype": "u16", "channels": 1}
        self._graph = Graph(kernel_graph(workspace, _FINDER, params, {"src": image}), workspace)
        self._wanted = f"whole board of {columns}×{rows} inner corners" if columns else "board"
        self._first = ""
        self.size = 0, 0

    def __enter__(self) -> _Finder:
        return self

    def __exit__(self, *_: object) -> None:
        self._graph.close()

    def read(self, source: Path | list[Path]) -> tuple[list[BoardView], dict[int, NDArray]]:
        """Each picture, and the corners of those that show a board, by their number."""
        views, found = [], {}
        with Frames(source, Inlet(read_as="gray16")) as frames:
            if frames.is_live:
                raise CalibrationError("a live camera has no last picture; save some first")
            for number in range(len(frames)):
                name = frames.label(number)
                try:
                    image = frames.read(number)
                except MediaError as error:
                    views.append(BoardView(name, fault=str(error)))
                    continue
                if len(corners := self._graph.run({"src": image})["dst"]):
                    self._require_size(name, image)
                    found[number] = corners
                fault = None if len(corners) else f"no {self._wanted} was found"
                views.append(BoardView(name, len(corners), fault=fault))
        return views, found

    def read_one(self, path: Path) -> NDArray:
        views, found = self.read(path)
        if len(views) > 1 or not found:
            fault = views[0].fault if len(views) == 1 else f"it holds {len(views)} pictures"
            raise CalibrationError(f"the plane can't be taken from {path.name}: {fault}")
        return found[0]

    def _require_size(self, name: str, image: NDArray) -> None:
        height, width = image.shape
        if not self._first:
            self._first, self.size = name, (width, height)
        if self.size != (width, height):
            sizes = f"{width}×{height}, and {self._first} is {self.size[0]}×{self.size[1]}"
            raise CalibrationError(f"{name} is {sizes}; all pictures must have one size")


def _places(corners: NDArray) -> tuple[NDArray, NDArray]:
    """Where the corners lie on the board, in squares, and in the picture."""
    board = np.column_stack([corners["column"], corners["row"], np.zeros(len(corners))])
    return board.astype(np.float32), np.column_stack([corners["x"], corners["y"]])


def _solve(views: list[NDArray], size: tuple[int, int]) -> tuple[Camera, list[float]]:
    """The camera, and the error of each view."""
    import cv2

    places = [_places(view) for view in views]
    chosen = np.linspace(0, len(views) - 1, min(len(views), _MOST_VIEWS)).round().astype(int)
    boards, pixels = zip(*(places[number] for number in chosen), strict=True)
    unknown: Any = None
    try:
        _, matrix, distortion, turns, _ = cv2.calibrateCamera(
            boards, pixels, size, unknown, unknown
        )
        misses = [_squared_misses(*each, matrix, distortion) for each in places]
    except cv2.error:
        raise CalibrationError("these pictures fix no camera; take more, of a flat board") from None
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    if not (normals @ normals.T).min() < math.cos(math.radians(_LEAST_TILT)):
        raise CalibrationError(
            "the board faces the same way in all the pictures, which leaves the focal length open; "
            "tilt it by some 30° to different sides"
        )
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    k1, k2, p1, p2, k3 = distortion.ravel().tolist()
    error = math.sqrt(np.concatenate(misses).mean())
    camera = Camera(fx, fy, cx, cy, k1, k2, p1, p2, k3, size, error=error)
    return camera, [math.sqrt(each.mean()) for each in misses]


def _squared_misses(board: NDArray, pixels: NDArray, matrix: Any, distortion: Any) -> Any:
    """For each corner of one picture, from where the camera shows it in the board's best pose."""
    import cv2

    _, turn, shift = cv2.solvePnP(board, pixels, matrix, distortion)
    shown = cv2.projectPoints(board.astype(float), turn, shift, matrix, distortion)[0]
    return np.square(shown[:, 0] - pixels).sum(axis=1)


def _plane(camera: Camera, corners: NDArray, square: float) -> tuple[float, ...]:
    """The homography from rays to the board, whose first corner is the origin.

    It comes from the board's pose, whose six numbers hold better beyond the board than eight would.
    """
    import cv2

    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    distortion = np.array([camera.k1, camera.k2, camera.p1, camera.p2, camera.k3])
    board, pixels = _places(corners)
    _, turn, shift = cv2.solvePnP(board.astype(float) * square, pixels, matrix, distortion)
    to_ray = np.column_stack([cv2.Rodrigues(turn)[0][:, :2], shift])
    return tuple(np.linalg.inv(to_ray).ravel().tolist())
