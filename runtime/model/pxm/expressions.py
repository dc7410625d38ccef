"""The image IR to and from a model file's table of expressions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from pixloom.runtime.ir import elements, images
from pixloom.runtime.ir.calls import Call, Result
from pixloom.runtime.ir.dtypes import BY_NAME
from pixloom.runtime.ir.expr import Expr, Fill, Grid, Stack, walk
from pixloom.runtime.ir.job import Tensor
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Local, Pointwise, Symbol, const
from pixloom.runtime.ir.routines import HostRoutine, Routine
from pixloom.runtime.model.pxm import format_1_tables, schema
from pixloom.runtime.model.pxm.routines import read_routine, write_routine
from pixloom.runtime.model.pxm.types import dtype_name, read_type, write_type

_FOLDS: dict[Literal["add", "min", "max"], images.Fold] = {
    "add": Op.ADD,
    "min": Op.MIN,
    "max": Op.MAX,
}
_FOLD_NAMES = {op: name for name, op in _FOLDS.items()}


class ExpressionWriter:
    """Gives an expression's position in `table`, after adding what that still lacks."""

    def __init__(self) -> None:
        self.table: list[schema.Expression] = []
        self._positions: dict[Expr, schema.Ref] = {}

    def __call__(self, root: Expr) -> schema.Ref:
        for expr in walk([root], self._positions.__contains__):
            if expr not in self._positions:
                record = self._record(expr, self.all(expr.args))
                self._positions[expr] = len(self.table)
                self.table.append(record)
        return self._positions[root]

    def all(self, exprs: Iterable[Expr]) -> tuple[schema.Ref, ...]:
        return tuple(map(self, exprs))

    def tensor(self, tensor: Tensor) -> schema.Tensor:
        expr, kind, dims = tensor
        return schema.Tensor(expr=self(expr), type=write_type(kind), dims=self.all(dims))

    def _record(self, expr: Expr, args: tuple[schema.Ref, ...]) -> schema.Expression:
        dtype = dtype_name(expr.dtype)
        match expr:
            case Const():
                return schema.Const(dtype=dtype, value=expr.value)
            case Symbol() | Local():
                kind = schema.Symbol if isinstance(expr, Symbol) else schema.Local
                return kind(name=expr.name, dtype=dtype, lo=expr.lo, hi=expr.hi)
            case Pointwise():
                to = None if expr.to is None else dtype_name(expr.to)
                return schema.Point(op=expr.op.value, operands=args, to=to)
            case images.Coord():
                return schema.Coord(height=args[0], width=args[1], axis=expr.axis)
            case images.Array():
                height, width = args
                return schema.Array(
                    name=expr.name, dtype=dtype, channels=expr.channels, height=height, width=width
                )
            case images.Data():
                return schema.Data(dtype=dtype, shape=expr.shape, content=expr.content)
            case images.Channel():
                return schema.Channel(source=args[0], index=expr.index)
            case Stack():
                return schema.Stack(channels=args)
            case Fill():
                source, height, width = args
                return schema.Fill(
                    source=source, height=height, width=width, channels=expr.channels
                )
            case images.Copy():
                return schema.Copy(source=args[0], dtype=dtype, tag=expr.tag)
            case images.Sample():
                (source, height, width), at = args, expr.sampling
                return schema.Sample(
                    source=source, height=height, width=width, dx=at.dx, dy=at.dy, sx=at.sx,
                    sy=at.sy, border=at.border.mode, beyond=at.beyond,
                    outside=None if at.border.outside is None else self(at.border.outside),
                )  # fmt: skip
            case images.Tile():
                return schema.Tile(cells=args, across=expr.across, down=expr.down)
            case images.Gather():
                return schema.Gather(source=args[0], x=args[1], y=args[2])
            case images.Planes():
                return schema.Planes(source=args[0])
            case images.Reduce():
                return schema.Reduce(source=args[0], fold=_FOLD_NAMES[expr.fold])
            case images.Histogram():
                return schema.Histogram(source=args[0], bands=args[1], bins=expr.bins)
            case images.Pack():
                return schema.Pack(source=args[0])
            case images.Unpack():
                return schema.Unpack(source=args[0], width=args[1])
            case elements.Axis():
                return schema.Axis(extent=args[0], number=expr.number)
            case elements.Element():
                return schema.Element(
                    source=args[0], indices=self.all(expr.indices), shape=self.all(expr.shape),
                    outside=None if expr.outside is None else self(expr.outside),
                )  # fmt: skip
            case elements.ExactProduct():
                return schema.ExactProduct(factors=(args[0], args[1]))
            case elements.Compute():
                return schema.Compute(
                    value=args[0], start=args[1], extents=args[2:], rank=expr.rank,
                    fold=expr.fold and _FOLD_NAMES[expr.fold],
                )  # fmt: skip
            case Call() if isinstance(expr.routine, Routine | HostRoutine):
                return schema.Call(routine=write_routine(expr.routine, self), arguments=args)
            case Result():
                return schema.Result(call=args[0], index=expr.index)
        raise TypeError(f"{expr!r} has no record in a model file")


