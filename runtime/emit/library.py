"""A document as a C library: which of its tensors and variables the context holds."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from pixloom.runtime.emit.onnx_calls import networks_of
from pixloom.runtime.errors import Diagnostic, DocumentError, Place, RunError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, f64, string
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.job import Job
from pixloom.runtime.ir.points import Symbol
from pixloom.runtime.language.parameters import Parameter
from pixloom.runtime.library import library
from pixloom.runtime.library.binding import Context, FaultError
from pixloom.runtime.library.library import SECTIONS, ContextVariable, Role, symbol_variable
from pixloom.runtime.library.library import TensorEntry as TensorEntry
from pixloom.runtime.library.loader import load_sizes
from pixloom.runtime.library.names import Fields
from pixloom.runtime.library.native import run_error
from pixloom.runtime.model.pixel_sizes import (
    measured_inputs,
    metres_path,
    metres_symbols,
    pixel_size_formulas,
    stated_name,
)
from pixloom.runtime.model.typed import Model

_ANY_SIZE = (960, 1280, 8, 8)
"""Stands for an input's sizes, which C gets only when it runs."""
_MOST_METRES = 1e9


class DocumentLibrary(library.Library):
    """A library whose variables start with the document's values, and that knows its nodes."""

    def __init__(self, model: Model, stem: str, taps: Sequence[str], is_kernel: bool) -> None:
        self.model, self.document = model, model.flat.document
        name, sinks = self.document.name, model.flat.outputs
        self.origin = f"the kernel {name}" if is_kernel else self.document.path.name
        self._node_prefix = f"{name}." if is_kernel else ""
        self._fields = {section: Fields() for section in SECTIONS.values()}
        takes = [self._entry(name, "input", name) for name in self.document.sources]
        takes += [self._entry(name, "array_variable", name) for name in model.arrays]
        gives = [self._entry(name, "output", sinks[name]) for name in self.document.sinks]
        taps = [name for name in dict.fromkeys(taps) if name not in sinks]
        gives += [self._entry(name, "tap", self._tapped(name)) for name in taps]
        job = model.job({entry.name: entry.source for entry in gives})
        formulas = self._pixel_size_formulas(job)
        self.measured = measured_inputs(model, formulas)
        """The inputs that have a variable for their pixel size."""
        variables = [*self._variables(formulas), *map(self._metres, self.measured)]
        super().__init__(stem, job, [*takes, *gives], [*variables, *self._capacity(job)], formulas)
        known = {entry.source for entry in self.stored}
        self.fused = [
            TensorEntry(name, "fused", tensor, source=name)
            for name, tensor in model.tensors.items()
            if name not in known
        ]
        """The tensors that have no buffer."""
        self.fixed_shapes = {e.name: tuple(e.fixed) for e in self.inputs if all(e.fixed)}
        """The inputs whose sizes are known by now."""

    @property
    def has_fixed_sizes(self) -> bool:
        """Whether all its memory is a constant."""
        return len(self.fixed_shapes) == len(self.inputs)

    def _entry(self, name: str, role: Role, source: str) -> TensorEntry:
        tensor = self.model.tensor(source)
        if tensor.type.dtype is string:
            raise self.refusal(name, "emitted C stores no text; pass it to a host kernel instead")
        return TensorEntry(name, role, tensor, self._fields[SECTIONS[role]](name, name), source)

    def _tapped(self, name: str) -> str:
        try:
            return self.model.resolve(name)
        except RunError as error:
            raise self.refusal(None, f"emit.taps: {error}") from None

    def _pixel_size_formulas(self, job: Job) -> dict[str, Expr]:
        shapes = {
            name: tuple(
                dim.lo if dim.lo == dim.hi else n for dim, n in zip(dims, _ANY_SIZE, strict=False)
            )
            for name in self.document.sources
            for dims in [self.model.tensors[name].dims]
        }
        used = {e.name.partition("/")[0] for e in walk(job.roots) if isinstance(e, Symbol)}
        formulas = pixel_size_formulas(self.model, shapes).items()
        return {name: formula for name, formula in formulas if name.partition("/")[0] in used}

    def _metres(self, source: str) -> ContextVariable:
        path = metres_path(source)
        parameter = Parameter(path, "value", f64, low=0, high=_MOST_METRES)
        symbols = tuple(symbol.name for symbol in metres_symbols(source))
        field = self._fields["variables"](path, path)
        return ContextVariable(path, field, parameter, f64, (2,), symbols, [0.0, 0.0])

    def _variables(self, formulas: Mapping[str, Expr]) -> list[ContextVariable]:
        symbols: dict[str, list[str]] = {}
        for symbol in self.model.symbols:
            symbols.setdefault(symbol.partition("/")[0], []).append(symbol)
        found = []
        for path, parameter in self.model.tunables.items():
            dtype, field = parameter.dtype, self._fields["variables"](path, self.short_name(path))
            assert isinstance(dtype, DType)
            variable = ContextVariable(
                path, field, parameter, dtype, (), tuple(symbols.get(path, ()))
            )
            if (array := self.model.arrays.get(path)) is not None:
                found.append(replace(variable, shape=array.shape, values=array.ravel().tolist()))
            elif variable.symbols:
                shape = tuple(int(index) + 1 for index in variable.symbols[-1].split("/")[1:])
                values = [self.model.symbols[symbol] for symbol in variable.symbols]
                if not formulas.keys().isdisjoint(variable.symbols):
                    variable = replace(variable, symbols=tuple(map(stated_name, variable.symbols)))
                found.append(replace(variable, shape=shape, values=values))
        return found

    def _capacity(self, job: Job) -> list[ContextVariable]:
        """The rows that every table and list has at least, if the job has any."""
        if ar.LEAST_CAPACITY not in walk(job.roots):
            return []
        path = ar.LEAST_CAPACITY.name
        field = self._fields["variables"](path, self.short_name(path))
        return [replace(symbol_variable(path, field, [ar.LEAST_CAPACITY]), values=[0])]

    def short_name(self, path: str) -> str:
        """A variable's name in code. A lone kernel's parameters go without their node's name."""
        if path == ar.LEAST_CAPACITY.name:
            return "least_capacity"
        return path.removeprefix(self._node_prefix)

    def refusal(self, node: str | None, message: str) -> DocumentError:
        return DocumentError([Diagnostic(Place(self.document.path, node), message)])

    def positions(self) -> dict[str, int]:
        """The position in the model's `tensors` for each name that a tensor goes by."""
        own: dict[str, int] = {}
        for position, entry in enumerate([*self.stored, *self.fused]):
            own.setdefault(entry.source, position)
        aliases = self.model.flat.aliases.items()
        return {name: own[source] for name, source in aliases if source in own} | own

    def scratch_bytes(self, shapes: Mapping[str, tuple[int, ...]], workers: int) -> int:
        """What the C asks for with inputs of these shapes, where each output has its own buffer."""
        with self._sized(shapes, workers) as context:
            return context.scratch_bytes(with_state=True)

    def buffer_bytes(self, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, int]:
        """The bytes of each input, output and tap, by its member of the context."""
        with self._sized(shapes, workers=1) as context:
            dims = {e.name: context.result_form(e.name)[1] for e in (*self.outputs, *self.taps)}
        sizes = {}
        for entry in (*self.inputs, *self.outputs, *self.taps):
            kind, shape = entry.tensor.type, (shapes if entry.role == "input" else dims)[entry.name]
            sizes[entry.member] = math.prod(shape[: kind.rank]) * kind.channels * kind.dtype.size
        return sizes

    @contextmanager
    def _sized(self, shapes: Mapping[str, tuple[int, ...]], workers: int) -> Iterator[Context]:
        """A context with inputs of these shapes. Raises RunError if they don't suit a node."""
        context = load_sizes(self, workers)
        try:
            for variable in self.variables:
                if not variable.is_array:
                    context.set_variable(variable.path, variable.values)
            for entry in self.inputs:
                kind = entry.tensor.type
                context.set_shape(entry.name, kind.shape(shapes[entry.name][: kind.rank]))
            for name, array in self.model.arrays.items():
                context.set_shape(name, array.shape)
            yield context
        except FaultError as fault:
            raise run_error(fault) from None

    def require_no_host(self, form: str) -> None:
        """Raise DocumentError, naming each node that is neither C nor run by ONNX Runtime."""
        glued = {network.callback.name for network in networks_of(self)}
        faults = [
            Diagnostic(
                Place(self.document.path, callback.name),
                f"{callback.routine.name} is a host kernel, written in Python, so {form} can't "
                "run it; emit its graph as a C library, which takes a callback in its place",
            )
            for callback in self.callbacks.values()
            if callback.name not in glued
        ]
        if faults:
            raise DocumentError(faults)
