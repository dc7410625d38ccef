"""Where a detector's tensors hold each candidate's box, scores and key points."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels.networks._codings import Coding

PointCount = Annotated[int, px.Structural, px.Range(0, 256)]
Scales = Annotated[tuple[float, ...] | None, px.Structural, px.Range(1e-12, 1e12)]
ZeroPoints = Annotated[tuple[int, ...] | None, px.Structural]

Form = Literal["NF", "FN", "NCHW", "NHWC", "AHWF"]
"""A tensor's last dimensions. N counts candidates, F the numbers of one, and A a cell's anchors."""

FIELDS = ("boxes", "objectness", "scores", "points")


class Source(NamedTuple):
    """A tensor whose real numbers are `(tensor - zero_point) * scale`."""

    tensor: Any
    scale: float = 1
    zero_point: int = 0


class Field(NamedTuple):
    """`count` of each candidate's `total` numbers in a tensor, from the one at `first`."""

    source: Source
    form: Form
    total: Any
    first: Any
    count: Any


def sources(
    tensors: Mapping[str, Any], scale: Sequence[float] | None, zero_point: Sequence[int] | None
) -> dict[str, Source]:
    """The tensors by their ports, each integer one with the quantisation given, or else its own."""
    quantised = [name for name, tensor in tensors.items() if not tensor.dtype.is_float]
    for name, given in (("scale", scale), ("zero_point", zero_point)):
        if given and len(given) not in (1, len(quantised)):
            ports = ", ".join(quantised) or "there is none"
            raise px.PortError(name, f"needs one value, or one for each integer input: {ports}")
    found = {name: Source(tensor) for name, tensor in tensors.items()}
    for i, name in enumerate(quantised):
        tensor = tensors[name]
        if not (scale or tensor.quantisation):
            raise px.PortError(
                name, f"gets {tensor.dtype}; give the network's scale and zero_point"
            )
        step, zero = tensor.quantisation or (1, 0)
        step = scale[i % len(scale)] if scale else step
        found[name] = Source(tensor, step, zero_point[i % len(zero_point)] if zero_point else zero)
    return found


def split(
    port: str, source: Source, form: Form, total: Any, names: Iterable[str], coding: Coding,
    points: int,
) -> dict[str, Field]:  # fmt: skip
    """A tensor's fields. The classes take the numbers that are left, or else the key points do."""
    fixed = {"boxes": 4 * coding.bins, "points": points * coding.point_numbers}
    counts: dict[str, Any] = {name: fixed.get(name, 1) for name in names}
    if "scores" in counts and "stated" not in counts:
        rest, least = "scores", coding.first_class + 1
    else:
        rest, least = "points" * ("scores" not in counts and not points), 0
    taken = sum(count for name, count in counts.items() if name != rest)
    advice = f"{port} can't have {{}} numbers for each box; choose another coding"
    px.require(total >= taken + least if rest in counts else total == taken, advice, total)
    if rest in counts:
        counts[rest] = px.max(total - taken, least)
    if rest == "points" and rest in counts:
        if (numbers := px.known(counts[rest])) is None:
            raise px.PortError("point_count", f"must be given, since the size of {port} is open")
        px.require(numbers % coding.point_numbers == 0, advice, total)
        counts[rest] = numbers
    fields, first = {}, 0
    for name, count in counts.items():
        if px.known(count) != 0:
            fields[name] = Field(source, form, total, first, count)
        first += count
    return fields
