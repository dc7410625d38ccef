"""Runs a neural network, with the ports that its file declares."""

import re
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np

import pixloom as px
from pixloom.kernels._types import Image
from pixloom.runtime.errors import unknown
from pixloom.runtime.execution.engines import engine
from pixloom.runtime.ir.dtypes import BY_NUMPY
from pixloom.runtime.language import tracing
from pixloom.runtime.language.annotations import Mark
from pixloom.runtime.media.networks import NetworkFile, NetworkPort, open_network
from pixloom.runtime.networks.importing import Imported, import_network, port_shape
from pixloom.runtime.networks.layers.arranging import remapped, reshape
from pixloom.runtime.networks.output_sizes import output_sizes
from pixloom.runtime.networks.sizes import same
from pixloom.runtime.networks.tensors import Tensor, traced

_Switch = Annotated[bool, px.Structural]
_PARAMETERS = ("model", "float_inputs", "float_outputs", "use_runtime", "tap_layer")


def _network(model: Path) -> NetworkFile:
    if not Path(model).name:
        raise px.PortError("model", "choose an .onnx or a .tflite file")
    try:
        return open_network(model)
    except px.MediaError as error:
        raise px.PortError("model", str(error)) from None


def _free_name(own: str, taken: Container[str]) -> str:
    """A name that a wire can hold, and that differs from the parameters' too."""
    name = re.sub(r"[^\w-]+", "_", own).strip("_") or "tensor"
    while name in taken or name in _PARAMETERS:
        name += "_"
    return name


def _named(ports: Sequence[NetworkPort]) -> dict[str, NetworkPort]:
    named: dict[str, NetworkPort] = {}
    for port in ports:
        named[_free_name(port.name, named)] = port
    return named


def _dtype(port: NetworkPort) -> px.DType:
    """Half floats cross the port as f32."""
    if (dtype := px.f32 if port.dtype == np.float16 else BY_NUMPY.get(port.dtype)) is None:
        raise px.PortError("model", f"{port.name!r} is {port.dtype}, which no port can carry")
    return dtype


def _ports(
    model: Path, float_inputs: bool = False, float_outputs: bool = False, tap_layer: str = ""
) -> tuple[list[px.Port], list[px.Port]]:
    network = _network(model)

    def side(ports: Sequence[NetworkPort], as_floats: bool) -> list[px.Port]:
        return [
            px.Port(name, px.Form.TENSOR, px.f32)
            if as_floats and quantisation
            else px.Port(name, px.Form.TENSOR, _dtype(port), quantisation=quantisation)
            for name, port in _named(ports).items()
            for quantisation in [network.quantisations.get(port.name)]
        ]

    tapped = [px.Port(_layer_port(network), px.Form.TENSOR)] if tap_layer else []
    return side(network.inputs, float_inputs), side(network.outputs, float_outputs) + tapped


def _layer_port(network: NetworkFile) -> str:
    return _free_name("layer", _named(network.outputs))


def _batched(shape: tuple[Any, ...], port: NetworkPort) -> tuple[Any, ...]:
    """The shape with the batch and the single channel that an image leaves out."""
    rank = len(shape if port.dims is None else port.dims)
    if (len(shape), rank, port.layout) == (2, 4, "NHWC"):
        return (1, *shape, 1)
    return (1,) * (rank - len(shape)) + shape


def _check(name: str, port: NetworkPort, value: Image) -> tuple[Any, ...]:
    """The sizes that the network gets at a port. They must be those that it takes."""
    shape = _batched(value.shape, port)
    if port.dims is None:
        return shape
    arriving = value.layout or ("NHWC" if value.channels > 1 else None)
    swapped = port.layout and arriving and arriving != port.layout
    pairs = [(d, n) for d, n in zip(port.dims, shape, strict=False) if isinstance(d, int)]
    if (
        swapped
        or len(shape) != len(port.dims)
        or any(px.known(n) not in (d, None) for d, n in pairs)
    ):
        found = ", ".join(str(px.known(n) or "any") for n in value.shape)
        advice = f"; insert to_{port.layout.lower()}" if swapped and port.layout else ""
        raise px.PortError(name, f"needs the shape {port.shape_text}, and gets ({found}){advice}")
    message = (
        f"{name} needs the shape {port.shape_text}, and gets ({', '.join(['{}'] * len(shape))})"
    )
    for wanted, size in pairs:
        px.require(size == wanted, message, *shape)
    sizes = zip(port.dims, shape, strict=True)
    return tuple(d if isinstance(d, int) else px.known(n) or n for d, n in sizes)


def _arriving(network: NetworkFile, inputs: Mapping[str, Image]) -> dict[str, Tensor]:
    """The inputs by the file's names, in the shapes that it takes."""
    arriving = {}
    for name, port in _named(network.inputs).items():
        x, shape = traced(inputs[name]), _check(name, port, inputs[name])
        x = reshape(x, _batched(x.shape, port))
        arriving[port.name] = x if same(x.shape, shape) else remapped(x, shape, lambda *i: i)
    return arriving


def _layout(network: NetworkFile, name: str, shape: Sequence[Any]) -> str | None:
    """An output of four axes has that of the network's image, and a layer that of its format."""
    own = [port for port in network.outputs if port.name == name]
    layouts = [port.layout for port in (*network.inputs, *own)] if own else [network.layout]
    return next(filter(None, layouts), None) if len(shape) == 4 else None


