"""Joins the loops of stages that work on the same row, so that they share loads and skip rings."""

from __future__ import annotations

from dataclasses import replace

from pixloom.runtime.compiler.gathers import is_fixed, rewritten
from pixloom.runtime.compiler.plan import Buffer, Stage, Store, Variant
from pixloom.runtime.ir.expr import Expr, walk

_MOST_ROWS = 13
"""Row addresses in one loop. More of them than there are registers would go to the stack."""
_MOST_OPERATIONS = 160


def merge_loops(stages: list[Stage]) -> list[Stage]:
    merged: list[Stage] = []
    for stage in stages:
        needed = _read_by(stage)
        for earlier in reversed(merged):
            if _join(earlier, stage):
                break
            if not needed.isdisjoint(earlier.targets):
                merged.append(stage)
                break
        else:
            merged.append(stage)
    read = {store for stage in merged for store in _read_by(stage)}
    for stage in merged:
        stage.targets = [t for t in stage.targets if isinstance(t, Buffer) or t in read]
        stage.variants = tuple(
            v._replace(writes=tuple(w for w in v.writes if w.row.attr.store in stage.targets))
            for v in stage.variants
        )
    return [stage for stage in merged if stage.targets]


def _nodes(variant: Variant) -> list[Expr]:
    return walk([write.value for write in variant.writes], is_fixed)


def _read_by(stage: Stage) -> set[Store]:
    roots = [write.value for variant in stage.variants for write in variant.writes]
    roots += [stage.primitive.source] if stage.primitive else []
    return {expr.attr.store for expr in walk(roots) if expr.op == "row"}


def _vectors(nodes: list[Expr]) -> set[Expr]:
    """What a loop's vector loads bring in: a strided one brings the elements between too."""
    return {
        e.args[0] if e.attr.step > 1 else e for e in nodes if e.op == "load" and not is_fixed(e)
    }


def _widest(variant: Variant, nodes: list[Expr]) -> int:
    rows = [*(w.row for w in variant.writes if not w.fold), *(e for e in nodes if e.op == "row")]
    return max([1, *(row.dtype.size for row in rows)])


def _join(first: Stage, second: Stage) -> bool:
    """Move the second stage's work into the first one's loop, if that is right and saves work."""
    timing = [(s.height, s.rate, s.lead, s.behind, len(s.variants)) for s in (first, second)]
    if timing[0] != timing[1] or len(first.variants) != 1:
        return False
    (a,), (b,) = first.variants, second.variants
    if a.length is not b.length or bool(a.writes[0].fold) != bool(b.writes[0].fold):
        return False
    fresh = {(write.row, write.step, write.offset): write.value for write in a.writes}

    def forwarded(expr: Expr) -> Expr:
        if expr.op != "load" or expr.args[1].op != "index" or is_fixed(expr):
            return expr
        return fresh.get((expr.args[0], expr.attr.step, expr.attr.offset), expr)

    moved = rewritten(b, forwarded)
    ours, theirs = _nodes(a), _nodes(moved)
    if not _read_by(replace(second, variants=(moved,))).isdisjoint(first.targets):
        return False
    both = {*ours, *theirs}
    shares = moved != b or not _vectors(ours).isdisjoint(_vectors(theirs))
    rows = {e for e in both if e.op == "row"} | {w.row for w in (*a.writes, *b.writes)}
    if not shares or len(rows) > _MOST_ROWS or len(both) > _MOST_OPERATIONS:
        return False
    if _widest(a, ours) != _widest(b, _nodes(b)):
        return False
    first.variants = (a._replace(writes=a.writes + moved.writes),)
    first.targets += second.targets
    first.nodes = tuple(dict.fromkeys(first.nodes + second.nodes))
    return True
