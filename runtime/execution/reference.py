"""The reference back end: the IR evaluated on whole NumPy arrays, with nothing fused."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pixloom.runtime.execution.interpreter import run_loop
from pixloom.runtime.execution.reference_each import run_each
from pixloom.runtime.ir import semantics
from pixloom.runtime.ir.calls import Call, Result
from pixloom.runtime.ir.dtypes import string
from pixloom.runtime.ir.each import EachRoutine
from pixloom.runtime.ir.element_semantics import evaluate
from pixloom.runtime.ir.elements import Compute, is_operand
from pixloom.runtime.ir.expr import Expr, Fill, Stack, walk
from pixloom.runtime.ir.images import (
    Array,
    Border,
    Channel,
    Coord,
    Copy,
    Data,
    Gather,
    Histogram,
    Pack,
    Planes,
    Reduce,
    Sample,
    Tile,
    Unpack,
)
from pixloom.runtime.ir.job import Job
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Pointwise, Symbol
from pixloom.runtime.ir.routines import HostRoutine, Routine
from pixloom.runtime.ir.scalars import Scalars
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.library.hosts import run_host


class Reference:
    """Runs a job. Every value is an array of (height, width, channels), 1×1 for a scalar."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def bind(self, scalars: Scalars) -> None:
        self._scalars = scalars

    def run(self, arrays: Mapping[tuple[str, str], NDArray]) -> None:
        job = self.job
        results = {("output", name): tensor.expr for name, tensor in job.outputs.items()}
        results |= {("next", array.name): expr for array, expr in job.states.items()}
        order = list(filter(is_operand, walk([*job.effects, *results.values()])))
        uses = Counter([*results.values(), *(arg for expr in order for arg in _operands(expr))])
        self._read = {(expr.source, expr.index) for expr in order if isinstance(expr, Result)}
        values: dict[Expr, Any] = {}
        with np.errstate(all="ignore"):
            for expr in order:
                if isinstance(expr, Array):
                    value = arrays["state" if expr in job.states else "input", expr.name]
                else:
                    value = self._evaluate(expr, [values[arg] for arg in _operands(expr)])
                values[expr] = value if isinstance(expr, Call) else self._shaped(expr, value)
                uses.subtract(_operands(expr))
                for arg in _operands(expr):
                    if not uses[arg]:
                        values.pop(arg, None)
        for key, expr in results.items():
            arrays[key].reshape(values[expr].shape, copy=False)[...] = values[expr]

    def _shape(self, expr: Expr) -> tuple[int, ...]:
        return (*(self._scalars.all(expr.grid) if expr.grid else (1, 1)), expr.channels)

    def _shaped(self, expr: Expr, value: Any) -> NDArray:
        array = np.asarray(value, semantics.working_type(expr.dtype))
        shape = self._shape(expr)
        return array.reshape(shape) if isinstance(expr, Array) else np.broadcast_to(array, shape)

    def _evaluate(self, expr: Expr, operands: list[Any]) -> Any:
        if isinstance(expr, Pointwise):
            return semantics.apply(expr.op, expr.dtype, operands)
        if isinstance(expr, Call):
            return self._call(expr, operands)
        height, width, channels = shape = self._shape(expr)
        match expr:
            case Const() | Symbol():
                return self._scalars(expr)
            case Coord():
                return np.indices(shape, sparse=True)[expr.axis == "x"]
            case Data():
                return np.frombuffer(expr.content, expr.dtype.numpy).reshape(shape)
            case Channel():
                return operands[0][:, :, expr.index, None]
            case Stack():
                return np.concatenate(np.broadcast_arrays(*operands), axis=2)
            case Sample():
                at = expr.sampling
                ys, xs = np.arange(height) * at.sy + at.dy, np.arange(width) * at.sx + at.dx
                return _sample(operands[0], ys, xs, at.border)
            case Tile():
                cells = np.array(operands).reshape(expr.down, expr.across, *operands[0].shape)
                return cells.transpose(2, 0, 3, 1, 4).reshape(shape)
            case Gather():
                source, x, y = operands
                y, x = np.clip(y, 0, len(source) - 1), np.clip(x, 0, source.shape[1] - 1)
                return source[y, x, np.arange(source.shape[2])]
            case Pack():
                bits = np.pad(operands[0][:, :, 0] != 0, ((0, 0), (0, -operands[0].shape[1] % 32)))
                return np.packbits(bits, 1, "little").view("<u4")[:, :, None]
            case Unpack():
                words = operands[0][:, :, 0].astype("<u4", order="C").view(np.uint8)
                return np.unpackbits(words, 1, width, "little")[:, :, None] * 255
            case Planes():
                return operands[0].transpose(2, 0, 1).reshape(shape)
            case Reduce():
                return _reduce(expr, operands[0].astype(semantics.working_type(expr.dtype)))
            case Histogram():
                counts = np.zeros(shape, np.int64)
                for c in range(channels):
                    counts[0, :, c] = np.bincount(operands[0][:, :, c].ravel(), minlength=width)
                return counts
            case Compute():
                return evaluate(expr, dict(zip(expr.operands, operands, strict=True)))
            case Result():
                return operands[0][expr.index]
        assert isinstance(expr, Fill | Copy)
        return operands[0]

    def _call(self, call: Call, operands: list[NDArray]) -> list[NDArray]:
        routine = call.routine
        args = [
            value.astype(arg.dtype.numpy) if position < routine.arrays
            else value.flat[0] if arg.dtype is string else value.item()
            for position, (arg, value) in enumerate(zip(call.args, operands, strict=True))
        ]  # fmt: skip
        results = [
            np.zeros((args[made.height], args[made.width], made.channels), made.dtype.numpy)
            for made in routine.allocations
        ]
        node = self.job.origins.get(call, routine.name)
        if isinstance(routine, HostRoutine):
            run_host(routine, node, args, results)
        elif isinstance(routine, EachRoutine):
            wanted = {index for source, index in self._read if source is call}
            run_each(routine.giving(wanted), node, args, results, _run_job)
        else:
            assert isinstance(routine, Routine)
            run_loop(routine, node, args, results)
        return results


