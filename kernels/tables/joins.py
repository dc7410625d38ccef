"""Puts the rows of two tables side by side, by a key or by the nearest point."""

import math
from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._rows import kinds
from pixloom.kernels.tables._groups import Names, _indexed, _slot, key_is_text, key_of
from pixloom.kernels.tables._nearest import _nearest, _tree
from pixloom.runtime.ir.tensors import Column
from pixloom.runtime.language.annotations import ColumnOf
from pixloom.runtime.language.column_formulas import cell_or_missing, optional_column
from pixloom.runtime.language.loops.objects import opened

Unmatched = Literal["keep", "drop"]


def _added(a: Any, b: Any, left_out: Names, own: Names) -> dict[str, Column]:
    """The columns of `b` by their new names. One that is taken gets `_b`."""
    added: dict[str, Column] = {}
    for column in (column for column in b.columns if column.name not in left_out):
        name = column.name
        while name in (*kinds(a), *added, *own) or (name != column.name and name in kinds(b)):
            name += "_b"
        added[name] = column
    return added


def _types(added: dict[str, Column], unmatched: str) -> dict[str, Any]:
    if unmatched == "drop":
        return added
    return {name: optional_column(column) for name, column in added.items()} | {"matched": px.bool}


def _cells(b: Any, row: Any, added: dict[str, Column], unmatched: str) -> dict[str, Any]:
    """What a row of `b` adds to the result. -1 stands for no row."""
    if unmatched == "drop":
        return {name: b[row][column.name] for name, column in added.items()}
    cells = {name: cell_or_missing(b, column, row) for name, column in added.items()}
    return cells | {"matched": row >= 0}


def _check_keys(a: Any, b: Any, key: Names, b_key: Names) -> None:
    port = "b_key" if b_key else "key"
    if not key or len(key) != len(b_key or key):
        raise px.PortError(port, "needs one column or more, and as many in a as in b")
    texts = zip(key_is_text(a, key, "key"), key_is_text(b, b_key or key, port), strict=True)
    for name, (in_a, in_b) in zip(key, texts, strict=True):
        if in_a != in_b:
            what = ("texts", "numbers") if in_a else ("numbers", "texts")
            raise px.PortError(port, f"{name!r} holds {what[0]} in a, and {what[1]} in b")


def _is_whole(key: tuple[Any, ...]) -> Any:
    """Whether no part of a key is missing."""
    return px.min([p == p if isinstance(p, px.Value) else px.count(p) > 0 for p in (*key, *key)])


@px.loop(aliases="merge tables, vlookup, left join, inner join")
def join_by_key(
    a: px.Table,
    b: px.Table,
    key: Annotated[Names, ColumnOf("a")] = ("label",),
    b_key: Annotated[Names, ColumnOf("b")] = (),
    unmatched: Unmatched = "keep",
) -> px.Table:
    """Each row of `a`, beside each row of `b` that has the same values in the `key` columns.

    `b_key` names the columns of `b`, if they differ. A missing key matches nothing. A row with no
    match is dropped, or is kept with missing values and `matched` false. A column of `b` whose
    name is taken gets `_b`.

    Args:
        key: The columns whose values must agree.
        b_key: What `b` calls those columns, if its names differ.
        unmatched: What becomes of a row of `a` that has no match.
    """
    _check_keys(a, b, key, b_key)
    index, groups = _indexed(b, b_key if b_key else key)
    # The rows of each group are chained in their order.
    following, heads = px.empty(len(b), px.s32), px.empty(groups.size, px.s32)
    heads[:] = -1
    for i in reversed(range(len(b))):
        following[i], heads[groups.of_row[i]] = heads[groups.of_row[i]], i
    added = _added(a, b, index.names, ("matched",))
    joined = px.table(px.capacity(a) + px.capacity(b), **(kinds(a) | _types(added, unmatched)))
    for row in a:
        own = key_of(a, row, key)
        group = index.slots[_slot(index, own)] if _is_whole(own) else 0
        match = heads[group - 1] if group else -1
        while match >= 0 or unmatched == "keep":
            joined.append(row, **_cells(opened(b), match, added, unmatched))
            match = following[match] if match >= 0 else -1
            if match < 0:
                break
    return joined


@px.loop(aliases="KDTree, nearest neighbour, closest point, match points")
def join_nearest(
    a: px.Table[px.Point],
    b: px.Table[px.Point] | None = None,
    max_distance: Annotated[float, px.f64, px.Range(0, 1e12)] = 1e12,
    unmatched: Unmatched = "keep",
) -> px.Table:
    """Each row of `a`, beside the row of `b` whose `x`, `y` is nearest, and their `distance`.

    Without `b`, it is the nearest other row of `a`. A row with none within `max_distance` is
    unmatched, and the columns are named, as in `join_by_key`.

    Args:
        max_distance: How far the nearest row may be, in pixels.
        unmatched: What becomes of a row of `a` that has no match.
    """
    others = opened(a if b is None else b)
    sites, nodes = _tree(others)
    matches, distances = px.empty(len(a), px.s32), px.empty(len(a), px.f32)
    for i in px.parallel(range(len(a))):
        x, y = a[i].x.astype(px.f64), a[i].y.astype(px.f64)
        match, squared = _nearest(sites, nodes, x, y, max_distance, i if b is None else -1)
        matches[i], distances[i] = match, px.sqrt(squared) if match >= 0 else math.nan
    added = _added(a, others, (), ("distance", "matched"))
    columns = kinds(a) | {"distance": px.f32} | _types(added, unmatched)
    joined = px.table(px.capacity(a), **columns)
    for i in range(len(a)):
        if matches[i] >= 0 or unmatched == "keep":
            cells = _cells(others, matches[i], added, unmatched)
            joined.append(a[i], distance=distances[i], **cells)
    return joined
