"""Reads QR codes, Data Matrix and bar codes, through zxing-cpp."""

from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

import pixloom as px
from pixloom.kernels._types import Light
from pixloom.runtime.media.conversion_kernels import LUMA

Kind = Literal[
    "any", "qr", "data_matrix", "aztec", "pdf417", "bars", "ean_upc", "code128", "code39", "itf"
]
_FORMATS = {
    "any": "AllReadable", "qr": "QRCode", "data_matrix": "DataMatrix", "aztec": "Aztec",
    "pdf417": "PDF417", "bars": "AllLinear", "ean_upc": "EANUPC", "code128": "Code128",
    "code39": "Code39", "itf": "ITF",
}  # fmt: skip
_LUMA = np.array(LUMA, np.float32)
_COLUMNS = {
    "text": str, "format": str, "x": px.f32, "y": px.f32, "angle": px.f32, "points": list[px.Point]
}  # fmt: skip


class Codes(NamedTuple):
    codes: px.Table[px.Polygon, px.Pose]


def _library() -> Any:
    import zxingcpp  # only a graph that reads codes pays for loading it

    return zxingcpp


def _row(code: Any) -> tuple[Any, ...]:
    at = code.position
    corners = [(p.x, p.y) for p in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)]
    a, b, c, d = np.array(corners, float)
    dx, dy = b - a + c - d
    return (
        code.text,
        str(code.format),
        *(a + b + c + d) / 4,
        np.degrees(np.arctan2(dy, dx)),
        corners,
    )


def _gray_bytes(image: NDArray[Any]) -> NDArray[np.uint8]:
    """With the brightest as 255. What is clear counts as white paper."""
    if image.ndim == 2 and image.dtype == np.uint8:
        return image
    planes = np.nan_to_num(np.atleast_3d(image).astype(np.float32), posinf=0).clip(0)
    colours = planes[:, :, :3] if planes.shape[2] > 2 else planes[:, :, :1]
    gray = colours @ (_LUMA if colours.shape[2] == 3 else _LUMA[:1])
    gray /= gray.max() or 1
    if planes.shape[2] > colours.shape[2]:
        gray = 1 - (1 - gray) * planes[:, :, -1] / (planes[:, :, -1].max() or 1)
    return np.asarray(255 * gray + 0.5, np.uint8)


@px.host(
    gives=lambda: Codes(px.table((256, 1 << 16), **_COLUMNS)),
    prepare=_library,
    aliases="QRCodeDetector, BarcodeDetector, find_bar_code, find_data_code_2d, zxing, barcode, "
    "QR code, Data Matrix",
)
def read_codes(
    src: Annotated[px.Image[Light], px.Channels(1, 2, 3, 4)], kind: Kind = "any"
) -> Codes:
    """Read QR codes, Data Matrix and bar codes, by a library that isn't part of emitted C.

    Each code has its `text`, its `format`, its centre `x`, `y`, the `angle` along which it reads,
    and its four corners as `points`. The rows go from the top of the image down.

    Args:
        kind: The codes to look for. `bars` is every linear code. One kind is faster than `any`.
    """
    zxing = _library()
    formats = getattr(zxing.BarcodeFormat, _FORMATS[kind])
    found = zxing.read_barcodes(_gray_bytes(np.asarray(src)), formats=formats)
    rows = sorted(map(_row, found), key=lambda row: (row[3], row[2]))
    return Codes({name: [row[i] for row in rows] for i, name in enumerate(_COLUMNS)})
