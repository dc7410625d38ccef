"""What the kernels around a network share: tensors as rows, and the names of classes."""

from pathlib import Path
from typing import Any, Literal

import pixloom as px
from pixloom.kernels._types import Image
from pixloom.runtime.files import read_once
from pixloom.runtime.limits import MAX_LABELS_BYTES
from pixloom.runtime.media.texts import read_text

Layout = Literal["auto", "NCHW", "NHWC"]
"""`auto` is the layout that the tensor has."""
Names = tuple[str, ...]


def as_rows(src: Image) -> Image:
    """A tensor as an image, whose width is its last dimension and whose height is the others."""
    if not src.dims:
        raise px.PortError("src", "needs a tensor with dimensions, and gets a scalar")
    return px.Value(src.expr, tuple(src.expr.size), src.declared)


def channels_first(src: Image, layout: Layout) -> bool:
    chosen = src.layout if layout == "auto" else layout
    if chosen is None:
        raise px.PortError("layout", "the tensor doesn't say its layout; choose NCHW or NHWC")
    if chosen == "NCHW" and src.channels > 1:
        raise px.PortError("layout", "the tensor has its channels last; choose NHWC")
    return chosen == "NCHW"


def image_shape(src: Image, layout: Layout) -> tuple[Any, Any, Any]:
    """The height, width and channels of a 4-D tensor that holds one image."""
    if len(src.shape) != 4:
        raise px.PortError("src", f"needs a 4-D tensor, and gets a {src.tensor.type}")
    batch, *sizes = src.shape
    px.require(batch == 1, "the batch must be 1, and is {}", batch)
    a, b, c = sizes
    return (b, c, a) if channels_first(src, layout) else (a, b, c)


def _read_text(path: Path) -> str:
    return read_text(path, MAX_LABELS_BYTES)


def class_names(labels: Path | None, names: tuple[str, ...]) -> tuple[str, ...]:
    """The lines of the file `labels`, or else `names`."""
    if not labels:
        return names
    if names:
        raise px.PortError("names", "give the names here or in the labels file, and not in both")
    try:
        text = read_once(labels, _read_text).rstrip()
    except px.MediaError as error:
        raise px.PortError("labels", f"{Path(labels).name}: {error}") from None
    if not text:
        raise px.PortError("labels", f"{Path(labels).name} is empty; it needs a name on each line")
    return tuple(line.strip() for line in text.split("\n"))


def label_column(names: tuple[str, ...], classes: Any) -> dict[str, tuple[str, ...]]:
    """The column that shows a class by its name, if the classes have names."""
    if not names:
        return {}
    message = f"there are {len(names)} labels, and the scores are of {{}} classes"
    px.require(classes == len(names), message, classes)
    return {"label": names}
