"""Prints a loop kernel's functions as C."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence

from pixloom.runtime.compiler.plan.inner_loops import Blocks, InnerLoops, Search
from pixloom.runtime.compiler.plan.phases import CallPhase
from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.expressions import Printer
from pixloom.runtime.compiler.printing.inner_loops import Scope, print_blocks, print_search
from pixloom.runtime.compiler.printing.remembering import PrintedLoop, remembered
from pixloom.runtime.compiler.printing.scalars import promoted
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, boolean, s32
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.layout import (
    counter_type,
    declarations,
    may_run_long,
    polls,
    runs_once,
)
from pixloom.runtime.ir.loops.scans import is_scan
from pixloom.runtime.ir.loops.searches import first_test
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Local
from pixloom.runtime.ir.routines import Routine
from pixloom.runtime.ir.tensors import Column

_STOP = {"stop": "const volatile int *"}
_TEAM = {"workers": "const px_workers *", "scratch": "void *"}
_POLL = "if (*stop) return 1;"
_LEAST_STRAIGHT = 16

Types = Mapping[st.ArrayRef, DType]
"""The type that each array's numbers lie in. For an input, the planner chose it."""
_MARK = "é"
"""Stands for a part of each name. No name of ours has it, and the C has no other text."""


def _is_straight(loop: st.For) -> bool:
    """Whether a loop only computes, and is too long to be better written out."""
    plain = all(isinstance(s, st.Assign | st.Load | st.Store) for s in loop.body)
    return plain and loop.step is ar.ONE and loop.stop.hi - loop.start.lo >= _LEAST_STRAIGHT


def print_loop(phase: CallPhase, names: c.Names | str, outer: Printer) -> dict[str, str]:
    """Append the call of a loop kernel to the printer's lines, and give the definitions by name.

    Phases that have the same `names` are in one file, and share definitions. A phase that stands
    alone has a text instead, which is a part of each name.
    """
    routine = phase.routine
    assert isinstance(routine, Routine)
    function = routine.function
    stores = dict(zip(function.arrays, (phase.stores[i] for i in routine.arrays_at), strict=True))
    types = {array: store.dtype for array, store in stores.items()}

    def write(file: _Definitions) -> PrintedLoop:
        name = file.function(function, types, "PX_LOOP_FUNCTION")
        return PrintedLoop(name, [file.item_type(array, types) for array in stores], file.texts)

    def alone() -> PrintedLoop:
        return write(_Definitions(c.Names(), f"_{_MARK}_", phase.inner_loops()))

    if isinstance(names, str):
        printed = _marked(remembered(routine, tuple(types.values()), alone), names)
    else:
        printed = write(_Definitions(names, "", phase.inner_loops()))
    arguments = [*_context(function)]
    for (array, store), kind in zip(stores.items(), printed.item_types, strict=True):
        rows = outer.store_name(store)
        numbers = isinstance(array.item, DType)
        address = f"({kind} *){rows}.data" if numbers else f"PX_RECORDS({kind}, {rows})"
        if list(stores.values()).count(store) > 1:
            # A table's rows and its lists' items never overlap, but count from one address, and
            # gcc warns if it sees that written for two restrict parameters.
            outer.lines.append(f"{kind} *const part{len(arguments)} = {address};")
            address = f"part{len(arguments)}"
        arguments.append(address)
        arguments += [f"{rows}.stride / {store.dtype.size}"] * array.has_rows
    scalars = [phase.scalars[i - routine.arrays] for i in routine.scalars_at]
    for scalar, code in zip(scalars, outer(*scalars), strict=True):
        is_plain = code.isidentifier() or code.isdigit()  # a formula's C type may be wider
        arguments.append(code if is_plain else f"({c.value_type(scalar.dtype)})({code})")
    outer.lines.append("(void)band, (void)bands;")
    outer.lines += [
        f"(void){outer.store_name(s)};" for s in phase.stores if s not in stores.values()
    ]
    outer.lines += [f"(void){code};" for code in outer(*_unused(phase, routine))]
    outer.lines += ["const px_workers *const workers = args->workers;"] * function.forks
    outer.lines += c.call(f"return {printed.name}", arguments, ";")
    return printed.definitions


