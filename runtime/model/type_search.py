"""Checks a graph whose inputs leave their types open, by trying the types that they could have.

Such a graph is valid if some types fit it. Trying every combination would take exponential time,
so the search changes only the inputs that lead to a fault, and keeps a change that gets further.
"""

from __future__ import annotations

import contextlib
import itertools
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import EACH
from pixloom.runtime.errors import Diagnostic, KernelError, PortError
from pixloom.runtime.ir.dtypes import BY_NAME, DType, f32, s16, s32, string, u8, u16
from pixloom.runtime.ir.tensors import Column, MissingColumnError, TensorType, table_type
from pixloom.runtime.language import tracing
from pixloom.runtime.language.records import RecordType, item_type
from pixloom.runtime.language.shapes import SHAPES
from pixloom.runtime.language.signature import Port
from pixloom.runtime.limits import MAX_CHANNELS
from pixloom.runtime.model.flat import FlatModel
from pixloom.runtime.model.inputs import declared_type, source_type, stated_type
from pixloom.runtime.model.trace import node_arguments
from pixloom.runtime.model.typed import Model

Types = dict[str, TensorType]

_DTYPES = tuple(
    d for d in dict.fromkeys((u8, f32, u16, s16, s32, *BY_NAME.values())) if d is not string
)
_CHANNELS = (1, 3, 4, 2)
_MANY_CHANNELS = 64
"""For a graph that picks a channel by a high number."""
_PAST_THE_END = 1 << 30
"""A line after every kernel's last."""
_MOST_ATTEMPTS = 600
_MOST_TRACED_NODES = 30_000
"""Over all attempts, so that a large faulty graph takes seconds and not minutes."""


@dataclass
class Attempt:
    """A trace with made-up types for the open inputs."""

    types: Types
    model: Model
    faults: list[Diagnostic]
    """Those that didn't show without these types."""
    progress: tuple[int, int, int] = (0, 0, 0)
    """More tensors, then fewer faults, then faults further down in their kernels' code."""


class _Failure(NamedTuple):
    line: int = 0
    """How far the kernel's function got."""
    missing_column: str | None = None
    missing_items: DType | None = None


class TypeSearch:
    """`check` traces and checks the graph with more types; `base` is its result with none."""

    def __init__(self, base: Model, check: Callable[[Types], Model]) -> None:
        self._flat, self._base, self._check = base.flat, base, check
        self._attempts: dict[frozenset[tuple[str, TensorType]], Attempt] = {}
        self._traced_nodes = 0
        document = self._flat.document
        self._candidates = {
            name: candidates
            for name, entry in (() if document.is_newer else document.section("inputs").items())
            if not entry.sample and not stated_type(entry) and name not in base.tensors
            if (candidates := _candidates(self._flat, name, entry))
        }
        self.best = self._search() if self._candidates else Attempt({}, base, [])

    def is_certain(self, fault: Diagnostic) -> bool:
        """Whether no attempt got past the fault's node, and all that stopped there agree on why."""
        path = fault.place.path
        for attempt in self._attempts.values():
            there = [other for other in attempt.faults if other.place.path == path]
            if fault not in there and (there or ".".join(path) in attempt.model.traces):
                return False
        return True

    def _search(self) -> Attempt:
        best = self._attempt({name: kinds[0] for name, kinds in self._candidates.items()})
        while best.faults:
            start = best
            for types in self._neighbours(start):
                if len(self._attempts) > _MOST_ATTEMPTS or self._traced_nodes > _MOST_TRACED_NODES:
                    return best
                if (attempt := self._attempt(types)).progress > best.progress:
                    best = attempt
                    if best.progress[:2] > start.progress[:2]:
                        break
            if best is start:
                break
        return best

    def _neighbours(self, attempt: Attempt) -> Iterator[Types]:
        """Other types for the inputs before a fault: for all of them at once, then for each."""
        groups = dict.fromkeys(self.inputs_before(fault) for fault in attempt.faults)
        for group in groups:
            for kind in dict.fromkeys(k for name in group for k in self._candidates[name]):
                yield attempt.types | {n: kind for n in group if kind in self._candidates[n]}
            for name in group:
                for kind in self._candidates[name]:
                    yield attempt.types | {name: kind}
        # Two inputs may have to change together and differently, such as an image and its map.
        for pair in (pair for group in groups for pair in itertools.combinations(group, 2)):
            for kinds in itertools.product(*(self._candidates[name][:12] for name in pair)):
                yield attempt.types | dict(zip(pair, kinds, strict=True))

    def inputs_before(self, fault: Diagnostic) -> tuple[str, ...]:
        """The open inputs that lead to a fault's node."""
        flat, path = self._flat, fault.place.path
        pending = [wire.tensor for wire in flat.boundaries if wire.place.path == path]
        if node := flat.nodes.get(".".join(path)):
            pending += node.inputs.values()
        reached: set[str] = set()
        while pending:
            if (tensor := pending.pop()) not in reached:
                reached.add(tensor)
                if node := flat.nodes.get(tensor.rpartition(".")[0]):
                    pending += node.inputs.values()
        return tuple(name for name in self._candidates if name in reached)

    def _attempt(self, types: Types) -> Attempt:
        """A made-up table gets each column that a kernel asks of it."""
        if (key := frozenset(types.items())) in self._attempts:
            return self._attempts[key]
        while True:
            model = self._check(types)
            self._traced_nodes += len(model.traces)
            faults = [fault for fault in model.faults if fault not in self._base.faults]
            failures = {fault: _failure(model, ".".join(fault.place.path)) for fault in faults}
            if (wider := self._with_columns(types, failures)) == types:
                break
            types = wider
        lines = sum(max(fault.line or 0, failure.line) for fault, failure in failures.items())
        self._attempts[key] = Attempt(
            types, model, faults, (len(model.tensors), -len(faults), lines)
        )
        return self._attempts[key]

    def _with_columns(self, types: Types, failures: Mapping[Diagnostic, _Failure]) -> Types:
        types = dict(types)
        for fault, (_, missing, items) in failures.items():
            for name in self.inputs_before(fault) if missing else ():
                columns = types[name].columns
                if missing and columns and all(column.name != missing for column in columns):
                    new = Column(missing, string if items else columns[0].dtype, items=items)
                    types[name] = table_type((*columns, new))
        return types


