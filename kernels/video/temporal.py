"""Kernels that remember earlier frames."""

from typing import Annotated

import pixloom as px
from pixloom.kernels._types import Number, Share, precise


@px.kernel(aliases="previous frame, last frame, feedback, memory")
def delay(
    src: Annotated[px.Tensor[Number], px.Later], first: px.Tensor[Number] | None = None
) -> px.Tensor[Number]:
    """The previous frame. The first frame gives `first`, or else itself.

    With `first` wired, which gives the type and the size, `src` may close a cycle.
    """
    state = px.State(src if first is None else first)
    state.keep(src)
    return state.previous


@px.kernel(aliases="accumulateWeighted, background model, temporal smoothing, moving average")
def running_average(
    src: Annotated[px.Tensor[Number], px.Alpha.WEIGHTED], rate: Share = 0.05
) -> px.Tensor[Number]:
    """The recent frames' average, which moves towards each new frame by the share `rate`.

    It starts as the first frame, and is kept in floats, so a small `rate` still moves it. As a
    background, it forgets what stood still after about `3 / rate` frames.

    Args:
        rate: The share of each new frame, from 0 to 1. Less remembers longer.
    """
    now = precise(src)
    state = px.State(now)
    average = state.previous + (now - state.previous) * rate
    state.keep(average)
    return average
