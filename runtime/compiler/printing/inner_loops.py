"""Prints the vector forms of a loop kernel's innermost loops."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from pixloom.runtime.compiler.plan.inner_loops import Apart, Blocks, Lanes, Search
from pixloom.runtime.compiler.plan.vectors import Partial
from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.expressions import Printer
from pixloom.runtime.compiler.printing.vectors import VectorPrinter
from pixloom.runtime.ir.dtypes import DType, boolean
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.reductions import Reduction
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Local

_JOINS = {Op.ADD: "PX_ADD", Op.OR: "PX_OR", Op.XOR: "PX_XOR", Op.AND: "PX_AND"}


class Scope(NamedTuple):
    """The function around the loop."""

    printer: Callable[[], Printer]
    """Gives a new one that knows the function's locals."""
    element: Callable[[st.Element, Printer], str]
    variable: Callable[[Local], tuple[str, DType]]


def _turns_left(stop: str, counter: str, dtype: DType, spare: int) -> str:
    """As a ptrdiff_t, which may be narrower than the counter."""
    return f"(ptrdiff_t){stop} - {'(ptrdiff_t)' * (dtype.size > 4)}{counter}{' - 1' * spare}"


def print_blocks(form: Blocks, loop: st.For, scope: Scope) -> list[str]:
    """Statements that take the loop's counter as far as whole blocks can."""
    block, outer, inner = _block(form.lanes), scope.printer(), scope.printer()
    counter, dtype = scope.variable(loop.local)
    count = _turns_left(outer.operand(loop.stop), counter, dtype, form.lanes.spare)
    tests = [f"{count} >= {block}", *(_apart(each, block, outer) for each in form.apart)]
    inner.lines += [f"const ptrdiff_t count = {count};", "ptrdiff_t x = 0;"]
    printer = _printer(form, inner, scope)
    body = printer.print(form.loads * 2)  # what is used twice gets a name
    body += printer.print(form.roots)
    texts, starts, ends = printer.texts, [], []
    for n, (reduction, partial) in enumerate(form.partials, 1):
        starts.append(f"v{partial.so_far.dtype} part{n} = {texts[partial.start]};")
        body.append(f"part{n} = {texts[partial.next]};")
        ends += _folded(f"part{n}", reduction, partial, scope)
    if form.folded_at_once:
        head = f"V_WHOLE_BLOCKS(x, count, {block}, {form.folded_at_once})"
    else:
        known = isinstance(loop.start, Const) and isinstance(loop.stop, Const)  # it may be unrolled
        head = f"{'PX_SCALAR ' * (not known)}for (; x <= count - {block}; x += {block})"
    lines = [*starts, *c.braced(head, body), *ends]
    if form.folded_at_once:
        lines = c.braced(f"while (x <= count - {block})", lines)
    # That equals x, but gcc would see too late that no turn is left, and warn about the rest.
    lines = [*inner.lines, *lines, f"{counter} += ({c.value_type(dtype)})(count & -{block});"]
    return _guarded([*outer.lines, *c.braced(f"if ({' && '.join(dict.fromkeys(tests))})", lines)])


def print_search(form: Search, scope: Scope, before: bool = False) -> list[str]:
    """Statements that move the counter to the next turn that does something, or just `before`.

    They stop short of a last few turns that fill no block.
    """
    block, outer, inner = _block(form.lanes), scope.printer(), scope.printer()
    counter, dtype = scope.variable(form.counter)
    count = _turns_left(outer.operand(form.stop), counter, dtype, form.lanes.spare)
    inner.lines += [f"const ptrdiff_t count = {count};", "ptrdiff_t x = 0;"]
    printer = _printer(form, inner, scope)
    body = printer.print(form.roots)
    body.append(f"V_STOP_AT(x, {printer.texts[form.found]}, {form.lanes.unit});")
    lines = c.braced(f"PX_SCALAR for (; x <= count - {block}; x += {block})", body)
    lines = [*inner.lines, *lines, f"{counter} += ({c.value_type(dtype)})x{' - 1' * before};"]
    return _guarded([*outer.lines, *c.braced(f"if ({count} >= {block})", lines)])


def _guarded(lines: list[str]) -> list[str]:
    return ["#if PX_VECTOR", *lines, "#endif"]


def _block(lanes: Lanes) -> str:
    return f"V{8 * lanes.unit}"


def _apart(pair: Apart, block: str, printer: Printer) -> str:
    gap = printer.operand(pair.gap)
    tests = [printer.operand(pair.elsewhere)] if pair.elsewhere.hi else []
    if pair.gap.hi > 1:
        tests.append(f"{gap} >= {block}")
    if pair.gap.lo < 0:
        tests.append(f"{gap} <= -{block}" if pair.both_written else f"{gap} < 0")
    return tests[0] if len(tests) == 1 else f"({' || '.join(tests)})"


def _printer(form: Blocks | Search, scalars: Printer, scope: Scope) -> VectorPrinter:
    """Declares where each access starts, and the loads that stay the same."""
    used: set[Expr] = set(walk(form.roots))
    for n, (row, element) in enumerate(form.lanes.rows.items(), 1):
        if row in used:
            constant = "const " * any(array.read_only for array in element.arrays)
            first = scope.element(element, scalars)
            scalars.lines.append(f"{constant}{c.element_type(row.dtype)} *const row{n} = &{first};")
            scalars.name(row, f"row{n}")
    for n, (local, element) in enumerate(form.lanes.scalars.items(), 1):
        if local in used:
            kind, value = c.value_type(local.dtype), scope.element(element, scalars)
            scalars.lines.append(f"const {kind} same{n} = ({kind}){value};")
            scalars.name(local, f"same{n}")
    return VectorPrinter(scalars, _block(form.lanes))


def _folded(part: str, reduction: Reduction, partial: Partial, scope: Scope) -> list[str]:
    op, lanes, (name, held) = reduction.op, partial.so_far.dtype, scope.variable(reduction.local)
    kind, first = c.value_type(held), f"{part}[0]"
    if op in (Op.MIN, Op.MAX):
        fold = f"V_EXTREME_INTO_FIRST({op}, {lanes}, {part});"
        total = f"PX_{op.name}((int64_t){name}, (int64_t){first})"
    else:
        join = _JOINS[op]
        fold = f"V_FOLD_INTO_FIRST({join}, v{lanes}, {part});"
        if op is Op.ADD and reduction.term.lo < 0:
            first = f"(int{8 * lanes.size}_t){first}"
        total = f"{join}((uint64_t){name}, (uint64_t){first})"
        if (
            held is not boolean and held is not reduction.local.dtype
        ):  # only the low bytes of a sum may be right
            total = f"({c.element_type(reduction.local.dtype)}){total}"
    return [fold, f"{name} = ({kind}){total};"]
