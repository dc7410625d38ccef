"""Prints a fused group: the loop down a band that calls each stage's row function in turn."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from pixloom.runtime.compiler.plan.phases import Group
from pixloom.runtime.compiler.plan.rows import (
    BAND,
    FAST_TABLES,
    FIRST_STEP,
    RowAddress,
    is_setting,
    row_index,
    row_of,
)
from pixloom.runtime.compiler.plan.stages import Prefetch, Stage
from pixloom.runtime.compiler.plan.storage import Buffer, Ring, Storage
from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.expressions import Printer
from pixloom.runtime.compiler.printing.rows import Argument, primitive_function, row_function
from pixloom.runtime.compiler.printing.vectors import plan_windows
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr

_MOST_INLINE_STAGES = 24
"""The stages of a longer group get a function each. A C compiler's time for one function grows
much faster than its length."""
_ROW_NAMES = re.compile(r"(?!px_)\w+_(row|rows|in|up\d+|down\d+|value)")
_STAGE_NAMES = re.compile(r"(?!px_)\w+_(stage|rows|ring|value)|t\d+")
_Y = "int32_t y;"


@dataclass(frozen=True, eq=False)
class Function:
    """One that may be compiled apart from its caller."""

    name: str
    text: str
    needs: tuple[str, ...] = ()
    """The definitions that must come before it."""
    calls: tuple[Function, ...] = ()
    """The others of its kind that it, or what it needs, calls."""

    @cached_property
    def whole(self) -> str:
        """A text that two functions share only if they do the same."""
        return "\n".join([*self.needs, self.text, *[digest(self.calls)] * bool(self.calls)])


class Pieces(NamedTuple):
    """What stands before a phase's own function."""

    rows: list[Function]
    """A group's row and stage functions, or a loop kernel's bands and large ones, callees first."""
    needs: tuple[str, ...]
    """The other definitions, some of which `rows` may need too."""
    calls: tuple[Function, ...]
    """The `rows` that the phase's function and its `needs` call."""


def digest(functions: Iterable[Function]) -> str:
    return hashlib.sha256("".join(function.whole for function in functions).encode()).hexdigest()


class _Functions(dict[tuple[object, ...], Function]):
    """Functions that differ only in the names that come from nodes are printed once."""

    def __init__(self, own_names: re.Pattern[str]) -> None:
        self._own_names = own_names

    def add(self, function: Function, stage: Stage) -> str:
        """The name by which to call it."""
        numbers: dict[str, int] = {}
        tokens = re.findall(r"\w+|\S", function.text)
        for token in dict.fromkeys(tokens):
            if self._own_names.fullmatch(token):
                numbers[token] = len(numbers)
        if (shape := tuple(map(numbers.get, tokens, tokens))) not in self:
            text = "\n".join([*c.comment(_describe(stage)), function.text])
            self[shape] = replace(function, text=text)
        return self[shape].name


class _Sides(dict[str, Function]):
    """The functions that fill the borders of a ring's row. Rings that are alike share one."""

    def __init__(self, group: Group, names: c.Names) -> None:
        self._group, self._names = group, names

    def add(self, ring: Ring) -> str:
        """The name by which to call it."""
        kind, mode = c.element_type(ring.dtype), ring.border.mode
        sizes = f"{ring.channels}, {ring.left}, {ring.right}"
        line = f"PX_{mode.upper()}_SIDES({kind}, row, width, {sizes});"
        if line not in self:
            name = self._names((self._group, line), f"{mode}_{ring.dtype}", "sides")
            lines = c.function(
                f"PX_HELPER void {name}", [f"{kind} *row", "ptrdiff_t width"], [line]
            )
            self[line] = Function(name, "\n".join(lines))
        return self[line].name


def print_group(group: Group, names: c.Names, printer: Printer) -> Pieces:
    """Append the group function's body to the printer's lines, and give what that calls."""
    printer.name(BAND, "band")
    printer.declare(group.invariants)
    for ring in group.rings:
        if (outside := ring.border.outside) is not None:
            value = c.literal(outside.value, ring.dtype)
            kind, name = c.element_type(ring.dtype), printer.store_name(ring)
            printer.lines.append(
                f"PX_FILL_RING({kind}, {name}, {ring.slots}, {ring.margin}, {value});"
            )
    for stage in group.histograms:
        (target,) = stage.targets
        counts = printer(row_of(target, BAND), ar.mul(target.grid.width, target.channels))
        printer.lines += c.call("PX_CLEAR", counts, ";")
    for stage in (stage for stage in group.stages if any(loop.windows for loop in stage.loops)):
        planning = _planning(stage, printer)
        printer.lines += planning
    common, every = printer(group.common_steps, group.all_steps)
    printer.lines += [
        f"const px_span steps = px_share({common}, {every}, band, bands);",
        "if (steps.start == steps.stop) return 0;",
    ]
    rows, stages = _Functions(_ROW_NAMES), _Functions(_STAGE_NAMES)
    sides = _Sides(group, names)
    types = _types(group, printer) if len(group.stages) > _MOST_INLINE_STAGES else None
    body = ["if (*stop) return 1;", *[_Y] * (not types)]
    for stage in group.stages:
        lines = _stage(stage, names, printer, rows, sides)
        if types:
            words = dict.fromkeys(c.words("\n".join(lines)))
            used = [word for word in words if word in types]
            name, parameters = names(stage, stage.name, "stage"), (f"{types[w]}{w}" for w in used)
            text = "\n".join(c.function(f"PX_HELPER void {name}", parameters, [_Y, *lines]))
            needs = tuple(each.text for each in sides.values() if each.name in words)
            calls = tuple(row for row in rows.values() if row.name in words)
            lines = c.call(stages.add(Function(name, text, needs, calls), stage), used, ";")
        body += [*c.comment(_describe(stage)), *lines]
    first = f"steps.start - {group.warm_up}" if group.warm_up else "steps.start"
    printer.lines += c.braced(f"for (int32_t step = {first}; step < steps.stop; step++)", body)
    if types:
        return Pieces([*rows.values(), *stages.values()], (), tuple(stages.values()))
    return Pieces([*rows.values()], tuple(each.text for each in sides.values()), (*rows.values(),))