class ExpressionReader:
    """Gives the expression at a position. Damage raises whatever it meets first."""

    def __init__(self, table: Iterable[schema.Expression]) -> None:
        self._exprs: list[Expr] = []
        self._host_results: dict[Expr, list[Expr]] = {}
        for record in table:
            self._exprs.append(self._expr(record))

    def __call__(self, position: schema.Ref) -> Expr:
        return self._exprs[position]

    def all(self, positions: Iterable[schema.Ref]) -> tuple[Expr, ...]:
        return tuple(map(self, positions))

    def tensor(self, tensor: schema.Tensor) -> Tensor:
        return Tensor(self(tensor.expr), read_type(tensor.type), self.all(tensor.dims))

    def _grid(self, record: schema.Coord | schema.Array | schema.Fill | schema.Sample) -> Grid:
        return Grid(self(record.height), self(record.width))

    def _outside(self, record: schema.Sample | schema.Element) -> Const | None:
        outside = None if record.outside is None else self(record.outside)
        if not isinstance(outside, Const | None):
            raise ValueError("a border's value must be a constant")
        return outside

    def _expr(self, r: schema.Expression) -> Expr:
        match r:
            case schema.Const():
                return const(r.value, BY_NAME[r.dtype])
            case schema.Symbol():
                kind = Local if isinstance(r, schema.Local) else Symbol
                return kind.make(r.name, BY_NAME[r.dtype], r.lo, r.hi)
            case schema.Point():
                to = None if r.to is None else BY_NAME[r.to]
                return Pointwise.make(Op(r.op), *self.all(r.operands), to=to)
            case schema.Coord():
                return images.Coord.make(self._grid(r), r.axis)
            case schema.Array():
                return images.Array.make(r.name, BY_NAME[r.dtype], r.channels, self._grid(r))
            case schema.Data():
                return images.Data.make(BY_NAME[r.dtype], r.shape, r.content)
            case schema.Channel():
                return images.Channel.make(self(r.source), r.index)
            case schema.Stack():
                return Stack.make(self.all(r.channels))
            case schema.Fill():
                return Fill.make(self(r.source), self._grid(r), r.channels)
            case schema.Copy():
                return images.Copy.make(self(r.source), BY_NAME[r.dtype], r.tag)
            case schema.Sample():
                border = images.Border(r.border, self._outside(r))
                sampling = images.Sampling(r.dx, r.dy, r.sx, r.sy, border, r.beyond)
                return images.Sample.make(self(r.source), self._grid(r), sampling)
            case schema.Tile():
                return images.Tile.make(self.all(r.cells), r.across, r.down)
            case schema.Gather():
                return images.Gather.make(self(r.source), self(r.x), self(r.y))
            case schema.Planes():
                return images.Planes.make(self(r.source))
            case schema.Reduce():
                return images.Reduce.make(self(r.source), _FOLDS[r.fold])
            case schema.Histogram():
                return images.Histogram.make(self(r.source), self(r.bands), r.bins)
            case schema.Pack():
                return images.Pack.make(self(r.source))
            case schema.Unpack():
                return images.Unpack.make(self(r.source), self(r.width))
            case schema.Axis():
                return elements.Axis.make(r.number, self(r.extent))
            case schema.Element():
                indices, shape = self.all(r.indices), self.all(r.shape)
                return elements.Element.make(self(r.source), indices, shape, self._outside(r))
            case schema.ExactProduct():
                return elements.ExactProduct.make(*self.all(r.factors))
            case schema.Compute():
                args = self.all([r.value, r.start, *r.extents])
                return elements.Compute.node(args, r.rank, r.fold and _FOLDS[r.fold])
            case schema.Call():
                routine, args = read_routine(r.routine, self), self.all(r.arguments)
                if not isinstance(routine, HostRoutine):
                    return Call.make(routine, args)
                call, results = format_1_tables.host_results(routine, args)
                self._host_results[call] = results
                return call
            case schema.Result():
                if results := self._host_results.get(self(r.call), []):
                    return results[r.index]
                return Result.make(self(r.call), r.index)