def _operands(expr: Expr) -> Sequence[Expr]:
    return expr.operands if isinstance(expr, Compute) else expr.args


def _run_job(job: Job, scalars: Scalars, arrays: Mapping[tuple[str, str], NDArray]) -> None:
    reference = Reference(job)
    reference.bind(scalars)
    reference.run(arrays)


def _sample(source: NDArray, ys: NDArray, xs: NDArray, border: Border) -> NDArray:
    margins = [
        (max(-at.min(), 0), max(at.max() + 1 - size, 0))
        for at, size in zip((ys, xs), source.shape, strict=False)
    ]
    if border.outside is not None:
        padded = np.pad(source, [*margins, (0, 0)], constant_values=border.outside.value)
    else:
        padded = np.pad(
            source, [*margins, (0, 0)], "reflect" if border.mode == "mirror" else "edge"
        )
    return padded.take(ys + margins[0][0], 0).take(xs + margins[1][0], 1)


def _reduce(expr: Reduce, source: NDArray) -> NDArray:
    combine, count = semantics.POINT[expr.fold], semantics.REDUCTION_LANES
    start = {Op.ADD: 0, Op.MIN: expr.dtype.limits[1], Op.MAX: expr.dtype.limits[0]}[expr.fold]
    lanes = np.full((len(source), count, source.shape[2]), start, source.dtype)
    for x in range(0, source.shape[1], count):
        block = source[:, x : x + count]
        lanes[:, : block.shape[1]] = combine(lanes[:, : block.shape[1]], block)
    while count := count // 2:
        lanes = combine(lanes[:, :count], lanes[:, count:])
    return lanes