def _planning(stage: Stage, printer: Printer) -> list[str]:
    """Plans the windows of the loops that may run."""
    plans = [plan_windows(loop, printer) for loop in stage.loops]
    lines = [line for plan in plans for line in plan]
    if all(is_setting(loop.condition) for loop in stage.loops):
        lines = _first_of(printer(*(loop.condition for loop in stage.loops[:-1])), plans)
    return lines if stage.needed.lo else c.braced(f"if ({printer(stage.needed)[0]})", lines)


def _first_of(conditions: list[str], arms: list[list[str]]) -> list[str]:
    """The first arm whose condition holds. The last has none."""
    if not conditions:
        return arms[0]
    lines: list[str] = []
    for head, arm in zip([*(f"if ({each})" for each in conditions), ""], arms, strict=True):
        lines += c.braced(f"{lines.pop()} else {head}".rstrip() if lines else head, arm)
    return lines


def _types(group: Group, printer: Printer) -> dict[str, str]:
    """How each variable that a stage may use is declared, up to its name."""
    types = {"step": "int32_t ", "steps": "px_span "}
    stores: list[Storage] = [*group.buffers, *group.rings]
    types |= {printer.store_name(store): "px_rows " for store in stores}
    for expr, text in printer.known.items():
        pointer = isinstance(expr, RowAddress)
        types[text.code] = f"{c.element_type(expr.dtype)} {'*' * pointer}"
    return types | {"band": "int "}


def _describe(stage: Stage) -> str:
    def result(target: Storage) -> str:
        kind = f"{target.dtype}{f' x {target.channels}' if target.channels > 1 else ''}"
        if isinstance(target, Buffer):
            return f"{kind} into the buffer {target.name}"
        return f"{kind} into a ring of {target.rows} row{'s' * (target.rows > 1)}"

    work = ", ".join(stage.nodes) or f"Copy {stage.name}"
    return f"{work}: {'; '.join(map(result, stage.targets))}."


def _stage(
    stage: Stage, names: c.Names, outer: Printer, functions: _Functions, sides: _Sides
) -> list[str]:
    printer, y = outer.inner(), row_index(stage.height)
    printer.name(y, "y")
    printer.name(FAST_TABLES, "PX_FAST_TABLES")
    printer.name(FIRST_STEP, "steps.start")
    calls = []
    for position, loop in enumerate(stage.loops or [None]):
        name = names((stage, position), stage.name, "row")
        if loop is not None:
            lines, arguments = row_function(name, loop, stage.prefetches)
        else:
            assert stage.primitive is not None
            lines, arguments = primitive_function(name, stage.primitive)
        calls.append((functions.add(Function(name, "\n".join(lines)), stage), arguments))
    conditions = printer(*(loop.condition for loop in stage.loops[:-1]))
    arms = [_call(name, arguments, printer) for name, arguments in calls]
    printer.lines += _first_of(conditions, arms)
    for target in stage.targets:
        if isinstance(target, Ring) and (target.left or target.right) and not target.border.outside:
            place = ", ".join(printer(row_of(target, y), target.grid.width))
            printer.lines.append(f"{sides.add(target)}({place});")
    (height,) = outer(stage.height)
    macro, rate = ("PX_ROW", "") if stage.rate == 1 else ("PX_ROWS", f" {stage.rate},")
    head = f"{macro}(y, step, steps,{rate} {stage.lead}, {stage.behind}, {height})"
    condition = "" if stage.needed.lo else f"if ({outer(stage.needed)[0]}) "
    return c.braced(condition + head, printer.lines)


def _call(name: str, arguments: list[Argument], outer: Printer) -> list[str]:
    printer = outer.inner()
    exprs = [argument for argument in arguments if isinstance(argument, Expr)]
    texts = dict(zip(exprs, printer(*exprs), strict=True))

    def passed(argument: Argument) -> str:
        if isinstance(argument, Prefetch):
            return f"PX_AHEAD({', '.join(printer(*argument.roots))})"
        return texts[argument] if isinstance(argument, Expr) else printer.store_name(argument)

    call = c.call(name, list(map(passed, arguments)), ";")
    return [*printer.lines, *call]
