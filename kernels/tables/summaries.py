"""Sums up a table, as a whole or in groups."""

from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._names import ColumnName, ColumnNames, FormulaText
from pixloom.kernels._rows import kinds
from pixloom.kernels.tables._groups import _grouped
from pixloom.kernels.tables.operations import Real
from pixloom.runtime.language.annotations import Formula
from pixloom.runtime.language.column_formulas import each_group, each_row, named_formulas, numbers
from pixloom.runtime.language.summaries import SUMMARIES

_STATISTICS = {
    "sum": "sum", "mean": "mean", "stddev": "stddev", "min": "lowest", "median": "median",
    "max": "highest",
}  # fmt: skip


@px.loop(aliases="groupby, aggregate, Summarize, totals, pivot")
def summarise(
    src: px.Table,
    a: px.ScalarOrTable | None = None,
    b: px.ScalarOrTable | None = None,
    values: tuple[FormulaText, ...] = ("count()", "mean(area)"),
    group: ColumnNames = (),
    p: Real = 1,
    q: Real = 0,
) -> px.Table:
    """One row of `values`, such as `big = count(area > 99)`, or one for each group of rows.

    Rows that agree in the `group` columns are a group, and groups come in the order of their first
    rows. A column by itself is that of the first row. Formulas are as in `add_column`.

    Args:
        values: A formula for each column of the result. `name = formula` names it.
        group: The columns whose values make a group. Each group gives a row.
        p, q: A number for the formula, which can be changed or wired with no compile.
    """
    groups = _grouped(src, group)
    formulas = named_formulas(values, "values", taken=group)
    if not formulas and not group:
        raise px.PortError("values", "is empty; try count()")
    columns = {
        name: each_group(src, text, "values", groups, a=a, b=b, p=p, q=q)
        for name, text in formulas.items()
    }
    types = {name: kinds(src)[name] for name in group} | {n: c.column for n, c in columns.items()}
    summary = px.table(px.capacity(src) if group else 1, **types)
    for i in range(groups.size):
        keys = {name: src[groups.first_rows[i]][name] for name in group}
        summary.append(**keys, **{name: column.at(i) for name, column in columns.items()})
    return summary


@px.loop(aliases="describe, Summarize, tuple_mean, average of a column")
def column_statistics(
    src: px.Table, column: Annotated[ColumnName, Formula()] = "area", group: ColumnNames = ()
) -> px.Table:
    """One row: a column's `count`, `sum`, `mean`, `stddev`, `min`, `median` and `max`.

    NaNs are passed over. With no values, all but the count and the sum are NaN. `column` may be a
    formula, and `group` gives a row for each group, as in `summarise`.

    Args:
        column: The column or the formula to describe.
        group: The columns whose values make a group. Each group gives a row.
    """
    groups = _grouped(src, group)
    if any(name in ("count", *_STATISTICS) for name in group):
        raise px.PortError("group", "the result has a column of this name; use summarise")
    values = _in_doubles(numbers(each_row(src, column, "column", groups), "column"))
    counts = SUMMARIES["count"](values, groups)
    columns = {name: SUMMARIES[function](values, groups) for name, function in _STATISTICS.items()}
    types = {name: kinds(src)[name] for name in group} | {"count": px.s32}
    summary = px.table(px.capacity(src) if group else 1, **types, **dict.fromkeys(columns, px.f64))
    for i in range(groups.size):
        keys = {name: src[groups.first_rows[i]][name] for name in group}
        summary.append(**keys, count=counts[i], **{name: each[i] for name, each in columns.items()})
    return summary


@px.loop
def _in_doubles(values: Any) -> Any:
    doubles = px.empty(len(values), px.f64)
    doubles[:] = values
    return doubles
