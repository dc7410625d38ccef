"""Runs a neural network, with the ports that its file declares."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import pixloom as px
from pixloom.kernels._types import Image
from pixloom.runtime.execution.engines import engine
from pixloom.runtime.ir.dtypes import BY_NUMPY
from pixloom.runtime.media.networks import NetworkFile, NetworkPort, open_network
from pixloom.runtime.model.network_sizes import output_sizes


def _network(model: Path) -> NetworkFile:
    if not Path(model).name:
        raise px.PortError("model", "choose an .onnx or a .tflite file")
    try:
        return open_network(model)
    except px.MediaError as error:
        raise px.PortError("model", str(error)) from None


def _named(ports: Sequence[NetworkPort]) -> dict[str, NetworkPort]:
    """By names that a wire can hold, and that differ from each other and from the parameter's."""
    named: dict[str, NetworkPort] = {}
    for port in ports:
        name = re.sub(r"[^\w-]+", "_", port.name).strip("_") or "tensor"
        while name in named or name == "model":
            name += "_"
        named[name] = port
    return named


def _dtype(port: NetworkPort) -> px.DType:
    """Half floats cross the port as f32."""
    if (dtype := px.f32 if port.dtype == np.float16 else BY_NUMPY.get(port.dtype)) is None:
        raise px.PortError("model", f"{port.name!r} is {port.dtype}, which no port can carry")
    return dtype


def _ports(model: Path) -> tuple[list[px.Port], list[px.Port]]:
    network = _network(model)
    inputs, outputs = (
        [px.Port(name, px.Form.TENSOR, _dtype(port)) for name, port in _named(ports).items()]
        for ports in (network.inputs, network.outputs)
    )
    return inputs, outputs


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


def _gives(model: Path, **inputs: Image) -> dict[str, Any]:
    network = _network(model)
    ports = _named(network.inputs).items()
    shapes = {port.name: _check(name, port, inputs[name]) for name, port in ports}
    try:
        sizes = output_sizes(network, shapes)
    except px.MediaError as error:
        raise px.PortError("model", str(error)) from None
    image_layout = next((port.layout for port in network.inputs if port.layout), None)
    blanks = {}
    for name, port in _named(network.outputs).items():
        layout = (image_layout or port.layout) if len(sizes[port.name]) == 4 else None
        blanks[name] = px.empty(sizes[port.name], _dtype(port), channels=1, layout=layout)
    return blanks


def _prepare(model: Path) -> None:
    engine(_network(model)).prepare()


@px.host(
    ports=_ports,
    gives=_gives,
    prepare=_prepare,
    aliases="readNet, dnn, apply_dl_model, onnx, tflite, neural network, deep learning, inference",
)
def infer(model: Path, **inputs: Any) -> dict[str, Any]:
    """Run an ONNX or a TFLite network. The ports are those of its file.

    Args:
        model: The network's `.onnx` or `.tflite` file.
    """
    network = _network(model)
    given = {}
    for name, port in _named(network.inputs).items():
        array = np.asarray(inputs[name], port.dtype, order="C")
        given[port.name] = array.reshape(_batched(array.shape, port))
    results = engine(network).run(given)
    return {
        name: results[port.name].astype(_dtype(port).numpy, copy=False)
        for name, port in _named(network.outputs).items()
    }
