"""From images to masks."""

import pixloom as px
from pixloom.kernels._types import Number


@px.kernel
def threshold(src: px.Image[Number], level: Number) -> px.Mask:
    """A mask of the pixels above `level`."""
    return src > level
