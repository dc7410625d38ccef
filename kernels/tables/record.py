"""Gathers a frame's measurements into one row, and judges them against limits."""

import re
from functools import reduce
from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._types import require_ordered
from pixloom.kernels.tables._groups import Names
from pixloom.kernels.tables.operations import Real
from pixloom.runtime.ir.tensors import Column
from pixloom.runtime.language.annotations import Formula
from pixloom.runtime.language.column_formulas import each_group, named_formulas
from pixloom.runtime.language.loops.tracing import trace_call
from pixloom.runtime.language.scalar_formulas import read_scalar_formula
from pixloom.runtime.language.texts import Label, as_bytes

_LIST_ITEMS = 8192
"""Room for the row's texts and lists. The largest QR code has 7,089 characters."""


def _formulas(values: Names) -> dict[str, str]:
    formulas = named_formulas(values, "values", taken=("values", "low", "high", "pass", "dst"))
    for name in formulas:
        if not re.fullmatch(r"[\w -]+", name):
            raise px.PortError("values", f"{name!r} names an input; use letters, digits and _")
        if name.endswith("_pass") and name.removesuffix("_pass") in formulas:
            raise px.PortError("values", f"{name!r} is the name of a verdict; choose another")
    if not formulas:
        raise px.PortError("values", "is empty; name a value, such as radius")
    return formulas


def _ports(values: Names) -> tuple[list[px.Port], list[px.Port]]:
    return [px.Port(name, px.Form.SCALAR_OR_TABLE) for name in _formulas(values)], []


@px.kernel(
    ports=_ports, aliases="Results table, pass fail, verdict, tolerance, limits, judge, report"
)
def record(
    values: Annotated[Names, Formula()] = ("value",),
    low: tuple[Real, ...] | None = None,
    high: tuple[Real, ...] | None = None,
    **inputs: Any,
) -> px.Table:
    """One row of named `values` and a `pass` column, so that a folder gives one CSV.

    Each value is an input. It takes a scalar, or the column of its name in a table's first row. It
    may also be a formula on what is wired to it: `diameter = 2 * radius`, or `holes = count()`.

    `low` and `high` are limits in the order of the values, and may end early. A value with a limit
    gets the verdict `NAME_pass`. The row passes if no value is missing, each is within its limits,
    and each condition that has no limit holds.

    Args:
        values: The names of the values, each of which is an input. `name = formula` computes one.
        low: The least that each value may be, in the order of the values.
        high: The greatest that each value may be, in the order of the values.
    """
    formulas = _formulas(values)
    for port, limits in (("low", low), ("high", high)):
        if len(limits or ()) > len(formulas):
            raise px.PortError(
                port, f"has more limits than values, of which there are {len(formulas)}"
            )
    for pair in zip(low or (), high or (), strict=False):
        require_ordered(*pair)
    for name, text in formulas.items():
        if (source := inputs[name]).columns is None:
            inputs[name] = read_scalar_formula(text, {name: source, "value": source}, "values")
    arguments = {
        "formulas": formulas,
        "inputs": inputs,
        "low": dict(zip(formulas, low or (), strict=False)),
        "high": dict(zip(formulas, high or (), strict=False)),
    }
    return trace_call(_gather.source, arguments, lambda row: {"dst": row})["dst"]


@px.loop
def _gather(formulas: Any, inputs: Any, low: Any, high: Any) -> Any:
    found = {name: _measured(inputs[name], text) for name, text in formulas.items()}
    cells = _with_verdicts(found, low, high)
    row = px.table((1, _LIST_ITEMS), **{name: column for name, (column, _) in cells.items()})
    row.append(**{name: cell for name, (_, cell) in cells.items()})
    return row


def _measured(source: Any, text: str) -> tuple[Column, Any]:
    if source.columns is None:
        return Column("value", source.dtype), source
    computed = each_group(source, text, "values")
    return computed.column, computed.at(0)


def _with_verdicts(
    found: dict[str, tuple[Column, Any]], low: dict[str, Any], high: dict[str, Any]
) -> dict[str, tuple[Any, Any]]:
    """Each column's type and its cell."""
    cells: dict[str, tuple[Any, Any]] = {}
    verdicts = []
    for name, (column, cell) in found.items():
        cells[name], is_limited = (column, cell), name in low or name in high
        if column.is_list or column.labels is not None:
            if is_limited:
                message = (
                    f"{name!r} is no number, so it can't have a limit; put it after those that do"
                )
                raise px.PortError("low" if name in low else "high", message)
            items = cell if column.labels is None else as_bytes(Label(cell, column.labels))
            verdicts.append(px.count(items) > 0)
        elif is_limited:
            # An f32 is judged by the f32 nearest to a limit, which is how both are shown.
            kind = px.f32 if cell.dtype is px.f32 else px.f64
            number = cell.astype(kind)
            least, most = (px.cast(limits.get(name, number), kind) for limits in (low, high))
            verdicts.append((least <= number) & (number <= most))
            cells[f"{name}_pass"] = px.bool, verdicts[-1]
        else:
            verdicts.append(cell if cell.dtype is px.bool else cell == cell)
    return cells | {"pass": (px.bool, reduce(lambda a, b: a & b, verdicts))}
