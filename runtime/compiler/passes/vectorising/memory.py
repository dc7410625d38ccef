"""A block's loads and stores: side by side, by channels, from a table, or from anywhere."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

from pixloom.runtime.compiler.passes.vectorising.registers import (
    UNSIGNED,
    Block,
    as_type,
    integers,
    lanewise,
    resized,
    vector,
    widened,
)
from pixloom.runtime.compiler.plan.rows import Index, Pitch, RowAddress, RowLoad, is_fixed
from pixloom.runtime.compiler.plan.stages import RowLoop
from pixloom.runtime.compiler.plan.storage import ALIGNMENT, Buffer, Ring
from pixloom.runtime.compiler.plan.vectors import Place, Vector, Window
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, u8, u32
from pixloom.runtime.ir.expr import Expr, Grid, Y, walk
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const

_MOST_PIECES = 4
"""Channels are shuffled out of at most so many vectors. Wider pixels are gathered."""
_LARGEST_TABLE = 2048
"""In bytes. No instruction set permutes a larger one faster than it gathers."""
_WORK_FOR_A_LOAD = 6
_ZERO = ar.term(0)
GATHERS = frozenset({V.GATHER, V.GATHER_PAIRS})


def _along_row(load: RowLoad) -> tuple[Expr, bool] | None:
    """If the index is `shift + x` or `shift - x`: the shift, and whether it goes backwards."""
    index, shift, backwards = load.index, _ZERO, False
    while index.op in (Op.ADD, Op.SUB) and sum(not is_fixed(arg) for arg in index.args) == 1:
        first, second = index.args
        if is_fixed(first):
            shift = (ar.sub if backwards else ar.add)(shift, first)
            index, backwards = second, backwards != (index.op is Op.SUB)
        else:
            shift = (ar.sub if backwards != (index.op is Op.SUB) else ar.add)(shift, second)
            index = first
    narrow = load.step * load.row.dtype.size <= _MOST_PIECES * max(load.row.dtype.size, 4)
    return (shift, backwards) if isinstance(index, Index) and narrow and not load.bytes else None


def _table_size(load: RowLoad) -> int:
    """The bytes of a small table that can be read in whole vectors, or else 0."""
    table, size = load.row.storage, load.row.dtype.size
    if not isinstance(table, Buffer) or not isinstance(table.grid.width, Const) or load.step > 1:
        return 0
    if load.bytes or load.offset or any(isinstance(expr, Pitch) for expr in walk([load.index])):
        return 0
    length = table.grid.width.value * table.channels
    whole = -((min(load.index.hi + 1, length) * size) // -ALIGNMENT) * ALIGNMENT
    readable = table.stride.hi if table.role == "work" else length * size
    return whole if size <= 4 and whole <= min(readable, _LARGEST_TABLE) else 0


def _is_window(load: RowLoad) -> bool:
    """Whether its columns come straight from a table that all rows share."""
    index = load.index
    if load.row.dtype.size > 4 or load.bytes or not isinstance(index, RowLoad) or index.varies & Y:
        return False
    dense = all((each.step, each.offset) == (1, 0) for each in (load, index))
    return dense and isinstance(index.index, Index)


def _element_size(load: RowLoad) -> int:
    return load.bytes or load.row.dtype.size


def load_size(load: RowLoad) -> int:
    """The narrowest lanes that it can fill."""
    size = _element_size(load)
    if _along_row(load):
        return next(n for n in (1, 2, 4, 8) if n >= size and load.step * size <= _MOST_PIECES * n)
    if _is_window(load) or (size == 1 and 0 < _table_size(load) <= 256):
        return size
    return max(size, 2 if load.index.hi < 1 << 16 and load.index.lo >= 0 else 4)


def widest_unit(loop: RowLoop, exprs: Iterable[Expr]) -> int:
    """A lane may be no wider than a pixel of several channels, or a vector would pass the row."""
    loads = [expr for expr in exprs if isinstance(expr, RowLoad)]
    pixels = [w.step * w.row.dtype.size for w in loop.writes if w.step > 1]
    pixels += [e.step * e.row.dtype.size for e in loads if e.step > 1 and _along_row(e)]
    return min([4, *pixels, *(1 for load in loads if load.index.hi > 1 and _is_byte_table(load))])


def _is_byte_table(load: RowLoad) -> bool:
    return load_size(load) == 1 and not _along_row(load) and not _is_window(load)


class Loads:
    """The loads of one loop. `index` gives an integer expression's low bytes in lanes of a size."""

    def __init__(
        self,
        loop: RowLoop,
        nodes: list[Expr],
        unit: int,
        base: int,
        index: Callable[[Expr, int], Block],
    ) -> None:
        self._length, self._unit, self._base, self._index = loop.length, unit, base, index
        self.windows: dict[object, Window] = {}
        self.spare = 0
        self._first: dict[tuple[Expr, Expr], int] = {}
        for load in nodes:
            if isinstance(load, RowLoad):
                key = (load.row, load.index)
                self._first[key] = min(self._first.get(key, load.offset), load.offset)
        self._pairs, self._window_pairs = _word_pairs(nodes), _window_pairs(nodes)
        self._near = _shifted_into_place(nodes)
        self.load = cache(self._load)

    def _load(self, load: RowLoad, size: int) -> Block:
        """Its value in lanes of a size, or the low bytes of that."""
        stored = load.dtype if load.bytes else _lane_type(load.row.dtype)
        element, least = stored.size, max(load_size(load), self._unit)
        lanes = least if self._base else max(least, min(size, 4))
        if along := _along_row(load):
            if load.step > 1 and lanes > load.step * element:
                lanes = least
            block = self._in_row(load, stored, lanes, *along).based_on(self._base)
        elif _is_window(load):
            block = self._window(load, lanes).based_on(self._base)
        else:
            lanes = least if _is_byte_table(load) else max(least, min(size, 4))
            block = self._gather(load, element, lanes)
        if lanes == element:
            block = block.as_type(stored)
        elif load.lo < 0 and (load.step > 1 or not along):
            spare_bits = 8 * (lanes - element)
            block = lanewise(V.SHL, UNSIGNED[lanes], block, spare_bits)
            block = lanewise(V.SHR, integers(lanes, True), block, spare_bits)
        return block if stored.is_float else resized(block, size, load)

    def _parts(self, lanes: int) -> range:
        return range(lanes // self._unit)

    def _in_row(self, load: RowLoad, stored: DType, lanes: int, shift: Expr, back: bool) -> Block:
        step, start = load.step, load.offset
        dtype = stored if lanes == stored.size else integers(lanes, load.lo < 0)
        if step > 1:
            # A ring's row ends in slack, and a buffer's row starts with a whole pixel.
            in_ring = isinstance(load.row.storage, Ring)
            start -= (start - (self._first[load.row, load.index] if in_ring else 0)) % step
            self.spare |= not in_ring and step != load.row.storage.channels
        parts = []
        for part in self._parts(lanes):
            # Backwards, a part starts at the pixel in its last lane.
            offset, vectors = start + step * back, step * (part + back)
            place = Place.node((load.row, shift), step, offset, vectors, lanes, back)
            if step > 1:
                found = vector(V.LOAD_CHANNEL, dtype, place, constants=(step, load.offset - start))
            elif lanes == stored.size and load in self._near:
                whole = Place.node((load.row, shift), step, 0, vectors, lanes, back)
                found = vector(V.LOAD_NEAR, dtype, whole, constants=(offset,))
            elif lanes == stored.size:
                found = vector(V.LOAD, dtype, place)
            else:
                source = integers(stored.size, load.lo < 0)
                found = vector(V.LOAD_WIDENED, dtype, place, constants=(source.name,))
            parts.append(vector(V.REVERSE, UNSIGNED[lanes], found) if back else found)
        return Block(tuple(parts))

    def _window(self, load: RowLoad, lanes: int) -> Block:
        size = load.row.dtype.size
        if lanes != 2 * size or not (pair := self._window_pairs.get(load)):
            return self._picked((load,), lanes)
        both, dtype = self._picked(pair, lanes), UNSIGNED[lanes]
        if load is pair[0]:
            return lanewise(V.AND, dtype, both, UNSIGNED[size].hi)
        return lanewise(V.SHR, dtype, both, 8 * size)

    def _picked(self, loads: tuple[RowLoad, ...], lanes: int) -> Block:
        """Windows on one row, which take turns within each lane."""
        row, own = loads[0].row, lanes // len(loads)
        source, size = row.storage, row.dtype.size
        columns = tuple(load.index.row for load in loads if isinstance(load.index, RowLoad))
        slack = ALIGNMENT // size if isinstance(source, Ring) else 0
        limit = ar.add(ar.mul(source.grid.width, source.channels), slack)
        if (key := (columns, size, own, limit)) not in self.windows:
            # A vector's plan is at most one and a half times its size, and the last overlaps.
            needed = ar.mul(ar.add(self._length, 2 * ALIGNMENT), 2 * lanes)
            ring = Ring(f"{source.name} windows", u8, 1, Grid(ar.ONE, needed))
            self.windows[key] = Window(RowAddress.make(ring, _ZERO), columns, limit, size, own)
        plan, parts = self.windows[key].plan, self._parts(lanes)
        return Block(
            tuple(
                vector(V.WINDOW, UNSIGNED[own], row, plan, constants=(part, len(parts)))
                for part in parts
            )
        )

    def _gather(self, load: RowLoad, element: int, lanes: int) -> Block:
        dtype, table = UNSIGNED[lanes], _table_size(load)
        opcode, constants = V.GATHER, (8 * element, load.step, load.offset)
        if table:
            opcode, constants = V.LOOK_UP, (8 * element, table, 0)
        if lanes == 8:  # only an index's low 32 bits are exact
            index = widened(self._index(load.index, 4), 8, True)
        else:
            index = self._index(load.index, lanes)
        parts = index.as_type(dtype).parts
        if first := self._pairs.get(load):
            found = (_one_of_pair(first, load is not first, part) for part in parts)
            return Block(tuple(found), index.base)
        found = (vector(opcode, dtype, load.row, part, constants=constants) for part in parts)
        return Block(tuple(found), index.base)


def _shifted_into_place(nodes: list[Expr]) -> set[RowLoad]:
    """Every second neighbour in a ring, if the loop does little besides loading those.

    A vector that lies across two cache lines takes twice as long to load, and with AVX-512 all do.
    """
    beside = [
        e
        for e in nodes
        if isinstance(e, RowLoad) and isinstance(e.index, Index) and e.step == 1 and e.offset
    ]
    if len(beside) * _WORK_FOR_A_LOAD < len(nodes):
        return set()
    in_rings = (load for load in beside if isinstance(load.row.storage, Ring))
    return {e for e in in_rings if (e.row.dtype.size, e.offset % 2) in ((2, 0), (4, 1))}


def _word_pairs(nodes: list[Expr]) -> dict[RowLoad, RowLoad]:
    """Maps two gathers of 32-bit words that lie side by side to the first of them."""
    loads = (e for e in nodes if isinstance(e, RowLoad) and _element_size(e) == 4)
    words = {
        (e.row, e.index, e.step, e.offset): e
        for e in sorted(loads, key=lambda e: e.offset)
        if not (_along_row(e) or _is_window(e) or _table_size(e))
    }
    pairs: dict[RowLoad, RowLoad] = {}
    for first in words.values():
        after = first.offset + 4 // first.row.dtype.size
        second = words.get((first.row, first.index, first.step, after))
        if second and first not in pairs:
            pairs[first] = pairs[second] = first
    return pairs


def _window_pairs(nodes: list[Expr]) -> dict[RowLoad, tuple[RowLoad, RowLoad]]:
    """Two windows on a row may share lanes of twice their size. They usually lie side by side."""
    rows: dict[RowAddress, list[RowLoad]] = {}
    for load in nodes:
        if isinstance(load, RowLoad) and _is_window(load):
            rows.setdefault(load.row, []).append(load)
    pairs = (pair for loads in rows.values() for pair in zip(loads[::2], loads[1::2], strict=False))
    return {load: pair for pair in pairs for load in pair}


def _one_of_pair(first: RowLoad, is_second: bool, index: Expr) -> Expr:
    halves = (
        vector(V.GATHER_PAIRS, u32, first.row, index, constants=(first.step, first.offset, half))
        for half in (0, 1)
    )
    return vector(V.OF_PAIRS, u32, *halves, constants=(int(is_second),))


def _lane_type(stored: DType) -> DType:
    return stored if stored.is_float or stored.is_integer else u8


def stores(row: RowAddress, channels: list[Block], unit: int) -> list[tuple[float, Expr]]:
    """Write whole pixels. Each store comes with how far into the block it starts.

    A single channel comes in the row's own type, and several in lanes of at least the unit.
    """
    stored, step = _lane_type(row.dtype), len(channels)
    channels = [channel.in_order() for channel in channels]
    element, lanes, parts = stored.size, channels[0].size, len(channels[0].parts)

    def place(vectors: int, offset: int = 0) -> Expr:
        return Place.node((row, _ZERO), step, offset, vectors, lanes, False)

    if step == 1 and element < unit:
        (value,) = channels[0].as_type(u8).parts
        return [(0, vector(V.STORE_PART, u8, place(0), value, constants=(unit // element,)))]
    odd = step // (step & -step)
    if odd > 3 or (odd == 3 and step > 3 and lanes > element):
        return [
            (n / parts, vector(V.STORE_CHANNEL, v.dtype, place(n * step, c), v, constants=(step,)))
            for n in range(parts)
            for c, v in enumerate(channel.parts[n] for channel in channels)
        ]
    while len(channels) % 2 == 0 and element < lanes:
        channels = [
            _side_by_side(*pair, element)
            for pair in zip(channels[::2], channels[1::2], strict=True)
        ]
        element *= 2
    while len(channels) % 2 == 0:
        half = len(channels) // 2
        channels = [_zipped(*pair) for pair in zip(channels[:half], channels[half:], strict=True)]
    parts, each = len(channels[0].parts), odd * element // stored.size
    found = []
    for n, values in enumerate(zip(*(channel.parts for channel in channels), strict=True)):
        at = place(n * each)
        opcode = V.STORE_CHANNELS if odd == 3 else V.STORE
        dtype = values[0].dtype
        if odd == 3 and len(set(values)) == 1:
            opcode, values = V.STORE_THRICE, values[:1]
        found.append((n / parts, vector(opcode, dtype, at, *(as_type(v, dtype) for v in values))))
    return found


def prefetches(stores: Sequence[Expr], fixed: Collection[Expr]) -> tuple[Expr, ...]:
    """For a warp, the row below the lowest that it reads, which its own next row mostly needs.

    A processor doesn't foresee a slanting path. `fixed` holds all that the loop is given.
    """
    lowest: dict[tuple[Expr, Expr], RowAddress] = {}
    for gather in walk(stores, is_fixed):
        if isinstance(gather, Vector) and gather.opcode in GATHERS and gather.dtype is u32:
            row, index = gather.args
            assert isinstance(row, RowAddress)
            if (pitch := Pitch.make(RowAddress.make(row.storage, _ZERO))) in fixed:
                lowest[pitch, index] = max(lowest.get((pitch, index), row), row, key=lambda r: r.dy)
    return tuple(vector(V.PREFETCH, u32, row, *place) for place, row in lowest.items())


def _side_by_side(low: Block, high: Block, size: int) -> Block:
    """Two elements of `size` bytes in each lane, as they lie in little-endian memory."""
    dtype = UNSIGNED[low.size]
    if low.dtype.lo < 0 or high.dtype.lo < 0:
        low, high = (lanewise(V.AND, dtype, each, UNSIGNED[size].hi) for each in (low, high))
    return lanewise(V.OR, dtype, low, lanewise(V.SHL, dtype, high, 8 * size))


def _zipped(a: Block, b: Block) -> Block:
    pairs = zip(a.parts, b.parts, strict=True)
    dtype = UNSIGNED[a.size]
    return Block(
        tuple(vector(V.ZIP, dtype, *p, constants=(half,)) for p in pairs for half in (0, 1))
    )