def _failure(model: Model, name: str) -> _Failure:
    """Trace a faulty node again, for what its error has and its diagnostic lacks."""
    node = model.flat.nodes.get(name)
    if node is None or name in model.traces or (given := node_arguments(model, node)) is None:
        return _Failure()
    try:
        with tracing.recording(tracing.Trace(name)):
            node.kernel.apply(given)
    except Exception as error:  # the kernel's own code ran, and may have raised anything
        frames = traceback.walk_tb(error.__traceback__)
        line = next((n for frame, n in frames if frame.f_code is node.kernel.function.__code__), 0)
        if not line and type(error) is KernelError and error.line is None and not error.__cause__:
            return _Failure(_PAST_THE_END)  # the function returned, and its result was refused
        cause: BaseException | None = error
        while cause and not isinstance(cause, MissingColumnError):
            cause = cause.__cause__
        if isinstance(error, AttributeError) and hasattr(error.obj, "_fields"):  # from `px.first`
            return _Failure(line, error.name)
        if isinstance(cause, MissingColumnError):
            return _Failure(line, cause.column, cause.items)
        return _Failure(line)
    return _Failure()


def _candidates(flat: FlatModel, name: str, entry: schema.Input) -> list[TensorType]:
    """The types that fit an input's own keys, most usual first.

    Those that the ports on its wires refuse are left out, unless they refuse all.
    """
    ports = [
        node.signature.inputs[port]
        for node in flat.nodes.values()
        for port, tensor in node.inputs.items()
        if tensor == name and port in node.signature.inputs
        if node.kernel.kind != "each" or port == EACH
    ]
    fitting: dict[TensorType, None] = {}
    for kind in _all_types(flat):
        with contextlib.suppress(PortError):
            declared = kind if kind.columns else declared_type(entry, kind)
            fitting[source_type(name, entry, declared) or kind] = None
    accepted = {kind: sum(_accepts(port, kind) for port in ports) for kind in fitting}
    most = max(accepted.values(), default=0)
    return [kind for kind, count in accepted.items() if count == most]


def _accepts(port: Port, kind: TensorType) -> bool:
    try:
        port.check(kind)
    except PortError:
        return False
    return True


def _all_types(flat: FlatModel) -> Iterator[TensorType]:
    ports = [port for node in flat.nodes.values() for port in node.signature.inputs.values()]
    nested = [w.declared for w in flat.boundaries if isinstance(w.declared, schema.Input)]
    lists = [value for node in flat.nodes.values() for value in node.params.values()]
    lists += [held.value for held in flat.values.values()]
    lists = [value for value in lists if isinstance(value, tuple | np.ndarray)]
    mentioned = {
        *(count for port in ports for count in port.channels),
        *(entry.channels or 1 for entry in nested),
        *(size for value in lists for size in np.shape(value)),
    }
    unusual = sorted(n for n in {*mentioned, _MANY_CHANNELS} if len(_CHANNELS) < n <= MAX_CHANNELS)
    yield from (TensorType(dtype, 2, channels) for dtype in _DTYPES for channels in _CHANNELS)
    for dtype in _DTYPES:
        yield from (TensorType(dtype, rank) for rank in (0, 1, 3))
        yield from (TensorType(dtype, 4, 1, layout) for layout in ("NCHW", "NHWC"))
    yield from (TensorType(u8, 2, 4, alpha=3), TensorType(s32, labels=True), TensorType(string, 0))
    yield from (TensorType(dtype, 2, channels) for channels in unusual for dtype in _DTYPES[:3])
    for entry, channels, dtype in itertools.product(nested, _CHANNELS, _DTYPES[:3]):
        with contextlib.suppress(PortError):
            arriving = stated_type(entry) or TensorType(dtype, 2, channels)
            yield source_type("", entry, arriving) or arriving
    for columns in ((), _shape_columns(flat, ports)):
        yield from (table_type((Column("any", dtype), *columns)) for dtype in (s32, f32))
    for shape in SHAPES.values():  # for a kernel that takes any of several
        yield table_type((Column("any", s32), *cast(RecordType, item_type(shape, {})).columns))


def _shape_columns(flat: FlatModel, ports: list[Port]) -> list[Column]:
    """The columns of every shape that a port or a wired parameter asks for."""
    wired = [
        parameter
        for node in flat.nodes.values()
        for name, parameter in node.signature.parameters.items()
        if name in node.inputs
    ]
    shapes = [*(s for port in ports for s in port.shapes), *(p.shape for p in wired if p.shape)]
    # A number that is wired from a table takes the column of its own name.
    columns = [Column(p.name, s32) for p in wired if not p.shape]
    columns += [
        column for shape in shapes for column in cast(RecordType, item_type(shape, {})).columns
    ]
    return list({c.name: replace(c, shapes=()) for c in reversed(columns)}.values())


def describe_type(kind: TensorType) -> str:
    """A made-up type, for a message."""
    if kind.columns is None:
        return str(kind)
    # The first column is only there because a table can't have none.
    return str(replace(kind, columns=kind.columns[1:])) if kind.columns[1:] else "table"
