"""Parses a function in the loop language into a call of the image IR."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from pixloom.runtime import call_stack, collector
from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.calls import Call, Result
from pixloom.runtime.ir.dtypes import DType, s64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.images import Copy
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import is_exact
from pixloom.runtime.ir.routines import Allocation, Routine
from pixloom.runtime.ir.tensors import TensorType, table_type
from pixloom.runtime.language import arrays
from pixloom.runtime.language.arrays import Blank
from pixloom.runtime.language.loops import containers, memory, objects
from pixloom.runtime.language.loops.builder import ZERO, BodyBuilder
from pixloom.runtime.language.loops.calls import Calls
from pixloom.runtime.language.loops.merging import is_constant
from pixloom.runtime.language.loops.remembering import is_stored, remembered
from pixloom.runtime.language.loops.settled import SettledCall
from pixloom.runtime.language.loops.source import FunctionSource
from pixloom.runtime.language.loops.structures import (
    Structure,
    ViewTarget,
    leaves,
    scalar,
)
from pixloom.runtime.language.loops.variables import VariableRanges
from pixloom.runtime.language.loops.views import View
from pixloom.runtime.language.value import Value

Naming = Callable[[Any], dict[str, Any]]


class _Output(NamedTuple):
    array: st.ArrayRef
    blank: Blank


def trace_call(
    source: FunctionSource, arguments: dict[str, Any], named: Naming, ports: Iterable[str] = ()
) -> dict[str, Any]:
    """The function's results as values. `named` gives what it returns by the names of `ports`."""
    return remembered(lambda given: _parse(source, given, named), arguments, (source, *ports))


@collector.paused()
@call_stack.with_room
def _parse(source: FunctionSource, arguments: dict[str, Any], named: Naming) -> dict[str, Any]:
    variables = VariableRanges()
    parses: list[BodyBuilder] = []  # they keep their expressions alive for the next parse to find
    inputs = [value for value in arguments.values() if isinstance(value, Value) and value.dims]
    settled: dict[Hashable, SettledCall] = {}
    while True:
        variables.start_parse(may_be_quick=bool(settled))
        if not variables.is_quick:
            settled.clear()
        parses.append(builder := BodyBuilder(variables, inputs))
        with builder.parsing(calls := Calls(builder, settled)):
            try:
                returned = named(calls.parse(source, arguments))
            except KernelError:
                if not builder.is_draft:  # a draft's may come from a range that is still too narrow
                    raise
                continue
            if not variables.is_quick:
                _drop_stale_arrays(variables, builder)
            if not builder.is_draft:
                return _Finisher(builder).finish(source.name, returned)


def _drop_stale_arrays(variables: VariableRanges, builder: BodyBuilder) -> None:
    """An earlier parse may have given a variable an array that the wider ranges no longer make."""
    for key, value in variables.structures.items():
        if any(not place.arrays <= builder.memory.keys() for place in leaves(value, ViewTarget)):
            variables.structures[key] = None
            variables.widenings += 1


class _Finisher:
    """Puts a kernel's results where its caller can have them, and makes the call."""

    def __init__(self, builder: BodyBuilder) -> None:
        self.builder = builder

    def finish(self, name: str, returned: dict[str, Any]) -> dict[str, Any]:
        builder = self.builder
        outputs = {port: self._output(port, value) for port, value in returned.items()}
        stack = {a: builder.stack_length(a) for a, made in builder.memory.items() if made.on_stack}
        function, used, scalars = builder.close(name, builder.block, stack=stack)
        used = tuple(builder.memory[array].owner or array for array in used)
        inputs = {array: self._stored(array) for array in used if builder.memory[array].source}
        given = [output.array for output in outputs.values() if isinstance(output, _Output)]
        made = list(dict.fromkeys(array for array in (*used, *given) if array not in inputs))
        args = [*inputs.values(), *scalars]

        def position(size: Expr) -> int:
            if size not in args[len(inputs) :]:
                args.append(size)
            return args.index(size, len(inputs))

        allocations = []
        for array in made:
            own, label = builder.memory[array], builder.hints.get(array, "work")
            height, width = map(position, own.grid)
            allocations.append(
                Allocation(label, own.dtype, own.channels, height, width, array.private)
            )
        arrays_at = tuple(map([*inputs, *made].index, used))
        scalars_at = tuple(range(len(inputs), len(inputs) + len(scalars)))
        routine = Routine(name, len(inputs), tuple(allocations), function, arrays_at, scalars_at)
        call = Call.make(routine, args)
        return {
            port: out.blank.filled(Result.make(call, made.index(out.array)))
            if isinstance(out, _Output)
            else out
            for port, out in outputs.items()
        }

    def _stored(self, array: st.ArrayRef) -> Expr:
        """An input. The planner picks the type that it lies in, unless it shares a variable."""
        source = self.builder.memory[array].source
        assert source is not None
        as_typed = is_stored(source) and source.dtype is array.item
        if array in self.builder.chosen and isinstance(array.item, DType) and not as_typed:
            return Copy.make(source, array.item, "loop")
        return source

    def _output(self, port: str, value: Any) -> Any:
        builder = self.builder
        builder.site, builder.line = port, f"the output {port}"
        value = objects.made(value)
        if isinstance(value, containers.List) and value.columns is not None:
            output = self._table(value)
        elif isinstance(value, View) and isinstance(value.item, DType):
            output = self._array(port, value)
        elif isinstance(value, Structure):
            raise KernelError(
                f"the output {port!r} must be a number, an array of numbers or a table"
            )
        elif isinstance(value, Value) and is_constant(value):
            return value
        else:
            number = scalar(value)
            blank = Blank(TensorType(s64 if is_exact(number) else number.dtype, 0), (), False)
            view = memory.allocate(blank, result=True)
            view.store(Value(number))
            output = _Output(view.place.only, blank)
        builder.hints.setdefault(output.array, port)
        return output

    def _is_result(self, place: ViewTarget) -> bool:
        made = self.builder.memory[next(iter(place.arrays))]
        return len(place.options) == 1 and made.source is None and not made.on_stack

    def _array(self, port: str, view: View) -> _Output:
        blank = view.another()
        if blank.sized_by_data:
            raise KernelError(f"the size of the output {port!r} depends on data; return a table")
        made = self.builder.memory[next(iter(view.place.arrays))]
        if (
            view.kind is None
            or not self._is_result(view.place)
            or made.grid != ar.grid_of(view.dims)
        ):
            blank = arrays.empty([*map(Value, view.dims)], view.item, channels=view.channels)
            blank = replace(blank, type=view.kind or blank.type)
            copy = memory.allocate(blank, result=True)
            copy.put(view if view.axes else view.get())
            view = copy
        return _Output(view.place.only, blank)

    def _table(self, rows: containers.List) -> _Output:
        builder = self.builder
        if not self._is_result(rows.items.place):
            copy = objects.made(rows.another())
            copy.extend(rows)
            rows = copy
        array = rows.items.place.only
        count = st.ArrayRef(f"{array.name}.count", s64)
        builder.memory[count] = replace(builder.memory[array], owner=array)
        builder.hints[count] = f"{builder.hints.get(array, 'table')}_count"
        builder.block.append(st.Store(st.Element(count, ZERO, ZERO), rows.length()))
        return _Output(
            array, Blank(table_type(rows.columns or ()), (builder.memory[array].grid.width,))
        )
