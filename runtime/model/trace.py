"""Runs each node's kernel on typed values, and reports the types that don't fit."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from pixloom.runtime.errors import Diagnostic, DocumentError, KernelError, Place, PortError
from pixloom.runtime.ir.dtypes import DType, f32, string
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.job import Tensor
from pixloom.runtime.ir.points import const
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.language import functions, tracing
from pixloom.runtime.language.footprint import Footprint, check_declared, footprints
from pixloom.runtime.language.inputs import input_tensor, tunable_value
from pixloom.runtime.language.parameters import Parameter, map_leaves, run_values
from pixloom.runtime.language.state import Pending, next_state
from pixloom.runtime.language.value import Value
from pixloom.runtime.limits import MAX_CHANNELS, MAX_PIXELS
from pixloom.runtime.model.each import EachEnd, row_of, sequence_fault
from pixloom.runtime.model.flat import Boundary, FlatModel, FlatNode, FlatValue
from pixloom.runtime.model.inputs import check_input
from pixloom.runtime.model.typed import Model


def trace(
    flat: FlatModel,
    types: Mapping[str, TensorType],
    made_up: Container[str] = (),
    fixed: Collection[str] = (),
) -> Model:
    """Type a flat model, given the types of those of its inputs that are known.

    A table whose type is `made_up` may be the row of an `each`, so sizes can use its numbers.
    The tunable parameters whose paths are `fixed` become constants.
    """
    model = Model(flat, faults=list(flat.faults), fixed=frozenset(fixed))
    for name, kind in types.items():
        shape = getattr(flat.document.sources[name], "shape", None)
        model.tensors[name] = input_tensor(name, kind, shape)
        if kind.columns and name in made_up:
            model.tensors[name] = row_of(name, model.tensors[name])
    for name, value in flat.values.items():
        if value.parameter.dtype is not string or not value.parameter.depth:
            model.tensors[name] = _value_tensor(model, name, value)
    for name, tensor in model.tensors.items():
        _record_origins(model, name, [tensor.expr])
    boundaries: dict[str, list[Boundary]] = {}
    for boundary in flat.boundaries:
        boundaries.setdefault(boundary.tensor, []).append(boundary)
    rejected: set[tuple[str, ...]] = set()

    def check_boundaries(tensors: Iterable[str]) -> None:
        """Check new tensors against the nested graphs they enter. A misfit skips that graph."""
        for boundary in (
            b for name in tensors if name in model.tensors for b in boundaries.get(name, ())
        ):
            try:
                check_input(boundary.port, boundary.declared, model.tensors[boundary.tensor].type)
            except PortError as error:
                rejected.add(boundary.place.path)
                _report(model, boundary.place, error)

    check_boundaries(list(model.tensors))
    for node in flat.nodes.values():
        if not any(node.place.path[:depth] in rejected for depth in range(len(node.place.path))):
            (_trace_each if isinstance(node.kernel, EachEnd) else _trace_node)(model, node)
            check_boundaries(node.outputs.values())
    for name in list(model.traces):
        _close_cycle(model, flat.nodes[name])
    model.faults = list(dict.fromkeys(model.faults))
    return model


def _value_tensor(model: Model, name: str, value: FlatValue) -> Tensor:
    dtype, content = value.parameter.dtype, value.value
    assert isinstance(dtype, DType)
    if not value.parameter.structural:
        model.tunables[name] = value.parameter
    if isinstance(content, np.ndarray):
        kind = TensorType(dtype, content.ndim, layout=value.layout)
        if value.constant:
            return functions.constant(content, dtype).tensor._replace(type=kind)
        model.arrays[name] = content
        return input_tensor(name, kind, content.shape)
    if value.parameter.structural:
        return Value(const(content, dtype), (), dtype).tensor
    model.symbols[name] = content
    return tunable_value(name, value.parameter).tensor


def _record_origins(model: Model, name: str, roots: list[Expr]) -> None:
    """Note `name` as the origin of each expression that no earlier node or input has made."""
    for expr in walk(roots, model.origins.__contains__):
        model.origins.setdefault(expr, name)


def _report(model: Model, place: Place, error: Exception) -> None:
    if isinstance(error, PortError):
        model.faults.append(Diagnostic(place, error.message, error.port, error.convert_to))
    else:
        fault = tracing.located(error)
        model.faults.append(Diagnostic(place, fault.message, file=fault.file, line=fault.line))


def node_arguments(model: Model, node: FlatNode) -> dict[str, Any] | None:
    """What to trace a node's kernel on, or None if something doesn't fit or isn't known."""
    immediate = {port: tensor for port, tensor in node.inputs.items() if port not in node.later}
    arriving = {port: model.tensors[t] for port, t in immediate.items() if t in model.tensors}
    bindings, errors = node.signature.match({port: t.type for port, t in arriving.items()})
    errors = [sequence_fault(port) for port, t in arriving.items() if t.type.item] or errors
    given: dict[str, Any] = {port: Value.of(tensor) for port, tensor in arriving.items()}
    given |= {port: Pending(port) for port in node.later}
    for name, value in node.params.items():
        parameter, path = node.signature.parameters[name].typed(bindings), f"{node.name}.{name}"
        untyped = isinstance(parameter.dtype, TypeVar)
        if value is None or untyped or parameter.is_compiled_in(node.params):
            given[name] = value
            continue
        try:
            value = parameter.parse(value)
        except ValueError as error:
            errors.append(PortError(name, str(error)))
        given[name] = _tunable_argument(model, path, parameter, value)
    for fault in errors:
        _report(model, node.place, fault)
    return given if node.is_valid and not errors and len(arriving) == len(immediate) else None


