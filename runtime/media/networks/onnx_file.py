"""An ONNX file with its external data, and its session in ONNX Runtime."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pixloom.runtime.errors import MediaError
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.networks.base import NetworkFile, NetworkPort, NetworkSession, library


def onnx_port(info: Any) -> NetworkPort | None:
    """From a ValueInfoProto, unless that is of a sequence, a map or an unknown type."""
    tensor = info.type.tensor_type
    try:
        dtype = library("onnx").helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    except KeyError:
        return None
    dims = tuple(d.dim_value if d.dim_value > 0 else d.dim_param or None for d in tensor.shape.dim)
    return NetworkPort(info.name, dtype, dims if tensor.HasField("shape") else None)


class OnnxFile(NetworkFile):
    runtime, layout = "ONNX Runtime", "NCHW"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        proto = self.proto()
        names = (info.name for info in (*proto.graph.input, *proto.graph.output))
        if any(isinstance(n, bytes) for n in (*names, *(n.op_type for n in proto.graph.node))):
            raise MediaError(f"{path.name} can't be read as ONNX: a name in it is no text")
        self.external: dict[str, Path] = {}
        """The files of its external data, by the names that it gives them."""
        for tensor in _external_tensors(proto):
            if (location := _external_place(tensor)["location"]) not in self.external:
                self.external[location] = self._beside(location)
                self._read(self.external[location])
        weights = {tensor.name for tensor in proto.graph.initializer}
        self.inputs = [self._port(info) for info in proto.graph.input if info.name not in weights]
        self.outputs = [self._port(info) for info in proto.graph.output]
        self.node_count = len(proto.graph.node)
        self.quantisations = dict(self._quantisations(proto.graph))

    def _quantisations(self, graph: Any) -> Iterator[tuple[str, tuple[float, int]]]:
        """ONNX gives them to the operators that take or make the integers, as further inputs."""
        weights = {tensor.name: tensor for tensor in graph.initializer}
        for node in graph.node:
            if node.op_type == "Constant" and node.attribute and node.output:
                weights[node.output[0]] = node.attribute[0].t
            for name, *sources in _quantised_ends(node):
                tensors = [weights.get(source) for source in sources[:2] if source]
                if not tensors or any(t is None or set(t.dims) - {1} for t in tensors):
                    continue
                with contextlib.suppress(KeyError, TypeError, ValueError):  # a run reports those
                    for tensor in tensors:
                        self.embed(tensor)
                    scale, *zero = (
                        library("onnx").numpy_helper.to_array(t).item() for t in tensors
                    )
                    yield name, (float(scale), int(sum(zero)))

    def _beside(self, location: str) -> Path:
        """A link may lead out of the network's folder only to where the network's own link does."""
        file, folders = self.path.parent / location, (self.path.parent, self.path.resolve().parent)
        real = Path(os.path.realpath(file))
        if not any(real.is_relative_to(folder.resolve()) for folder in folders):
            raise MediaError(f"{self.path.name} names weights outside its folder, in {location!r}")
        return file

    def _port(self, info: Any) -> NetworkPort:
        if (port := onnx_port(info)) is None:
            raise MediaError(f"{self.path.name}: {info.name!r} is no tensor, so it can't be a port")
        return port

    def proto(self, weights: bool = False) -> Any:
        """A new ModelProto. Only with `weights` does it hold the external data."""
        onnx = library("onnx")
        try:
            proto = onnx.load_model_from_string(self.contents[self.path])
        except Exception as error:  # protobuf's errors are its own
            raise MediaError(f"{self.path.name} can't be read as ONNX: {error}") from None
        if not proto.graph.output:
            raise MediaError(f"{self.path.name} can't be read as ONNX: it has no graph")
        for tensor in _external_tensors(proto) if weights else ():
            self.embed(tensor)
        return proto

    def embed(self, tensor: Any) -> None:
        """Put a TensorProto's external data, if it has any, inside it."""
        if tensor.data_location != tensor.EXTERNAL:
            return
        place = _external_place(tensor)
        content = self.contents[self.external[place["location"]]]
        start, length = place.get("offset", "0"), place.get("length", "0")
        if not (start + length).isdecimal() or int(start) + int(length) > len(content):
            raise MediaError(f"{place['location']} lacks the weights {tensor.name!r}")
        tensor.raw_data = content[int(start) : int(start) + (int(length) or len(content))]
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")

    def session(self, threads: int, extra: tuple[str, ...] = ()) -> NetworkSession:
        return _OnnxSession(self, threads, extra)


def _quantised_ends(node: Any) -> list[list[str]]:
    """A node's quantised input and output, each with the names of its scale and zero point."""
    kind, inputs, result = node.op_type, list(node.input), list(node.output[:1])
    if not inputs or not result:
        return []
    if kind in ("DequantizeLinear", "QuantizeLinear"):
        return [inputs if kind[0] == "D" else result + inputs[1:]]
    if kind == "QLinearConcat":
        return [result + inputs, *(inputs[first:] for first in range(2, len(inputs), 3))]
    if kind == "QGemm" or kind.startswith("QLinear"):
        return [inputs, result + inputs[7 if kind == "QGemm" else 6 if len(inputs) > 6 else 3 :]]
    return []


def _tensors(message: Any) -> Iterator[Any]:
    """The TensorProtos in a message, at any depth: in attributes, subgraphs and functions too."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield message
    elif message.DESCRIPTOR.name != "ValueInfoProto":  # there are many, and they hold no tensor
        for field, value in message.ListFields():
            if field.message_type:
                for item in [value] if hasattr(value, "DESCRIPTOR") else value:
                    yield from _tensors(item)


def _external_tensors(message: Any) -> list[Any]:
    return [tensor for tensor in _tensors(message) if tensor.data_location == tensor.EXTERNAL]


def _external_place(tensor: Any) -> dict[str, str]:
    return {"location": ""} | {entry.key: entry.value for entry in tensor.external_data}


class _OnnxSession(NetworkSession):
    _file: OnnxFile

    def _load(self) -> Any:
        runtime, file = library("onnxruntime"), self._file
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self._threads, 4
        # Spinning threads would take the cores from the fused passes before and after.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        source = file.contents[file.path]
        if self._extra or file.external:
            proto = file.proto()
            for name in self._extra:
                proto.graph.output.add().name = name
            # Only the main graph's weights can stay apart, as they must beyond protobuf's 2 GB.
            for part in (*proto.graph.node, *proto.graph.sparse_initializer, *proto.functions):
                for tensor in _external_tensors(part):
                    file.embed(tensor)
            source = proto.SerializeToString()
        try:
            if buffers := [file.contents[path] for path in file.external.values()]:
                options.add_external_initializers_from_files_in_memory(
                    list(file.external), buffers, [*map(len, buffers)]
                )
            return runtime.InferenceSession(source, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base class
            raise MediaError(f"ONNX Runtime refuses {file.path.name}: {error}") from None

    def run(self, inputs: Mapping[str, NDArray]) -> dict[str, NDArray]:
        self.prepare()
        names = [*(port.name for port in self._file.outputs), *self._extra]
        try:
            return dict(zip(names, self._loaded.run(names, inputs), strict=True))
        except Exception as error:
            raise MediaError(f"{self._file.path.name} failed: {error}") from None
