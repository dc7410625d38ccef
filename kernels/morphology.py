"""Growing and shrinking bright areas."""

import pixloom as px
from pixloom.kernels._types import Number, Window
from pixloom.kernels._windows import extreme


@px.kernel
def erode(src: px.Image[Number], size: Window = 3) -> px.Image[Number]:
    """The least value in a square around each pixel."""
    return extreme(extreme(src, "y", size // 2, px.min), "x", size // 2, px.min)


@px.kernel
def dilate(src: px.Image[Number], size: Window = 3) -> px.Image[Number]:
    """The greatest value in a square around each pixel."""
    return extreme(extreme(src, "y", size // 2, px.max), "x", size // 2, px.max)
