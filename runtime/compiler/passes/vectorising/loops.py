"""The pass that gives each loop along a row its vector form."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from pixloom.runtime.compiler.passes.vectorising import folds
from pixloom.runtime.compiler.passes.vectorising.inner_loops import with_inner_loops
from pixloom.runtime.compiler.passes.vectorising.memory import prefetches, stores
from pixloom.runtime.compiler.passes.vectorising.ordering import in_better_order
from pixloom.runtime.compiler.passes.vectorising.registers import (
    Block,
    lanewise,
)
from pixloom.runtime.compiler.passes.vectorising.sizes import choose_unit, lane_sizes
from pixloom.runtime.compiler.passes.vectorising.staging import blocks_abreast, computed_ahead
from pixloom.runtime.compiler.passes.vectorising.values import Values
from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.rows import RowAddress, is_fixed, is_short
from pixloom.runtime.compiler.plan.stages import FOLDED_AT_ONCE, RowLoop, Write
from pixloom.runtime.compiler.plan.vectors import Body, Partial, Vector, VectorLoop
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir.expr import Expr, Y, walk

_FEWEST_PIXELS = 16
"""A row that is known to be shorter fills few vectors, or none."""
_SHORT_ROW = 256
_ACROSS_SEGMENTS = frozenset(
    {V.WIDEN_LOW, V.WIDEN_HIGH, V.IN_ORDER, V.IN_ORDER_TWICE, V.ZIP_SEGMENTS, V.LOAD_WIDENED}
)
_COSTS = dict.fromkeys(
    [*_ACROSS_SEGMENTS, V.UNZIP_SEGMENTS, V.DOT_LOW, V.DOT_HIGH, V.DOT_CHANNELS], 2
)
_COSTS |= {V.REINTERPRET: 0, V.LOAD: 0, V.LOAD_NEAR: 0, V.DOT_BYTES: 2}


def vectorise(plan: Plan, target: Target) -> Plan:
    return with_inner_loops(plan.map_loops(lambda loop: [_vectorised(loop)]))


def _vectorised(loop: RowLoop) -> RowLoop:
    runs_once = not any(write.row.varies & Y for write in loop.writes)
    if loop.rare or loop.length.hi < _FEWEST_PIXELS or (runs_once and loop.length.hi < 4096):
        return loop
    wanted = {shortcut.holds: 8 for shortcut in loop.shortcuts}
    for values in [loop.values, *(shortcut.values for shortcut in loop.shortcuts)]:
        for write, value in zip(loop.writes, values, strict=True):
            dtype = write.row.dtype
            size = folds.wanted_size(write.fold, value, dtype) if write.fold else dtype.size
            wanted[value] = max(size, wanted.get(value, 0))
    sizes = lane_sizes(wanted)
    unit = choose_unit(loop, sizes)
    vectors = _lowered(loop, Values(loop, sizes, unit, 0), sizes)
    if sum(register.opcode in _ACROSS_SEGMENTS for register in _registers(vectors)) > 1:
        by_segment = _lowered(loop, Values(loop, sizes, unit, unit), sizes)
        vectors = min(vectors, by_segment, key=_cost)
    fills_turns = loop.length.hi >= _SHORT_ROW and not is_short(loop.length)
    if fills_turns and not (loop.folds or vectors.windows or runs_once):
        vectors = vectors._replace(abreast=blocks_abreast(vectors))
    return loop._replace(vectors=vectors)


def _registers(loop: VectorLoop) -> list[Vector]:
    return [e for e in walk(loop.roots, is_fixed) if isinstance(e, Vector) and not is_fixed(e)]


def _cost(loop: VectorLoop) -> int:
    """About how many simple instructions a block takes on x86, which alone has segments."""
    return sum(
        2 * int(each.constants[0]) * each.args[0].dtype.size // each.dtype.size
        if each.opcode is V.LOAD_CHANNEL
        else _COSTS.get(each.opcode, 1)
        for each in _registers(loop)
    )


def _lowered(loop: RowLoop, values: Values, sizes: dict[Expr, int]) -> VectorLoop:
    partials: list[Partial] = []
    shortcuts = []
    if loop.folds:
        body, partials = _folds(loop.writes, values)
    else:
        body = _body(loop.writes, values)
    for holds, simpler in loop.shortcuts:
        writes = [w._replace(value=v) for w, v in zip(loop.writes, simpler, strict=True)]
        mask = values.mask(holds, max(sizes[holds], values.unit))
        both = partial(lanewise, V.AND, mask.dtype)
        (everywhere,) = reduce(both, (Block((part,)) for part in mask.parts)).parts
        cheaper = _body(writes, values)
        hints = prefetches(cheaper.stores, set(walk(simpler, is_fixed)))
        shortcuts.append((everywhere, cheaper._replace(prefetches=hints)))
    windows, spare = tuple(values.loads.windows.values()), values.loads.spare
    return VectorLoop(values.unit, body, tuple(partials), windows, spare, tuple(shortcuts))


def _body(writes: Sequence[Write], values: Values) -> Body:
    rows: dict[RowAddress, list[Write]] = {}
    for write in sorted(writes, key=lambda write: write.offset):
        rows.setdefault(write.row, []).append(write)
    found = []
    for row, channels in rows.items():
        found += stores(row, [values.stored(write) for write in channels], values.unit)
    # Each part of the block is finished before the next, which keeps few registers in use.
    ordered = tuple(store for _, store in sorted(found, key=lambda each: each[0]))
    ahead = computed_ahead(ordered)
    return Body(ordered, ahead, order=() if ahead else in_better_order(ordered))


def _folds(writes: Sequence[Write], values: Values) -> tuple[Body, list[Partial]]:
    floats, partials = [], []
    for number, write in enumerate(writes, 1):
        assert write.fold is not None
        fold = (number, write.fold, write.value, write.row.dtype)
        if write.folds_floats:
            floats += folds.float_stores(*fold, values)
        else:
            partials.append(folds.partial_of(*fold, FOLDED_AT_ONCE, values))
    return Body(tuple(store for _, store in sorted(floats, key=lambda each: each[0]))), partials
