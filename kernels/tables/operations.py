"""Choosing, ordering and computing the rows and columns of tables, such as blobs and corners."""

from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._names import ColumnName, ColumnNames, ColumnOrFormula, FormulaText
from pixloom.kernels._rows import channel_columns, kinds, require_columns
from pixloom.kernels._types import Flag, require_ordered
from pixloom.kernels.tables._groups import _grouped
from pixloom.kernels.tables._ordering import _ordered
from pixloom.runtime.language.column_formulas import each_row, numbers, where
from pixloom.runtime.language.scalar_formulas import read_scalar_formula
from pixloom.runtime.language.summaries import group_of

Real = Annotated[float, px.f64]
Rows = Annotated[int, px.Range(0, 16_000_000)]


@px.loop(aliases="assign, computed column, derive, table formula")
def add_column(
    src: px.Table,
    a: px.ScalarOrTable | None = None,
    b: px.ScalarOrTable | None = None,
    name: str = "ratio",
    formula: FormulaText = "width / height",
    p: Real = 1,
    q: Real = 0,
    group: ColumnNames = (),
) -> px.Table:
    """Add or replace the column `name`, by a formula such as `width / height` or `area > p`.

    Names: the columns, the tunables `p` and `q`, and the inputs `a` and `b`. If an input is a
    table, `a.x` is in its first row. Put a name with spaces between backticks.

    Operators and functions are those of `formula`. A label or a text compares with `"text"`, and
    `"big" if area > 99 else "small"` or `"ABCD"[n]` makes one. `len` measures a list.

    count, sum, mean, stddev, median, lowest, highest, any and all go over the rows, or over those
    with the same values in the `group` columns: `area / mean(area)`.

    Args:
        name: The name of the new column. One that has this name is replaced.
        formula: What each row gets in that column.
        p, q: A number for the formula, which can be changed or wired with no compile.
        group: The columns whose values make a group, for `mean`, `count` and the like.
    """
    if not name:
        raise px.PortError("name", "the column needs a name")
    new = each_row(src, formula, "formula", _grouped(src, group), a=a, b=b, p=p, q=q)
    result = px.table(px.capacity(src), **(kinds(src) | {name: new.column}))
    for i in range(len(src)):
        result.append(src[i], **{name: new.at(i)})
    return result


@px.loop(aliases="select_shape, query, filter rows, filter by size, where, reject")
def filter_table(
    src: px.Table,
    column: ColumnName = "area",
    low: Real = 0,
    high: Real = 1e12,
    invert: Flag = False,
    formula: FormulaText = "",
    p: Real = 1,
    q: Real = 0,
    group: ColumnNames = (),
    a: px.ScalarOrTable | None = None,
    b: px.ScalarOrTable | None = None,
) -> px.Table:
    """Keep the rows where a `formula` such as `width / height > 2` holds, or `invert` that.

    With no formula, it keeps those whose `column` is from `low` to `high`. Formulas are as in
    `add_column`.

    Args:
        column: The column that must lie from `low` to `high`, if there is no `formula`.
        low: The least value of `column` that is kept.
        high: The greatest value of `column` that is kept.
        invert: Whether to keep the other rows instead.
        formula: A condition that a row must meet. It takes the place of `column`.
        p, q: A number for the formula, which can be changed or wired with no compile.
        group: The columns whose values make a group, for `mean`, `count` and the like.

    Shown with: src="objects", low=300
    """
    groups, names = _grouped(src, group), {"a": a, "b": b, "p": p, "q": q}
    if formula.strip():
        passes = where(src, formula, "formula", groups, **names)
    else:
        values = numbers(each_row(src, column, "column", groups, **names), "column")
        if values.dtype is px.bool and column not in kinds(src):
            raise px.PortError("column", "this is a condition; type it as the formula")
        require_ordered(low, high)
    kept = px.zeros_like(src)
    for i in range(len(src)):
        if (passes[i] if formula.strip() else low <= values[i] <= high) != invert:
            kept.append(src[i])
    return kept


@px.loop(aliases="sort_values, sort_region, order rows, rank, top n")
def sort_table(
    src: px.Table,
    column: ColumnOrFormula = "area",
    descending: bool = True,
    limit: Rows = 0,
    p: Real = 1,
    q: Real = 0,
    group: ColumnNames = (),
    a: px.ScalarOrTable | None = None,
    b: px.ScalarOrTable | None = None,
) -> px.Table:
    """Sort the rows by `column` or a formula, and keep the first `limit`, or with 0 all.

    Equal rows keep their order, and NaN comes last. Texts and labels go by the codes of their
    characters, so capitals come before small letters. With `group`, the limit is for each set of
    rows that agree in those columns. Formulas are as in `add_column`.

    Args:
        column: The column or the formula to sort by.
        descending: Whether the greatest value comes first.
        limit: How many rows to keep, or 0 for all.
        p, q: A number for the formula, which can be changed or wired with no compile.
        group: The columns whose values make a group. The limit is then for each group.
    """
    groups = _grouped(src, group)
    keys = each_row(src, column, "column", groups, a=a, b=b, p=p, q=q)
    order = _ordered(src, keys, descending)
    result, taken = px.zeros_like(src), px.zeros(groups.size, px.s32)
    for _, row in order:
        if not limit or taken[group_of(groups, row)] < limit:
            taken[group_of(groups, row)] += 1
            result.append(src[row])
    return result


