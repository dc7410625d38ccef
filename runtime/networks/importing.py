"""Imports a network for given inputs, and remembers the result for as long as its file is open."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from pixloom.runtime import forks
from pixloom.runtime.ir import job
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.language import elements, tracing
from pixloom.runtime.language.inputs import input_tensor
from pixloom.runtime.language.value import Value
from pixloom.runtime.media.networks import NetworkFile, OnnxFile, TfliteFile
from pixloom.runtime.networks import sizes
from pixloom.runtime.networks.layers.arranging import reshape
from pixloom.runtime.networks.onnx import reader as onnx_reader
from pixloom.runtime.networks.reading import Reading
from pixloom.runtime.networks.sizes import Shape, identity
from pixloom.runtime.networks.tensors import Tensor, element_type, traced
from pixloom.runtime.networks.tflite import reader as tflite_reader

MAX_COMPILED_LAYERS, MAX_COMPILED_WEIGHT_BYTES = 4000, 256 << 20
"""A larger network would take minutes to compile, so its own runtime runs it."""
PORT_RANK = 4
_REMEMBERED = 8
"""Imports of one file. A graph is traced for a few types of input, and by a few of its nodes."""
_MOST_NAMED = 4


class Imported(NamedTuple):
    """Its tensors go by the file's names."""

    values: dict[str, Value[Any]]
    """The outputs and the results of all layers, short of weights, in shapes that a port takes."""
    operators: dict[str, str]
    """What makes each of those."""
    shapes: dict[str, Shape]
    """Of each tensor whose shape is known, even if the network isn't compiled."""
    constants: dict[str, NDArray]
    """The results that follow from the weights alone."""
    checks: tuple[job.Check, ...]
    obstacle: str | None
    """Why the network's own runtime has to run it, as a sentence. It then has no `values`."""
    is_suspect: bool = False
    """Whether that runtime may well refuse it too."""


_imports: WeakKeyDictionary[NetworkFile, dict[object, Imported]] = WeakKeyDictionary()
_lock = forks.ForkSafeLock()


def import_network(network: NetworkFile, inputs: Mapping[str, Tensor]) -> Imported:
    """Equal expressions are one object, so an edit that keeps the inputs finds its import."""
    key = tuple((name, x.value.expr, *map(identity, x.shape)) for name, x in inputs.items())
    with _lock:
        known = _imports.setdefault(network, {})
        found = known.pop(key, None)
    found = found or _imported(network, inputs)
    with _lock:
        known[key] = found
        if len(known) > _REMEMBERED:
            del known[next(iter(known))]
    return found


def _imported(network: NetworkFile, inputs: Mapping[str, Tensor]) -> Imported:
    if sum(map(len, network.contents.values())) > MAX_COMPILED_WEIGHT_BYTES:
        return _refused(network, f"a network of more than {MAX_COMPILED_WEIGHT_BYTES >> 20} MB")
    if network.node_count > MAX_COMPILED_LAYERS:
        return _refused(network, f"a network of more than {MAX_COMPILED_LAYERS} nodes")
    if isinstance(network, OnnxFile):
        reading = onnx_reader.read(network, inputs)
    else:
        assert isinstance(network, TfliteFile)
        reading = tflite_reader.read(network.graph, inputs)
    outputs, values = {port.name for port in network.outputs}, {}
    for name, tensor in () if reading.obstacles else reading.tensors.items():
        if (
            tensor.array is None
            or name in outputs
            or (tensor.array.size and not tensor.is_constant)
        ):
            with reading.layer(name, "An output"):
                values[name] = _as_port(tensor, network.quantisations.get(name))
    shapes = {name: tensor.shape for name, tensor in {**inputs, **reading.tensors}.items()}
    if reading.obstacles:
        return _refused(network, _listed(reading))._replace(
            shapes=shapes, is_suspect=reading.is_suspect
        )
    constants = {name: x.constant() for name, x in reading.tensors.items() if x.is_constant}
    checks = tuple(reading.checks.values())
    return Imported(values, reading.operators, shapes, constants, checks, None)


def _listed(reading: Reading) -> str:
    named = [f"{what} (in the layer {layer!r})" for what, layer in reading.obstacles.items()]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED - 1 :] = [f"{len(named) - _MOST_NAMED + 1} more operators"]
    return " or ".join(filter(None, (", ".join(named[:-1]), named[-1])))


def _refused(network: NetworkFile, what: str) -> Imported:
    obstacle = f"it runs on {network.runtime}, since Pixloom doesn't compile {what}"
    return Imported({}, {}, {}, {}, (), obstacle)


def port_shape(shape: Shape) -> Shape:
    """The leading axes of a tensor with more than a port carries become one."""
    extra = len(shape) - PORT_RANK
    return (sizes.product(shape[: extra + 1]), *shape[extra + 1 :]) if extra > 0 else shape


def _as_port(tensor: Tensor, quantisation: tuple[float, int] | None) -> Value[Any]:
    value = reshape(tensor, port_shape(tensor.shape)).value
    if value.channels > 1:  # an image that the network passes through
        value = elements.reshape(value, value.shape)
    plain: Value[Any] = Value(value.expr, value.dims, tensor.dtype)
    return plain.quantised(quantisation if tensor.dtype.is_integer else None)


def import_alone(
    network: NetworkFile, shapes: Mapping[str, tuple[int | None, ...]]
) -> tuple[dict[str, job.Tensor], Imported]:
    """For a network outside any graph: the arrays that a run is given, and the import.

    None is a size that stays open. An input with more axes than a port carries has no open size,
    and is given as a vector.
    """
    arrays, inputs, reading = {}, {}, Reading()
    for port in network.inputs:
        with reading.layer(port.name, "An input"):
            shape, dtype = shapes[port.name], element_type(port.dtype)
            given = (math.prod(shape),) if len(shape) > PORT_RANK else shape  # type: ignore[arg-type]
            array = input_tensor(port.name, TensorType(dtype, len(given)), given)
            arrays[port.name], x = array, traced(Value.of(array))
            inputs[port.name] = x if given is shape else reshape(x, shape)
    if reading.obstacles:
        return {}, _refused(network, _listed(reading))
    with tracing.recording(tracing.Trace()):
        return arrays, import_network(network, inputs)
