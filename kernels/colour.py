"""Colour spaces and channels. Colour is RGB."""

from typing import Annotated

import pixloom as px
from pixloom.kernels._types import Light


@px.kernel
def rgb_to_gray(
    src: Annotated[px.Image[Light], px.Channels(3, 4)],
) -> Annotated[px.Image[Light], px.Channels(1)]:
    """The luma of a colour image, with the weights of BT.601. Alpha is ignored."""
    r, g, b, *_ = src
    if src.dtype.is_float:
        return r * 0.299 + g * 0.587 + b * 0.114
    return (r * 9798 + g * 19235 + b * 3735 + (1 << 14)) >> 15
