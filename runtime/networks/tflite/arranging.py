"""TFLite's operators that move elements, and those that make shapes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pixloom.runtime.networks import sizes
from pixloom.runtime.networks.layers import arranging, elementwise, selecting
from pixloom.runtime.networks.sizes import Size, identity, plain
from pixloom.runtime.networks.tensors import Tensor, UnsupportedError, listed
from pixloom.runtime.networks.tflite.operation import Operation, Operator

_END = 1 << 31


def _listed(option: Any) -> list[int]:
    return [] if option is None else [*map(int, option)]


def _reshape(op: Operation) -> Tensor:
    shape = op.optional(1)
    if shape is not None and shape.rank == 1:
        return arranging.reshape(op.x, shape.numbers())
    return arranging.reshape(op.x, _listed(op.option("newShape", None)))


def _pairs(op: Operation, position: int) -> list[tuple[Size, Size]]:
    numbers = op.numbers(position)
    return [*zip(numbers[::2], numbers[1::2], strict=True)]


def _slice(op: Operation) -> Tensor:
    x = op.x
    for axis, (first, count) in enumerate(zip(op.numbers(1), op.numbers(2), strict=True)):
        x = arranging.cut(x, axis, first, _END if identity(count) == -1 else first + count)
    return x


def _strided_slice(op: Operation) -> Tensor:
    x, axis = op.x, 0
    cuts = [*zip(op.numbers(1), op.numbers(2), op.numbers(3), strict=True)]
    for position, (start, stop, step) in enumerate(cuts):
        masks = ("begin", "end", "ellipsis", "newAxis", "shrinkAxis")
        from_start, to_end, skips, adds, drops = (
            op.option(f"{m}Mask") >> position & 1 for m in masks
        )
        if skips:
            later = (
                len(cuts) - position - 1 - (op.option("newAxisMask") >> position + 1).bit_count()
            )
            axis = x.rank - later
        elif adds:
            x, axis = arranging.unsqueeze(x, [axis]), axis + 1
        elif drops:
            first = plain(arranging.position(0 if from_start else start, x.shape[axis]))
            x = arranging.squeeze(arranging.cut(x, axis, first, first + 1), [axis])
        else:
            stop = start + stop if op.option("offset") else stop
            start = (0 if step > 0 else _END) if from_start else start
            stop = (_END if step > 0 else -_END) if to_end else stop
            x, axis = arranging.cut(x, axis, start, stop, step), axis + 1
    return x


def _split(op: Operation) -> list[Tensor]:
    (axis,), x, count = op.numbers(0), op.operand(1), len(op.output_types)
    return arranging.split(x, axis, [plain(x.shape[axis] // count)] * count)


def _split_by_sizes(op: Operation) -> list[Tensor]:
    parts, (axis,) = op.numbers(1), op.numbers(2)
    rest = plain(op.x.shape[axis] - sum(parts) - 1)
    return arranging.split(op.x, axis, [rest if identity(size) == -1 else size for size in parts])


def _pack(op: Operation) -> Tensor:
    axis = op.option("axis")
    return arranging.concat([arranging.unsqueeze(x, [axis]) for x in op.operands], axis)


def _unpack(op: Operation) -> list[Tensor]:
    axis = op.option("axis")
    parts = arranging.split(op.x, axis, [1] * len(op.output_types))
    return [arranging.squeeze(part, [axis]) for part in parts]


def _gather(op: Operation) -> Tensor:
    if op.option("batchDims"):
        raise UnsupportedError("with batch dimensions")
    return arranging.gather(op.x, op.operand(1), op.option("axis"))


def _reverse(op: Operation) -> Tensor:
    x = op.x
    for axis in op.numbers(1):
        x = arranging.cut(x, axis, _END, -_END, -1)
    return x


def _space_to_batch(op: Operation) -> Tensor:
    """Older converters write a dilated convolution with this and its reverse around it."""
    block, margins = op.numbers(1), _pairs(op, 2)
    x = arranging.pad(op.x, [(0, 0), *margins, (0, 0)], "constant")
    batch, *spatial, channels = x.shape
    shape = [plain(size // side) for size, side in zip(spatial, block, strict=True)]

    def source(item: Any, *index: Any) -> Sequence[Any]:
        cell, places = item // batch, list[Any]()
        for at, side in reversed([*zip(index[:-1], block, strict=True)]):
            places.insert(0, at * side + cell % side)
            cell //= side
        return (item % batch, *places, index[-1])

    return arranging.remapped(x, (batch * sizes.product(block), *shape, channels), source)


def _batch_to_space(op: Operation) -> Tensor:
    block, crops, (items, *spatial, channels) = op.numbers(1), _pairs(op, 2), op.x.shape
    batch = plain(items // sizes.product(block))
    shape = [n * side - sum(crop) for n, side, crop in zip(spatial, block, crops, strict=True)]

    def source(item: Any, *index: Any) -> Sequence[Any]:
        cell, places = 0, []
        for at, side, (before, _) in zip(index[:-1], block, crops, strict=True):
            cell = cell * side + (at + before) % side
            places.append((at + before) // side)
        return (cell * batch + item, *places, index[-1])

    return arranging.remapped(op.x, (batch, *shape, channels), source)


def _range(op: Operation) -> Tensor:
    (start,), (stop,), (step,) = map(op.numbers, range(3))
    return elementwise.counting(start, stop, step, op.x.dtype)


OPERATORS: dict[str, Operator] = {
    "BATCH_TO_SPACE_ND": _batch_to_space,
    "BROADCAST_TO": lambda op: arranging.expand(op.x, op.numbers(1)),
    "CONCATENATION": lambda op: arranging.concat(op.operands, op.option("axis")),
    "DEPTH_TO_SPACE": lambda op: arranging.depth_to_space(op.x, op.option("blockSize"), 3),
    "EXPAND_DIMS": lambda op: arranging.unsqueeze(op.x, op.numbers(1)),
    "FILL": lambda op: arranging.expand(op.operand(1), op.numbers(0)),
    "GATHER": _gather,
    "GATHER_ND": lambda op: arranging.gather_slices(op.x, op.operand(1)),
    "MIRROR_PAD": lambda op: arranging.pad(
        op.x, _pairs(op, 1), "symmetric" if op.option("mode") else "reflect"
    ),
    "PACK": _pack,
    "PAD": lambda op: arranging.pad(op.x, _pairs(op, 1), "constant"),
    "PADV2": lambda op: arranging.pad(op.x, _pairs(op, 1), "constant", op.optional(2)),
    "RANGE": _range,
    "RESHAPE": _reshape,
    "REVERSE_V2": _reverse,
    "SHAPE": lambda op: listed(op.x.shape, (op.x.rank,), op.output_types[0]),
    "SLICE": _slice,
    "SPACE_TO_BATCH_ND": _space_to_batch,
    "SPACE_TO_DEPTH": lambda op: arranging.space_to_depth(op.x, op.option("blockSize"), 3),
    "SPLIT": _split,
    "SPLIT_V": _split_by_sizes,
    "SQUEEZE": lambda op: arranging.squeeze(op.x, _listed(op.option("squeezeDims", None))),
    "STRIDED_SLICE": _strided_slice,
    "TILE": lambda op: arranging.tile(op.x, op.numbers(1)),
    "TOPK_V2": lambda op: selecting.top_k(op.x, -1, op.numbers(1)[0]),
    "TRANSPOSE": lambda op: arranging.transpose(op.x, op.numbers(1)),
    "UNPACK": _unpack,
}
