"""Kernels that remember earlier frames."""

from typing import Annotated

import pixloom as px
from pixloom.kernels._types import Number


@px.kernel
def delay(
    src: Annotated[px.Tensor[Number], px.Later], first: px.Tensor[Number] | None = None
) -> px.Tensor[Number]:
    """The previous frame. The first frame gives `first`, or else itself.

    With `first` wired, which gives the type and the size, `src` may close a cycle.
    """
    state = px.State(src if first is None else first)
    state.keep(src)
    return state.previous