def _gives(model: Path, **inputs: Image) -> dict[str, Any]:
    network = _network(model)
    arriving, derived = _arriving(network, inputs), {}
    if not all(port.is_fixed for port in (*network.inputs, *network.outputs)):
        derived = import_network(network, arriving).shapes
    try:
        shapes = output_sizes(network, {name: x.shape for name, x in arriving.items()}, derived)
    except px.MediaError as error:
        raise px.PortError("model", str(error)) from None
    return {
        name: px.empty(
            port_shape(shape), _dtype(port), channels=1, layout=_layout(network, port.name, shape)
        )
        for name, port in _named(network.outputs).items()
        for shape in [tuple(shapes[port.name])]
    }


def _prepare(model: Path) -> None:
    engine(_network(model)).prepare()


def _run(model: Path, **inputs: Any) -> dict[str, Any]:
    network = _network(model)
    given = {}
    for name, port in _named(network.inputs).items():
        array = np.asarray(inputs[name], port.dtype, order="C")
        given[port.name] = array.reshape(_batched(array.shape, port))
    results = engine(network).run(given)
    return {
        name: array.astype(_dtype(port).numpy, copy=False).reshape(port_shape(array.shape))
        for name, port in _named(network.outputs).items()
        for array in [results[port.name]]
    }


def _on_runtime(model: Path, inputs: Mapping[str, Image]) -> dict[str, Image]:
    """A call of ONNX Runtime or of LiteRT."""
    host = px.host(ports=_ports, gives=_gives, prepare=_prepare)(_run)
    host.name = "infer"  # which is what messages and emitted C call it
    return host(model, **inputs)


def _compiled(network: NetworkFile, imported: Imported, tap_layer: str) -> dict[str, Image]:
    """The outputs. The node's trace gets the checks, and the other layers' tensors."""
    trace, values = tracing.current(), dict[str, Image]()
    trace.checks += [check._replace(node=trace.node) for check in imported.checks]
    for name, value in imported.values.items():
        layout = _layout(network, name, imported.shapes[name])
        values[name] = px.Value(value.expr, value.dims, value.dtype, layout, content=value.content)
    outputs = {name: values[port.name] for name, port in _named(network.outputs).items()}
    given, layers = {port.name for port in network.outputs}, {}
    taken = {*outputs, *_named(network.inputs), _layer_port(network)}
    for name in (name for name in values if name not in given):
        # TFLite joins the names of all that it has fused into one layer.
        taken.add(own := _free_name(name.partition(";")[0], taken))
        layers[own], trace.operators[own] = values[name], imported.operators[name]
    trace.layers |= {name: value.tensor for name, value in layers.items()}
    if tap_layer:
        if tap_layer not in (known := values | outputs | layers):
            raise px.PortError("tap_layer", unknown("layer", tap_layer, layers))
        trace.tap = _layer_port(network)
        outputs[trace.tap] = known[tap_layer]
    return outputs


@px.kernel(
    ports=_ports,
    aliases="readNet, dnn, apply_dl_model, onnx, tflite, neural network, deep learning, inference",
)
def infer(
    model: Path,
    float_inputs: _Switch = False,
    float_outputs: _Switch = False,
    use_runtime: _Switch = False,
    tap_layer: Annotated[str, Mark.LAYER] = "",
    **inputs: Any,
) -> dict[str, Any]:
    """Run an ONNX or a TFLite network. The ports are those of its file.

    Its layers are compiled with the rest of the graph. A network with an operator that Pixloom
    doesn't compile runs on ONNX Runtime or LiteRT, and the node then names that operator.

    Args:
        model: The network's `.onnx` or `.tflite` file.
        float_inputs: Quantised inputs take real numbers, as f32, and the node quantises them.
        float_outputs: Quantised outputs give the real numbers that they stand for, as f32.
        use_runtime: Run the network on ONNX Runtime or LiteRT even if it could be compiled.
        tap_layer: A layer inside the network, whose result then comes out at the port `layer`.
    """
    network = _network(model)
    tracing.current().is_costly = True
    for name, port in _named(network.inputs).items():
        if float_inputs and (known := network.quantisations.get(port.name)):
            x = inputs[name] / known[0]
            inputs[name] = (x.astype(px.s32) + known[1]).astype(_dtype(port))
    imported = None if use_runtime else import_network(network, _arriving(network, inputs))
    if imported is not None and imported.obstacle is None:
        outputs = _compiled(network, imported, tap_layer)
    else:
        if imported and imported.is_suspect and network.refusal:
            raise px.PortError("model", network.refusal)
        asked = f"it runs on {network.runtime}, since use_runtime is set"
        tracing.current().notes.append(reason := (imported and imported.obstacle) or asked)
        if tap_layer:
            raise px.PortError("tap_layer", f"only a compiled network has one, and {reason}")
        outputs = _on_runtime(model, inputs)
    for name, port in _named(network.outputs).items():
        outputs[name] = outputs[name].quantised(network.quantisations.get(port.name))
    return {name: x.dequantised() if float_outputs else x for name, x in outputs.items()}