def _tunable_argument(model: Model, path: str, parameter: Parameter, value: Any) -> Any:
    symbols, arrays = run_values(path, value)
    if path in model.fixed and not arrays:
        dtype = parameter.dtype
        assert isinstance(dtype, DType)
        return map_leaves(path, value, lambda _, number: Value(const(number, dtype), (), dtype))
    model.tunables[path] = parameter
    model.symbols.update(symbols)
    model.arrays.update(arrays)
    if not arrays:
        return map_leaves(path, value, lambda leaf, _: tunable_value(leaf, parameter))
    model.tensors[path] = input_tensor(path, TensorType(f32, 1, channels=2))
    return Value.of(model.tensors[path])


def _trace_node(model: Model, node: FlatNode) -> None:
    if (given := node_arguments(model, node)) is None:
        return
    ports = {value.dims: port for port, value in given.items() if isinstance(value, Value)}
    record = tracing.Trace(node.name, ports)
    declared = (node.signature.inputs | node.signature.outputs).values()
    try:
        with tracing.recording(record):
            outputs = node.kernel.apply(given)
            _limit_sizes(outputs.values(), ports)
        if None in record.states.values():
            raise KernelError("a px.State needs a .keep(value)", node.kernel.file, node.kernel.line)
        if any(port.step or port.reach for port in declared):
            check_declared(node.signature, node_footprints(node, given))
    except Exception as error:  # the kernel's own code ran, and may have raised anything
        _report(model, node.place, _attributed(node, error))
        return
    model.traces[node.name] = record
    model.tensors |= {node.outputs[port]: value.tensor for port, value in outputs.items()}
    model.layers |= {f"{node.name}.{name}": tensor for name, tensor in record.layers.items()}
    kept = [expr for expr in record.states.values() if isinstance(expr, Expr)]
    made = [value.expr for value in outputs.values()] + [t.expr for t in record.layers.values()]
    _record_origins(model, node.name, [*made, *record.effects, *kept])


def _trace_each(model: Model, node: FlatNode) -> None:
    if not node.is_valid or any(tensor not in model.tensors for tensor in node.inputs.values()):
        return
    try:
        outputs = node.kernel.function(model, node)
    except PortError as error:
        _report(model, node.place, error)
    except DocumentError as error:
        model.faults += error.diagnostics
    else:
        model.traces[node.name] = tracing.Trace(node.name)
        model.tensors |= {node.outputs[port]: tensor for port, tensor in outputs.items()}
        _record_origins(model, ".".join(node.place.path), [t.expr for t in outputs.values()])


def _limit_sizes(outputs: Iterable[Value[Any]], arriving: Container[tuple[Expr, ...]]) -> None:
    """Refuse a vast result. Fused, it would need no memory, but would still take hours."""
    for value in outputs:
        if value.channels > MAX_CHANNELS:
            raise KernelError(
                f"it gives {value.channels} channels, past the {MAX_CHANNELS} allowed"
            )
        if value.tensor.type.is_image and value.dims not in arriving:
            message = f"its result would be {{}}×{{}}, past the limit of {MAX_PIXELS} pixels"
            fits = value.width * value.height <= MAX_PIXELS
            functions.require(fits, message, value.width, value.height)


def _attributed(node: FlatNode, error: Exception) -> Exception:
    """The error to report. It has a file and a line unless the kernel is built in."""
    own = node.signature.inputs.keys() | node.signature.parameters.keys()
    if isinstance(error, PortError) and error.port in own:
        return error
    fault = tracing.located(error)
    message = f"{error.port}: {fault.message}" if isinstance(error, PortError) else fault.message
    if node.kernel.is_built_in:
        return KernelError(message)
    return KernelError(message, fault.file or node.kernel.file, fault.line or node.kernel.line)


def node_footprints(node: FlatNode, given: Mapping[str, Any]) -> dict[str, Footprint]:
    """Each port's ek size and spatial dependency, from a trace of the node by itself."""
    separate = {
        name: Value.of(input_tensor(name, value.tensor.type))
        for name, value in given.items()
        if isinstance(value, Value) and value.tensor.type.is_image
    }
    with tracing.recording(tracing.Trace(node.name)):
        outputs = node.kernel.apply({**given, **separate})
    return footprints(
        {name: value.expr for name, value in separate.items()},
        {name: value.expr for name, value in outputs.items()},
    )


def footprints_of(model: Model, name: str) -> dict[str, Footprint]:
    """The footprints of a node that traced without a fault."""
    node = model.flat.nodes[name]
    return node_footprints(node, node_arguments(model, node) or {})


def _close_cycle(model: Model, node: FlatNode) -> None:
    """Give each state the value of its `px.Later` port, now that all nodes are traced."""
    record = model.traces[node.name]
    for array, port in record.states.items():
        if not isinstance(port, str) or (tensor := model.tensors.get(node.inputs[port])) is None:
            continue
        types = {p: model.tensors[t].type for p, t in node.inputs.items() if t in model.tensors}
        try:
            for fault in node.signature.match(types)[1]:
                raise fault
            dims = model.tensors[next(iter(node.outputs.values()))].dims
            with tracing.recording(record):
                record.states[array] = next_state(array, dims, Value.of(tensor))
        except KernelError as error:
            _report(model, node.place, _attributed(node, error))
