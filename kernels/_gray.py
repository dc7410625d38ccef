"""Any picture as one gray channel, for kernels that compare two views of a scene."""

from typing import Annotated

import pixloom as px
from pixloom.kernels._types import Image, Light, Picture
from pixloom.runtime.media.conversion_kernels import luma

View = Annotated[Picture[Light], px.Alpha.IGNORED]
"""A picture of which only the brightness counts."""


def brightness(src: Image) -> Image:
    """The luma of a colour picture, and otherwise its first channel."""
    return luma(src[0], src[1], src[2]).astype(src.dtype) if src.channels >= 3 else src[0]
