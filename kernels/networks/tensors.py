"""From an image to a network's input, and back."""

import pixloom as px
from pixloom.kernels._types import Number, per_channel
from pixloom.kernels.networks._layouts import Layout, as_rows, channels_first, image_shape
from pixloom.runtime.ir.arithmetic import ONE, grid_of
from pixloom.runtime.ir.images import Coord
from pixloom.runtime.limits import MAX_CHANNELS


@px.kernel(aliases="blobFromImage, standardise, preprocess, normalise for a network")
def mean_scale(
    src: px.Image[Number], mean: tuple[float, ...] = (0.0,), scale: tuple[float, ...] = (1 / 255,)
) -> px.Image[px.f32]:
    """`(src - mean) * scale` as f32, with one value for all channels or a value for each.

    Args:
        mean: What is subtracted: one value, or one for each channel.
        scale: What the difference is multiplied by: one value, or one for each channel.
    """
    return (src.astype(px.f32) - per_channel("mean", mean, src)) * per_channel("scale", scale, src)


@px.kernel(aliases="blobFromImage, image to tensor, channels first, planar")
def to_nchw(src: px.Image[Number]) -> px.Tensor[Number]:
    """An image (HWC) as a tensor of the shape (1, channels, height, width)."""
    return px.planes(src)


@px.kernel(aliases="image to tensor, channels last, add batch dimension")
def to_nhwc(src: px.Image[Number]) -> px.Tensor[Number]:
    """An image (HWC) as a tensor of the shape (1, height, width, channels)."""
    if src.channels > 1:
        return px.Value(src.expr, (ONE, *src.dims), src.dtype, "NHWC")
    dims = (ONE, *src.dims, ONE)
    position: px.Value[px.s32] = px.Value(Coord.make(grid_of(dims), "y"), tuple(grid_of(dims)))
    pixels = src.gather(position % src.width, position // src.width)
    return px.Value(pixels.expr, dims, src.dtype, "NHWC")


@px.kernel(aliases="imagesFromBlob, tensor to image")
def to_image(src: px.Tensor[Number], layout: Layout = "auto") -> px.Image[Number]:
    """A 4-D tensor with a batch of one as an image (HWC).

    Args:
        layout: The order of the tensor's dimensions. `auto` tells it from their sizes.

    Shown with: src="tensor"
    """
    height, width, channels = image_shape(src, layout)
    if (count := px.known(channels)) is None or count > MAX_CHANNELS:
        raise px.PortError("src", f"needs a fixed number of channels, at most {MAX_CHANNELS}")
    x, y = px.coords(width=width, height=height)
    if src.channels > 1:
        return as_rows(src).gather(x, y)
    if channels_first(src, layout):
        return px.stack(as_rows(src).gather(x, c * height + y) for c in range(count))
    return px.stack(as_rows(src).gather(c, y * width + x) for c in range(count))