def _marked(printed: PrintedLoop, mark: str) -> PrintedLoop:
    def own(text: str) -> str:
        return text.replace(_MARK, mark)

    definitions = {own(name): own(text) for name, text in printed.definitions.items()}
    return PrintedLoop(own(printed.name), [*map(own, printed.item_types)], definitions)


def _unused(phase: CallPhase, routine: Routine) -> list[Expr]:
    """The scalars that give only the sizes of allocations."""
    passed = {phase.scalars[i - routine.arrays] for i in routine.scalars_at}
    return [e for e in dict.fromkeys(phase.scalars) if e not in passed and not isinstance(e, Const)]


def _context(function: st.Function) -> dict[str, str]:
    """The parameters that come before a function's own, and their types."""
    return (_STOP if may_run_long(function) else {}) | (_TEAM if function.forks else {})


def _field_names(columns: Sequence[Column]) -> dict[str | None, str]:
    names = c.Names()
    return {column.name: names(column.name, column.name, "") for column in columns}


class _Definitions:
    """Structs and functions. One that has the text of an earlier one gets its name instead."""

    def __init__(self, names: c.Names, mark: str, inner_loops: InnerLoops) -> None:
        self.names, self._mark, self.inner_loops = names, mark, inner_loops
        self.texts: dict[str, str] = {}

    def define(self, stem: str, suffix: str, lines: list[str], struct: Sequence[str] = ()) -> str:
        """`lines` have an `@` for the name, and so has the `struct` of its arguments."""
        key = "\n".join(struct), "\n".join(lines)
        is_new = key not in self.names
        name = self.names(key, stem, self._mark + suffix)
        for own, text in zip((f"{name}_args", name), key, strict=True):
            if is_new and text:
                self.texts[own] = text.replace("@", name)
        return name

    def item_type(self, array: st.ArrayRef, types: Types) -> str:
        if isinstance(array.item, DType):
            return c.element_type(types.get(array, array.item))
        fields = _field_names(array.item)
        members = [
            f"{c.element_type(column.dtype)} {fields[column.name]};" for column in array.item
        ]
        return self.define(array.name, "record", [*c.braced("typedef struct", members, "} @;"), ""])

    def function(self, function: st.Function, types: Types, kind: str = "PX_FUNCTION") -> str:
        writer = _FunctionWriter(function, types, self)
        parameters = [kind + name for name, kind in writer.parameters.items()] or ["void"]
        body = writer.body()
        used = set(c.words("\n".join(body)))
        marks = [f"(void){name};" for name in writer.parameters if name not in used]
        return self.define(
            function.name, "loop", c.function(f"{kind} @", parameters, [*marks, *body])
        )

    def band(self, function: st.Function, types: Types) -> str:
        """The `px_phase` that runs a band. NAME_args is the struct of its other parameters."""
        writer, name = _FunctionWriter(function, types, self), self.function(function, types)
        band = writer.names[function.parameters[0].name]
        passed = {field: f"args->{field}" for field in writer.parameters} | {band: "band"}
        for array in (array for array in function.arrays if array.private):
            field = writer.array_name(array)
            passed[field] = f"PX_OWN(scratch, args->home, args->{field})"
        members = [
            f"{kind.replace('restrict ', '')}{field};"
            for field, kind in writer.parameters.items()
            if field != band
        ]
        body = ["const @_args *const args = arguments;", "(void)args, (void)scratch, (void)bands;"]
        parameters = ["const void *arguments", "void *scratch", "int band", "int bands"]
        struct = [*c.braced("typedef struct", ["void *home;", *members], "} @_args;"), ""]
        lines = c.function(
            "static int @", parameters, [*body, *c.call(f"return {name}", passed.values(), ";")]
        )
        return self.define(function.name, "task", lines, struct)