@px.loop(aliases="select_shape_std, idxmax, largest object, biggest blob, best match")
def choose_row(
    src: px.Table,
    a: px.ScalarOrTable | None = None,
    b: px.ScalarOrTable | None = None,
    formula: ColumnOrFormula = "area",
    best: Literal["highest", "lowest"] = "highest",
    p: Real = 1,
    q: Real = 0,
    group: ColumnNames = (),
) -> px.Table:
    """The row with the best value of a formula, or with `group` the best row of each group.

    The first of equals wins. A row whose value is missing, or whose condition fails, is never
    chosen. Formulas and groups are as in `add_column`.

    Args:
        formula: The column or the formula that rows are compared by.
        best: Whether the highest or the lowest value wins.
        p, q: A number for the formula, which can be changed or wired with no compile.
        group: The columns whose values make a group. Each group gives its best row.
    """
    groups = _grouped(src, group)
    values = numbers(each_row(src, formula, "formula", groups, a=a, b=b, p=p, q=q), "formula")
    winners = px.empty(groups.size, px.s32)
    winners[:] = -1
    for i in range(len(src)):
        value, winner = values[i], winners[group_of(groups, i)]
        if not (value if values.dtype is px.bool else value == value):
            continue
        if winner < 0 or (value > values[winner] if best == "highest" else value < values[winner]):
            winners[group_of(groups, i)] = i
    chosen = px.zeros_like(src)
    for row in winners:
        if row >= 0:
            chosen.append(src[row])
    return chosen


@px.kernel(aliases="expression, scalar formula, calculator, compute a number")
def calculate(
    a: px.ScalarOrTable,
    b: px.ScalarOrTable | None = None,
    c: px.ScalarOrTable | None = None,
    d: px.ScalarOrTable | None = None,
    formula: FormulaText = "a * p + q",
    p: Real = 1,
    q: Real = 0,
    dtype: Literal["auto", "bool", "u8", "s8", "u16", "s16", "u32", "s32", "f32", "f64"] = "auto",
) -> px.Scalar[Any]:
    """One number by a formula on scalars and first rows, such as `hypot(a.x - b.x, a.y - b.y)`.

    Names: the inputs `a` to `d`, and the tunables `p` and `q`. A cell of a table that has no rows
    is NaN. Operators and functions are those of `formula`.

    Args:
        formula: The number to compute.
        p, q: A number for the formula, which can be changed or wired with no compile.
        dtype: The result's element type. `auto` follows from the formula.
    """
    names: dict[str, Any] = {"a": a, "b": b, "c": c, "d": d, "p": p, "q": q}
    result = read_scalar_formula(formula, names, "formula")
    return result if dtype == "auto" else result.astype(getattr(px, dtype))


@px.loop(aliases="keep columns, drop columns, reorder columns")
def select_columns(src: px.Table, columns: ColumnNames = ("x", "y")) -> px.Table:
    """Keep only these columns, in this order.

    Args:
        columns: The columns to keep, in their new order.
    """
    require_columns(src, "columns", *columns)
    result = px.table(px.capacity(src), **{name: kinds(src)[name] for name in columns})
    for i in range(len(src)):
        result.append(src[i])
    return result


@px.loop(aliases="multiply column, conversion factor, calibrate")
def scale_column(
    src: px.Table,
    column: ColumnName = "area",
    name: str = "scaled",
    scale: Real = 1,
    offset: Real = 0,
) -> px.Table:
    """Add the column `name`: `column` times `scale`, plus `offset`. It turns pixels into units.

    Args:
        column: The column to scale.
        name: The name of the new column.
        scale: The factor, such as millimetres for each pixel.
        offset: What is added after the factor.
    """
    require_columns(src, "column", column)
    result = px.table(px.capacity(src), **(kinds(src) | {name: px.f64}))
    for i in range(len(src)):
        result.append(src[i], **{name: src[i][column] * scale + offset})
    return result


@px.loop(aliases="concat, concat_obj, vstack, append rows")
def join_tables(a: px.Table, b: px.Table) -> px.Table:
    """The rows of `a`, and then those of `b`, which must have the same columns.

    Shown with: a="objects", b="objects"
    """
    if kinds(a) != kinds(b):
        raise px.PortError("b", f"needs the columns of a: {', '.join(kinds(a))}")
    result = px.table(px.capacity(a) + px.capacity(b), **kinds(a))
    for part in (a, b):
        for i in range(len(part)):
            result.append(part[i])
    return result


@px.kernel(aliases="count_obj, len, count objects, how many")
def count_rows(src: px.Table) -> px.Scalar[px.s32]:
    """How many rows a table has."""
    return px.count(src)


@px.loop(aliases="tuple_select, iloc, get value, table to number")
def pick_cell(
    src: px.Table,
    column: ColumnName = "x",
    row: Annotated[int, px.Range(-16_000_000, 16_000_000)] = 0,
    missing: Real = 0,
    dtype: px.DType = px.f32,
) -> px.Scalar[Any]:
    """One cell as a scalar that can drive a parameter, or `missing` if there is no such row.

    Rows count from 0, and -1 is the last.

    Args:
        column: The cell's column.
        row: The cell's row, counted from 0. -1 is the last.
        missing: The result when there is no such row.
        dtype: The result's element type.
    """
    require_columns(src, "column", column)
    picked = px.empty((), dtype)
    position = row + len(src) if row < 0 else row
    picked[0] = src[position][column] if 0 <= position < len(src) else missing
    return picked


@px.loop(aliases="vector to table, export histogram, list values")
def to_table(src: px.Tensor[Any]) -> px.Table:
    """A vector, such as a histogram or a projection, as rows of `index` and `value`.

    With several channels, the values are `value_0`, `value_1` and so on.

    Shown with: src="histogram"
    """
    if len(src.dims) != 1:
        raise px.PortError("src", f"needs a vector, and gets a {src.tensor.type}")
    names = channel_columns("value", src.channels)
    table = px.table(src.width, index=px.s32, **dict.fromkeys(names, src.dtype))
    for i in range(src.width):
        table.append(index=i, **{name: src[i, c] for c, name in enumerate(names)})
    return table
