"""Taking channels apart and putting them together."""

from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._types import Flag, Gray, Image, Light, Number
from pixloom.runtime.limits import MAX_CHANNELS

Channel = Annotated[int, px.Structural, px.Range(0, MAX_CHANNELS - 1)]
_UP_TO_FOUR = px.Channels(1, 2, 3, 4)
_PORT_NAMES = "abcd"


def _picked(name: str, src: Image, channel: int) -> Image:
    if channel >= src.channels:
        raise px.PortError(name, f"is {channel}, and the last channel is {src.channels - 1}")
    return src.channel(channel)


@px.kernel(aliases="access_channel, pick channel, red, green, blue, band")
def extract_channel(
    src: px.Image[Number], channel: Channel = 0
) -> Annotated[px.Image[Number], px.Channels(1)]:
    """One channel of an image. They count from 0, so red is 0 and blue is 2.

    Args:
        channel: Which channel to take, counted from 0.
    """
    return _picked("channel", src, channel)


@px.kernel(aliases="mixChannels, BGR2RGB, Arrange Channels, swap channels, bgr")
def reorder_channels(
    src: px.Image[Number], order: tuple[Channel, ...] = (2, 1, 0)
) -> px.Image[Number]:
    """The channels that `order` lists, which may repeat or drop some. 2, 1, 0 swaps RGB and BGR.

    Args:
        order: For each channel of the result, the input's channel that it is, counted from 0.
    """
    return px.stack([_picked("order", src, channel) for channel in order])


def _channel_ports(count: int) -> tuple[list[px.Port], list[px.Port]]:
    return [], [px.Port(name, channels=(1,)) for name in _PORT_NAMES[:count]]


@px.kernel(ports=_channel_ports, aliases="split, decompose3, separate channels")
def split_channels(
    src: Annotated[px.Image[Number], px.Channels(3, 2, 4)],
    count: Annotated[int, px.Structural, px.Range(2, 4)] = 3,
) -> dict[str, Any]:
    """The first `count` channels, each as an image: red is `a`, green is `b` and blue is `c`.

    Args:
        count: How many channels get an output.
    """
    if count > src.channels:
        raise px.PortError("count", f"is {count}, and the image has {src.channels} channels")
    return dict(zip(_PORT_NAMES[:count], src, strict=False))


@px.kernel(aliases="merge, compose3, Merge Channels, dstack, stack channels")
def combine_channels(
    a: Annotated[px.Image[Number], _UP_TO_FOUR],
    b: Annotated[px.Image[Number], _UP_TO_FOUR],
    c: Annotated[px.Image[Number], _UP_TO_FOUR] | None = None,
    d: Annotated[px.Image[Number], _UP_TO_FOUR] | None = None,
    alpha: Flag = False,
) -> px.Image[Number]:
    """One image with the channels of all that are wired, in order.

    With `alpha`, the last channel is the result's alpha.

    Args:
        alpha: Whether the last channel is the result's alpha.
    """
    combined = px.stack([part for part in (a, b, c, d) if part is not None])
    return combined.holding(alpha=combined.channels - 1, white=a.peak) if alpha else combined


@px.kernel(aliases="RGB2RGBA, gray2rgba, transparency, opacity")
def add_alpha(
    src: Annotated[px.Image[Light], px.Channels(3, 1)],
    alpha: Gray[Light] | None = None,
) -> Annotated[px.Image[Light], px.Channels(4, 2)]:
    """RGB to RGBA, or grey to grey with alpha. With `alpha` unwired, the result is opaque."""
    opaque = px.cast(src.peak, src.dtype)
    if alpha is None:
        return px.stack(src, opaque).holding(alpha=src.channels, white=src.peak)
    # Through `with_alpha_of`, alpha's white becomes the image's.
    carrier = px.stack(alpha, alpha).holding(alpha=1, white=alpha.peak)
    return src.holding(white=src.peak).with_alpha_of(carrier)


@px.kernel(aliases="RGBA2RGB, rgba2rgb, remove transparency")
def drop_alpha(src: px.Image[Number]) -> px.Image[Number]:
    """The image without its alpha. The colours are kept as they are.

    Of four channels that don't say which is alpha, the last is dropped.
    """
    return px.stack(list(src)[:3]) if (src.channels, src.alpha) == (4, None) else src.colours