class _FunctionWriter:
    def __init__(self, function: st.Function, types: Types, file: _Definitions) -> None:
        self.function, self.types, self.file = function, types, file
        self._distinct, self._temporaries = c.Names(), itertools.count(1)
        every = list(st.statements(function.body))
        assigned = [local for statement in every for local in st.targets(statement)]
        own = {local.name: local for local in (*function.parameters, *assigned)}
        self.names = {name: self._distinct(name, name, "") for name in own}
        read = {local for statement in every for local in st.locals_read(statement)}
        self._read = {local.name for local in read}
        self._declared = declarations(function)
        self._locals = {*own.values(), *read}
        narrow = _in_lanes(every)
        self._dtypes = {name: _c_type(local, narrow) for name, local in own.items()}
        for statement in every:
            if isinstance(statement, st.For):
                self._dtypes[statement.local.name] = counter_type(statement)
            elif isinstance(statement, st.Load) and self._declared.is_constant(statement):
                self._dtypes[statement.local.name] = statement.local.dtype
        self.parameters = dict(_context(function))
        """Each name in C, and what stands before it."""
        for array in function.arrays:
            kind = f"{'const ' * array.read_only}{file.item_type(array, types)} *restrict "
            self.parameters[self.array_name(array)] = kind
            self.parameters |= {self._step(array): "ptrdiff_t "} if array.has_rows else {}
        self.parameters |= {self.names[p.name]: f"{self._type(p)} " for p in function.parameters}
        for result in function.results:
            self.parameters[self._result(result)] = f"{c.value_type(_held_as(result.dtype))} *"

    def array_name(self, array: st.ArrayRef) -> str:
        return self._distinct(array, array.name, "")

    def _step(self, array: st.ArrayRef) -> str:
        return self._distinct((array, "step"), array.name, "step") if array.has_rows else "0"

    def _result(self, result: Local) -> str:
        return self._distinct(result, result.name, "out")

    def _type(self, local: Local) -> str:
        return c.value_type(self._dtypes[local.name])

    def body(self) -> list[str]:
        lines = []
        for array, length in self.function.stack:
            name = self.array_name(array)
            lines += [
                f"{self.file.item_type(array, {})} {name}[{length}] PX_MAY_BE_UNUSED;",
                f"PX_CLEAR({name}, {length});",
            ]
        ends = any(isinstance(last, st.Return | st.Fail) for last in self.function.body[-1:])
        return [*lines, *self._block(self.function.body), *["return 0;"] * (not ends)]

    def _block(self, block: st.Block) -> list[str]:
        lines: list[str] = []
        for statement in block:
            lines += self._declarations(statement)
            printer = self._printer(st.locals_read(statement))
            own = self._statement(statement, printer)
            lines += [*printer.lines, *own]
        return lines

    def _declarations(self, statement: st.Statement) -> list[str]:
        return [
            f"{self._type(local)} {self.names[local.name]}{self._mark(local)} = 0;"
            for local in self._declared.before(statement)
        ]

    def _mark(self, local: Local) -> str:
        return "" if local.name in self._read else " PX_MAY_BE_UNUSED"

    def _printer(self, locals_: Iterable[Local]) -> Printer:
        printer = Printer(lambda store: store.name, numbers=self._temporaries, nests=True)
        for local in locals_:
            printer.name(local, self.names[local.name], self._dtypes[local.name])
        return printer

    @property
    def _scope(self) -> Scope:
        return Scope(
            lambda: self._printer(self._locals),
            self._element,
            lambda local: (self.names[local.name], self._dtypes[local.name]),
        )

    def _target(self, statement: st.Assign | st.Load | st.For) -> str:
        """A local to assign, with its declaration if this statement has it."""
        local = statement.local
        if not self._declared.is_own(statement):
            return self.names[local.name]
        constant = "const " * self._declared.is_constant(statement)
        mark = "" if isinstance(statement, st.For) else self._mark(local)
        return f"{constant}{self._type(local)} {self.names[local.name]}{mark}"

    def _element(self, element: st.Element, printer: Printer) -> str:
        def chosen(names: list[str]) -> str:
            if not isinstance(element.array, st.Choice) or len(set(names)) == 1:
                return names[0]
            selector = printer.operand(element.array.selector)
            tests = (
                f"{selector} == {n} ? {name} : "
                for (n, _), name in zip(element.array.options[:-1], names, strict=False)
            )
            return f"({''.join(tests)}{names[-1]})"

        printer.integers = "wide"  # in 32 bits, the C compiler may not see an address move in steps
        if element.row.hi and any(array.has_rows for array in element.arrays):
            index = f"{printer.operand(element.row)} * {chosen([*map(self._step, element.arrays)])}"
            index += f" + {printer.operand(element.column)}" if element.column.hi else ""
        else:
            (index,) = printer(element.column)
        printer.integers = "plain"
        item = element.arrays[0].item
        field = "" if isinstance(item, DType) else f".{_field_names(item)[element.field]}"
        return f"{chosen([*map(self.array_name, element.arrays)])}[{index}]{field}"

    def _fault(self, statement: st.Fail | st.CheckIndex) -> str:
        return f"return {self.function.faults.index(st.fault_of(statement)) + 1};"

    def _statement(self, statement: st.Statement, printer: Printer) -> list[str]:
        match statement:
            case st.Assign(local, value):
                number = printer.as_type(value, self._dtypes[local.name])
                return [f"{self._target(statement)} = {number};"]
            case st.Load(local, element):
                stored, own = element.dtype, self._dtypes[local.name]
                if element.field is None:
                    stored = self.types.get(element.arrays[0], stored)
                fits = own is boolean or own.holds(stored.lo, stored.hi)
                cast = "" if fits else f"({self._type(local)})"
                return [f"{self._target(statement)} = {cast}{self._element(element, printer)};"]
            case st.Store(element, value):
                number = printer.as_type(value, element.dtype)
                return [f"{self._element(element, printer)} = {number};"]
            case st.CheckIndex(index, size):
                return [
                    f"if (px_outside({', '.join(printer(index, size))})) {self._fault(statement)}"
                ]
            case st.If(condition, (st.Fail() | st.Break() | st.Continue() as only,), ()):
                return [f"if ({printer(condition)[0]}) {self._statement(only, printer)[0]}"]
            case st.If(condition, (), otherwise):
                return c.braced(f"if (!{printer.operand(condition)})", self._block(otherwise))
            case st.If(condition, then, otherwise):
                lines = c.braced(f"if ({printer(condition)[0]})", self._block(then))
                return (
                    [*lines[:-1], *c.braced("} else", self._block(otherwise))]
                    if otherwise
                    else lines
                )
            case st.For():
                return self._for(statement, printer)
            case st.Forever():
                form = self.file.inner_loops.get(statement)
                search = print_search(form, self._scope) if isinstance(form, Search) else []
                return [*search, *self._forever(statement)]
            case st.Return(values):
                pairs = zip(self.function.results, values, strict=True)
                results = [
                    f"*{self._result(r)} = {printer.as_type(v, _held_as(r.dtype))};"
                    for r, v in pairs
                ]
                return [*results, "return 0;"]
            case st.Fail():
                return [self._fault(statement)]
            case st.Invoke() | st.Fork():
                return self._call(statement, printer)
        return ["break;" if isinstance(statement, st.Break) else "continue;"]

    def _for(self, loop: st.For, printer: Printer) -> list[str]:
        name, dtype = self.names[loop.local.name], self._dtypes[loop.local.name]
        start, stop, step = (printer.as_type(e, dtype) for e in (loop.start, loop.stop, loop.step))
        stop = stop if stop.isidentifier() or stop.isdigit() else f"({stop})"
        advance = {"1": f"{name}++", "(-1)": f"{name}--"}.get(step, f"{name} += {step}")
        test = f"{name} {'<' if loop.step.lo > 0 else '>'} {stop}"
        first, form = f"{self._target(loop)} = {start}", self.file.inner_loops.get(loop)
        before, body = [], [_POLL] * polls(loop)
        if isinstance(form, Blocks):
            before, first = [f"{first};", *print_blocks(form, loop, self._scope)], ""
        body += self._searching(loop, form) if isinstance(form, Search) else self._block(loop.body)
        head = f"for ({first}; {test}; {advance})"
        if isinstance(form, Blocks):
            known = isinstance(loop.start, Const) and isinstance(loop.stop, Const)
            macro = "PX_LEFT_OVER" if known or form.lanes.unit < 4 else "PX_LAST_FEW"
            return [*before, *c.braced(f"{macro}({name}, {stop})", body)]
        if _is_straight(loop):  # no C compiler vectorises a scan
            head = f"{'PX_UNROLLED' if is_scan(loop) else 'PX_STRAIGHT'} {head}"
        return c.braced(head, body)

    def _searching(self, loop: st.For, form: Search) -> list[str]:
        """Only a turn that does nothing looks ahead, so a loop whose turns all do loses no time."""
        at = first_test(loop)
        test, rest = loop.body[at], loop.body[at + 1 :]
        assert isinstance(test, st.If)
        skips = any(isinstance(only, st.Continue) for only in test.then[:1])
        lines, printer = self._block(loop.body[:at]), self._printer(st.locals_in([test.condition]))
        lines += self._declarations(test)
        idle = f"{'!' * (not skips)}{printer.operand(test.condition)}"
        search = c.braced(
            f"if ({idle})", [*print_search(form, self._scope, before=True), "continue;"]
        )
        return [*lines, *printer.lines, *search, *self._block(rest if skips else test.then)]

    def _forever(self, loop: st.Forever) -> list[str]:
        poll = [_POLL] * polls(loop)
        if runs_once(loop):
            body = loop.body[:-1] if isinstance(loop.body[-1], st.Break) else loop.body
            return c.braced("do", self._block(body), "} while (0);")
        tests = (i for i, s in enumerate(loop.body) if not isinstance(s, st.Assign | st.Load))
        at = next(tests, 0)
        match loop.body[at : at + 1]:
            case (st.If(leave, (st.Break(),), ()),):
                printer = self._printer(st.locals_in([leave]))
                negated = leave.op is Op.XOR and leave.args[1].lo == 1
                (stays,) = printer(leave.args[0] if negated else ar.negate(leave))
                if not at and not printer.lines:
                    return c.braced(f"while ({stays})", [*poll, *self._block(loop.body[1:])])
                parts = self._block(loop.body[: at + 1]), self._block(loop.body[at + 1 :])
                return c.braced("for (;;)", [*parts[0], *poll, *parts[1]])
        return c.braced("for (;;)", [*poll, *self._block(loop.body)])

    def _call(self, call: st.Invoke | st.Fork, printer: Printer) -> list[str]:
        callee, offset = call.function, self.function.fault_offset(call.function)
        pairs = list(zip(call.arrays, callee.arrays, strict=True))
        types = {inside: self.types[array] for array, inside in pairs if array in self.types}
        arguments = [*_context(callee)]
        for array in call.arrays:
            arguments += [self.array_name(array), *[self._step(array)] * array.has_rows]
        scalars = zip(call.arguments, callee.parameters[isinstance(call, st.Fork) :], strict=True)
        narrow = _in_lanes(list(st.statements(callee.body)))
        arguments += [printer.as_type(value, _c_type(inside, narrow)) for value, inside in scalars]
        if isinstance(call, st.Invoke):
            arguments += [f"&{self.names[result.name]}" for result in call.results]
            return c.call(f"PX_TRY({offset}, {self.file.function(callee, types)}", arguments, ");")
        task, name = self.file.band(callee, types), f"t{next(self._temporaries)}"
        struct = c.braced(
            f"const {task}_args {name} =", [f"{each}," for each in ("scratch", *arguments)], "};"
        )
        bands = printer.as_type(call.bands, s32)
        return [*struct, f"PX_TRY({offset}, px_fork(workers, scratch, {task}, &{name}, {bands}));"]


def _in_lanes(every: Sequence[st.Statement]) -> set[str]:
    """The locals that vectors hold. They keep their own types, which decide the lanes' width."""
    loops = [loop for loop in every if isinstance(loop, st.For) and _is_straight(loop)]
    inner = [statement for loop in loops for statement in loop.body]
    values = [s.value for s in inner if isinstance(s, st.Assign | st.Store)]
    elements = [s.element for s in inner if isinstance(s, st.Load | st.Store)]
    addresses = [part for element in elements for part in st.address(element)]
    results = [local for s in every if isinstance(s, st.Invoke) for local in s.results]
    held = {local.name for local in st.locals_in(values)}
    return held - {local.name for local in (*st.locals_in(addresses), *results)}


def _c_type(local: Local, narrow: set[str]) -> DType:
    return local.dtype if local.name in narrow else _held_as(local.dtype)


def _held_as(dtype: DType) -> DType:
    """A variable narrower than `int` would only need truncating at each assignment."""
    return dtype if dtype is boolean else promoted(dtype)
