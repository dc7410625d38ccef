"""Prints the two functions that a graph adds to the runtime.

One finds a frame's sizes. The other hands a phase its buffers and values, and computes nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from pixloom.runtime.compiler.plan.phases import CallPhase, Group
from pixloom.runtime.compiler.plan.storage import Buffer
from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.expressions import Printer
from pixloom.runtime.compiler.printing.phases import PhaseCode
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.job import Check
from pixloom.runtime.ir.points import Const, Symbol
from pixloom.runtime.ir.routines import Operand
from pixloom.runtime.ir.tables import row_dtype
from pixloom.runtime.ir.tensors import plain_columns
from pixloom.runtime.library import c_each
from pixloom.runtime.library.c_context import print_context
from pixloom.runtime.library.c_model import ModelWriter
from pixloom.runtime.library.c_tables import constant, declaration, dtype_name
from pixloom.runtime.library.library import FAULT_VALUES, InnerLibrary, Library

Code = Mapping[Group | CallPhase, PhaseCode]


def phase_title(number: int, phase: Group | CallPhase) -> str:
    return f"Phase {number}: {', '.join(phase.nodes) or phase.name}"


def print_frame(library: Library, code: Code) -> list[str]:
    """`STEM_find_sizes` and `STEM_dispatch`: the model's `measure` and `run_band`.

    Before them stands all of each inner library but its phases.
    """
    dispatch = _Dispatch(library, code)
    lines = [c_each.INCLUDE, ""] if library.inner and not isinstance(library, InnerLibrary) else []
    for phase, inner in library.inner.items():
        lines += [*c.comment(f"One row of {phase.name}."), *print_context(inner), ""]
        lines += [*print_frame(inner, code), *ModelWriter(inner).lines()]
        lines += dispatch.each(inner).definition()
    return [*lines, *_print_sizes(library), *dispatch.lines()]


class _Statement(NamedTuple):
    """C with a `{}` for each value, and the comment above it."""

    template: str
    values: Sequence[Expr]
    about: str = ""


def _print_sizes(library: Library) -> list[str]:
    context = f"{library.stem}_context *"
    lines = [f"{context}const context = ({context})graph;"]
    if formulas := library.formulas.items():
        first = [_Statement(f"context->derived.{field} = {{}};", [e]) for field, e in formulas]
        lines += ["{", *c.indented(_print_statements(library, [], first)), "}"]
    lines += _print_statements(library, library.checks, list(_size_statements(library)))
    head = f"static int {library.stem}_find_sizes"
    return [
        *c.comment("Sets every size, or gives the number of the first check that fails."),
        *c.function(head, ["px_graph *graph"], [*lines, "return 0;"]),
    ]


def _print_statements(
    library: Library, checks: Sequence[Check], statements: Sequence[_Statement]
) -> list[str]:
    roots = [e for check in checks for e in (check.condition, *check.values[:FAULT_VALUES])]
    roots += [value for statement in statements for value in statement.values]
    printer, names = Printer(lambda store: store.name), c.Names()
    for symbol in walk(roots):
        if isinstance(symbol, Symbol):
            name, member = names(symbol, symbol.name, "value"), library.members[symbol.name]
            kind = c.value_type(symbol.dtype)
            printer.lines.append(f"const {kind} {name} = ({kind})context->{member};")
            printer.name(symbol, name)
    for number, check in enumerate(checks, 1):
        _print_check(number, check, printer)
    for template, values, about in statements:
        printer.lines += c.comment(about) if about else []
        printer.declare(value for value in values if not isinstance(value, Const))
        printer.lines.append(template.format(*printer(*values)))
    return printer.lines


def _print_check(number: int, check: Check, printer: Printer) -> None:
    printer.lines += c.comment(f"{check.node}: {check.message}")
    # Named outside the block, so that later checks and sizes share the work.
    shown = check.values[:FAULT_VALUES]
    printer.declare(value for value in shown if not isinstance(value, Const))
    condition, *values = printer(check.condition, *shown)
    body = [
        f"graph->fault.values[{i}] = {'(double)' if e.dtype.is_float else 'px_as_double'}({value});"
        for i, (e, value) in enumerate(zip(shown, values, strict=True))
    ]
    printer.lines += c.braced(f"if (!({condition}))", [*body, f"return {number};"])


def _size_statements(library: Library) -> Iterator[_Statement]:
    plan = library.plan
    for entry in (*library.outputs, *library.taps):
        for axis, dim in enumerate(entry.tensor.dims):
            yield _Statement(f"context->{entry.member}.shape[{axis}] = px_size({{}});", [dim])
    for i, state in enumerate(library.states):
        pixel_bytes = state.channels * state.dtype.size
        template = f"px_size_state(graph, &context->states[{i}], {{}}, {{}}, {pixel_bytes});"
        yield _Statement(template, state.size, f"The state of {state.name}.")
    users: list[dict[str, None]] = [{} for _ in plan.slots]
    for buffer in plan.buffers:
        if buffer.slot is not None:
            users[buffer.slot][buffer.name] = None
    phases: list[set[int]] = [set() for _ in plan.slots]
    for number, phase in enumerate(plan.phases, 1):
        for buffer in phase.buffers:
            if buffer.slot is not None:
                phases[buffer.slot].add(number)
    for slot, size in enumerate(plan.slots):
        about = f"For {', then '.join(users[slot])}."
        yield _Statement(f"context->stores[{slot}].bytes = {{}};", [size], about)
        if len(phases[slot]) == 1:
            yield _Statement(f"context->stores[{slot}].only_phase = {min(phases[slot])};", [])
    for slot, inner in enumerate(library.inner.values(), len(plan.slots)):
        words = reduce(ar.add, (buffer.grid.width for buffer in inner.results))
        sizes = f"graph->workers, {{}}, {c_each.scratch_bytes(inner, '{}')}, {{}}"
        template = f"context->stores[{slot}].bytes = px_each_bytes(&{inner.stem}_each, {sizes});"
        values = [inner.row_words, inner.scratch_bytes, words]
        yield _Statement(template, values, f"For the workers of {inner.phase.name}.")
    for i, phase in enumerate(plan.phases):
        template = f"context->bands[{i}] = px_size({{}});"
        yield _Statement(template, [phase.bands], phase_title(i, phase))
    rings = "Each worker's rings of rows."
    yield _Statement("context->graph.band_bytes = {};", [library.band_bytes], rings)
    for i, (value, field) in enumerate(library.derived.items()):
        about = "What the phases are given besides symbols." * (i == 0)
        yield _Statement(f"context->derived.{field} = {{}};", [value], about)


class _Dispatch:
    def __init__(self, library: Library, code: Code) -> None:
        self.library, self.code = library, code
        self.states = {state.name: i for i, state in enumerate(library.states)}
        self.constants = {buffer: i for i, buffer in enumerate(library.constants)}
        self.functions = {phase: i for i, phase in enumerate(library.compiled)}
        self.entries = {("input", e.name): e for e in (*library.inputs, *library.arrays)}
        self.entries |= {("output", e.name): e for e in (*library.outputs, *library.taps)}

    def lines(self) -> list[str]:
        cases, context = [], f"const {self.library.stem}_context *"
        for number, phase in enumerate(self.library.plan.phases):
            if isinstance(phase, CallPhase) and phase.on_host:
                body = self._callback(phase)
            elif inner := self.library.inner.get(phase):
                store = len(self.library.plan.slots) + list(self.library.inner).index(phase)
                before = self.library.failures_before[phase]
                body = [
                    *self.each(inner).call(store),
                    f"return fault > 0 ? {before} + fault : fault;",
                ]
            else:
                body = self._call(phase)
            cases += [*c.comment(phase_title(number, phase)), *c.braced(f"case {number}:", body)]
        body = [
            f"{context}const context = ({context})graph;",
            "(void)context, (void)scratch, (void)band, (void)bands;",
            "switch (phase) {",
            *cases,
            "default: return PX_ERROR_CALL;",
            "}",
        ]
        parameters = [
            "const px_graph *graph",
            "int phase",
            "void *scratch",
            "int band",
            "int bands",
        ]
        return [
            *c.comment("Runs one band, and gives 0 or the number of a failure."),
            *c.function(f"static int {self.library.stem}_dispatch", parameters, body),
        ]

    def each(self, inner: InnerLibrary) -> c_each.EachWriter:
        return c_each.EachWriter(inner, self.library, self._value, self._rows)

    def _setting(self, expr: Expr) -> str:
        """A symbol's type is the narrowest for its range, and its member's may be wider."""
        return f"({c.value_type(expr.dtype)})" * isinstance(expr, Symbol) + self._value(expr)

    def _value(self, expr: Expr) -> str:
        if isinstance(expr, Const):
            return constant(expr.value, expr.dtype)
        if isinstance(expr, Symbol):
            return f"context->{self.library.members[expr.name]}"
        return f"context->derived.{self.library.derived[expr]}"

    def _rows(self, buffer: Buffer) -> str:
        if buffer.data is not None:
            stride = len(buffer.data.content) // buffer.data.shape[0]
            return f"px_rows_at(graph->constants[{self.constants[buffer]}], {stride})"
        if buffer.slot is not None:
            return f"px_rows_at(context->stores[{buffer.slot}].data, {self._value(buffer.stride)})"
        if buffer.role in ("state", "next"):
            state = f"context->states[{self.states[buffer.name]}]"
            side = "next" if buffer.role == "next" else "last"
            return f"px_rows_at({state}.{side}, {state}.stride)"
        entry = self.entries[buffer.role, buffer.name]
        rank, pixel_bytes = entry.tensor.type.rank, buffer.channels * buffer.dtype.size
        return f"px_buffer_rows(&context->{entry.member}, {rank}, {pixel_bytes})"

    def _call(self, phase: Group | CallPhase) -> list[str]:
        code = self.code[phase]
        values = [*map(self._rows, phase.buffers), *map(self._setting, phase.settings)]
        fields = [f".{field} = {value}," for field, value in zip(code.fields, values, strict=True)]
        fields.append(".stop = px_stop_flag(graph),")
        body = []
        if isinstance(phase, CallPhase) and phase.forks:
            body.append("const px_graph_workers own = {{px_run_loop}, graph};")
            fields.append(".workers = &own.workers,")
        body += c.braced(f"const {code.name}_args args =", fields, "};")
        call = f"graph->code[{self.functions[phase]}](&args, scratch, band, bands)"
        if before := self.library.failures_before.get(phase):
            return [*body, f"const int fault = {call};", f"return fault ? {before} + fault : 0;"]
        return [*body, f"return {call};"]

    def _callback(self, phase: CallPhase) -> list[str]:
        callback, before = self.library.callbacks[phase], self.library.failures_before[phase]
        routine = callback.routine
        buffers = [store for store in phase.stores if isinstance(store, Buffer)]
        scalars = dict(enumerate(map(self._value, phase.scalars), routine.arrays))
        counts = (max(len(side), 1) for side in (routine.inputs, routine.outputs))
        lines = ["px_operand inputs[{}], outputs[{}];".format(*counts)]

        def describe(target: str, operand: Operand, rows: str) -> list[str]:
            kind = operand.type
            dims = [*(scalars[at] for at in operand.dims), *"0" * (4 - kind.rank)]
            arguments = [target, c.string_literal(operand.name), dtype_name(kind.dtype)]
            arguments += [str(kind.rank), str(kind.channels), rows, *dims]
            return c.call("px_set_operand", arguments, ";")

        for i, operand in enumerate(routine.inputs):
            if operand.position in scalars:
                declared = declaration(operand.type.dtype, f"const argument{i}")
                lines.append(f"{declared} = {scalars[operand.position]};")
                rows = f"px_rows_at(&argument{i}, 0)"
            else:
                rows = self._rows(buffers[operand.position])
            lines += describe(f"&inputs[{i}]", operand, rows)
        for i, operand in enumerate(routine.outputs):
            rows = self._rows(buffers[routine.arrays + operand.position])
            lines += describe(f"&outputs[{i}]", operand, rows)
        lines += [
            f"const px_callback *const callback = &context->callbacks.{callback.field};",
            f"if (callback->run(callback->user, inputs, outputs)) return {before + 1};",
        ]
        for i, operand in enumerate(routine.outputs):
            if columns := operand.type.columns:
                size = row_dtype(plain_columns(columns)).itemsize
                lines.append(f"if (!px_table_fits(&outputs[{i}], {size})) return {before + 2};")
        return [*lines, "return 0;"]
