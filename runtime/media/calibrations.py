"""A camera's calibration, and its file: the YAML that OpenCV and ROS use."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pixloom.runtime import arguments
from pixloom.runtime.errors import MediaError
from pixloom.runtime.files import save_bytes
from pixloom.runtime.limits import MAX_CALIBRATION_BYTES
from pixloom.runtime.media.texts import read_text

LENS = ("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3")
SIZE = ("image_width", "image_height")
PLANE = tuple(f"h{row}{column}" for row in "123" for column in "123")
"""The columns of the homography that takes a ray to millimetres on the plane."""

_MATRIX, _DISTORTION, _PLANE = "camera_matrix", "distortion_coefficients", "plane_homography"
_ERROR = "avg_reprojection_error"
_MODELS = ("plumb_bob", "rational_polynomial")


@dataclass(frozen=True)
class Camera:
    """A pinhole with Brown-Conrady distortion. The numbers mean what they do in OpenCV."""

    fx: float
    fy: float
    cx: float
    cy: float
    k1: float = 0.0
    k2: float = 0.0
    p1: float = 0.0
    p2: float = 0.0
    k3: float = 0.0
    size: tuple[int, int] | None = None
    """The width and the height of the images that it holds for."""
    plane: tuple[float, ...] | None = None
    """Row by row, the homography from a ray (x, y, 1) to millimetres on a plane."""
    error: float | None = None
    """The RMS distance in pixels between the boards' corners and where the model puts them."""

    def cells(self) -> dict[str, float]:
        """As the row of a table."""
        found = {name: getattr(self, name) for name in LENS}
        for names, numbers in ((SIZE, self.size), (PLANE, self.plane)):
            found |= zip(names, numbers, strict=True) if numbers else {}
        return found

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file for `read_camera`, which OpenCV's `FileStorage` reads too."""
        matrices = {
            _MATRIX: (3, (self.fx, 0, self.cx, 0, self.fy, self.cy, 0, 0, 1)),
            _DISTORTION: (1, (self.k1, self.k2, self.p1, self.p2, self.k3)),
        } | ({_PLANE: (3, self.plane)} if self.plane else {})
        lines = ["%YAML 1.2", "---"]
        lines += [f"{name}: {side}" for name, side in zip(SIZE, self.size or (), strict=False)]
        for name, (rows, numbers) in matrices.items():
            data = ", ".join(repr(float(number)) for number in numbers)
            fields = (f"rows: {rows}", f"cols: {len(numbers) // rows}", "dt: d", f"data: [{data}]")
            lines += [f"{name}: !!opencv-matrix", *(f"  {field}" for field in fields)]
        lines += [] if self.error is None else [f"{_ERROR}: {self.error:.4f}"]
        file = arguments.path("the camera's file", path)
        try:
            save_bytes(file, "\n".join([*lines, ""]).encode())
        except OSError as error:
            raise MediaError(f"{file} can't be written: {error.strerror}") from None


def load_camera(path: Path) -> Camera:
    """Raises MediaError with the cause, and its line if it has one."""
    entries = _entries(path)
    if _MATRIX not in entries:
        raise MediaError(f"it has no {_MATRIX}")
    fx, skew, cx, below, fy, cy, *last = _numbers(entries, _MATRIX, 9)
    if not (fx > 0 and fy > 0 and [skew, below, *last] == [0, 0, 0, 0, 1]):
        raise _fault(entries[_MATRIX], f"{_MATRIX} must be fx, 0, cx, 0, fy, cy, 0, 0, 1")
    for name, known in (("distortion_model", _MODELS), ("fisheye_model", ("0",))):
        if name in entries and entries[name].value not in known:
            raise _fault(entries[name], "only a lens with k1, k2, p1, p2 and k3 is supported")
    if _DISTORTION not in entries:
        raise MediaError(f"it has no {_DISTORTION}; a lens that bends nothing has five zeros")
    distortion = _numbers(entries, _DISTORTION, 4, 5, 8, 12, 14)
    if any(distortion[5:]):
        raise _fault(entries[_DISTORTION], "coefficients after k3 aren't supported; fit five")
    size = None
    if entries.keys() & SIZE:
        if absent := set(SIZE) - entries.keys():
            raise MediaError(f"it has no {absent.pop()}")
        size = _side(entries, SIZE[0]), _side(entries, SIZE[1])
    plane = tuple(_numbers(entries, _PLANE, 9)) if _PLANE in entries else None
    k1, k2, p1, p2, k3 = [*distortion, 0.0][:5]
    return Camera(fx, fy, cx, cy, k1, k2, p1, p2, k3, size, plane)


def _entries(path: Path) -> dict[str, Any]:
    """The file's nodes by name. They are never made into objects, so their tags don't matter."""
    import yaml

    text = read_text(path, MAX_CALIBRATION_BYTES)
    try:
        # Before version 5, OpenCV wrote a first line that isn't YAML.
        root = yaml.compose(text.replace("%YAML:", "#YAML:", 1), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise MediaError(f"{line}it is no valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise MediaError("it is no valid YAML") from None
    if root is None or root.id != "mapping":
        raise MediaError(f"it is no YAML file with a {_MATRIX}")
    return _fields(root)


def _fields(node: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in node.value:
        if found.setdefault(str(key.value), value) is not value:
            raise _fault(key, f"{key.value} is given twice")
    return found


def _fault(node: Any, message: str) -> MediaError:
    return MediaError(f"line {node.start_mark.line + 1}: {message}")


def _numbers(entries: dict[str, Any], name: str, *counts: int) -> list[float]:
    """From a matrix's `data`, a list, or a list of rows."""
    node = entries[name]
    data = _fields(node).get("data", node) if node.id == "mapping" else node
    rows = [_items(row) for row in _items(data)]
    # Counted before they are listed, since aliases let a short file repeat a long row many times.
    if (count := sum(map(len, rows))) not in counts:
        wanted = " or ".join(map(str, counts[:2]))
        raise _fault(node, f"{name} needs {wanted} numbers, and has {count}")
    return [_number(cell, name) for row in rows for cell in row]


def _items(node: Any) -> Any:
    return node.value if node.id == "sequence" else [node]


def _number(node: Any, name: str) -> float:
    try:
        if math.isfinite(number := float(node.value)):
            return number
    except (TypeError, ValueError):
        pass
    shown = f"{node.value!r:.40}" if node.id == "scalar" else f"a {node.id}"
    raise _fault(node, f"{name} needs a number, and has {shown}")


def _side(entries: dict[str, Any], name: str) -> int:
    side = _number(entries[name], name)
    if not (side.is_integer() and 0 < side < 2**31):
        raise _fault(entries[name], f"{name} must be a whole number of pixels, and is {side:g}")
    return int(side)
