"""Network files: the ports that they declare, and running them. The runtimes load on first use."""

from __future__ import annotations

import abc
import contextlib
import ctypes
import functools
import hashlib
import importlib
import os
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from pixloom.runtime import forks
from pixloom.runtime.documents.storage import stamp
from pixloom.runtime.errors import MediaError
from pixloom.runtime.files import read_once
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.tflite_graphs import TfliteGraph

_FOREIGN = {
    (".caffemodel", ".prototxt"): "a Caffe model; convert it to ONNX, with caffe2onnx for one",
    (".pb", ".pbtxt", ".h5", ".keras", ".ckpt", ".meta"): (
        "a TensorFlow model; convert it to ONNX with tf2onnx, or to TFLite with "
        "tf.lite.TFLiteConverter"
    ),
    (".tmfile",): "a Tengine model; convert the model that it was made from to ONNX or TFLite",
    (".pt", ".pth", ".safetensors"): "PyTorch weights; export the model with torch.onnx.export",
}

MAX_NETWORK_BYTES = (1 << 31) - 1
"""Of a network's own file, as protobuf and FlatBuffers have it. External data may be larger."""

Dim = int | str | None
"""A size, the name of one that each run chooses, or None for such a one with no name."""


class NetworkPort(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    dims: tuple[Dim, ...] | None
    """None if the file doesn't even give the rank."""

    @property
    def layout(self) -> str | None:
        """Files don't state it, but an image's 1 to 4 channels show it."""
        if self.dims is None or len(self.dims) != 4:
            return None
        first, last = (d if isinstance(d, int) and d <= 4 else 5 for d in self.dims[1::2])
        return None if first == last else "NCHW" if first < last else "NHWC"

    @property
    def is_fixed(self) -> bool:
        return self.dims is not None and all(isinstance(size, int) for size in self.dims)

    def takes(self, shape: tuple[int, ...]) -> bool:
        return self.dims is None or (
            len(shape) == len(self.dims)
            and all(d == n for d, n in zip(self.dims, shape, strict=True) if isinstance(d, int))
        )

    @property
    def shape_text(self) -> str:
        return f"({', '.join(str(d or 'any') for d in self.dims or ())})"


def library(name: str) -> Any:
    # ONNX Runtime's wheels send usage data to Microsoft, unless this is set before they load.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise MediaError(f"networks need the nn extra, pixloom[nn]: {error}") from None


def onnx_port(info: Any) -> NetworkPort | None:
    """From a ValueInfoProto, unless that is of a sequence, a map or an unknown type."""
    tensor = info.type.tensor_type
    try:
        dtype = library("onnx").helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    except KeyError:
        return None
    dims = tuple(d.dim_value if d.dim_value > 0 else d.dim_param or None for d in tensor.shape.dim)
    return NetworkPort(info.name, dtype, dims if tensor.HasField("shape") else None)


class NetworkFile(abc.ABC):
    """A network with the bytes of all its files, so that later changes on disk don't reach it."""

    inputs: list[NetworkPort]
    outputs: list[NetworkPort]
    node_count: int
    quantisations: dict[str, tuple[float, int]]
    """The scale and the zero point of each tensor of integers that has one of each."""
    runtime: ClassVar[str]
    layout: ClassVar[str]
    """The order of axes in which its format's convolutions take an image."""

    def __init__(self, path: Path) -> None:
        if path.is_file() and path.stat().st_size > MAX_NETWORK_BYTES:
            raise MediaError(f"{path.name} is past the 2 GB that a network's own file can have")
        self.path = path
        self.contents: dict[Path, bytes] = {}
        self._stamps: dict[Path, object] = {}
        self._read(path)

    def _read(self, file: Path) -> None:
        self._stamps[file] = stamp(file)
        try:
            self.contents[file] = file.read_bytes()
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise MediaError(f"{file} can't be read: {cause}") from None

    def is_current(self) -> bool:
        """Whether the files on disk are still those that were read."""
        return all(stamp(file) == known for file, known in self._stamps.items())

    @functools.cached_property
    def digest(self) -> str:
        """Of all its files."""
        digests = (hashlib.sha256(content).digest() for content in self.contents.values())
        return hashlib.sha256(b"".join(digests)).hexdigest()

    @abc.abstractmethod
    def session(self, threads: int, extra: tuple[str, ...] = ()) -> NetworkSession:
        """`extra` names intermediate tensors that each run also gives."""


class OnnxFile(NetworkFile):
    runtime, layout = "ONNX Runtime", "NCHW"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        proto = self.proto()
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
                with contextlib.suppress(
                    ValueError, TypeError
                ):  # the runtime will say what's wrong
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


class TfliteFile(NetworkFile):
    runtime, layout = "LiteRT", "NHWC"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.interpreter(1)  # which checks every offset in the file
        try:
            schema = library("ai_edge_litert.schema_py_generated")
            self.graph = graph = TfliteGraph(schema, self.contents[path])
        except (LookupError, TypeError, ValueError, struct.error) as error:
            raise MediaError(f"{path.name} can't be read as TFLite: {error}") from None
        self.inputs, self.outputs = (
            [*map(self.port, side)] for side in (graph.inputs, graph.outputs)
        )
        self.node_count = len(graph.nodes)
        self.quantisations = {
            name: (float(tensor.scales[0]), int(tensor.zero_points.sum()))
            for name, tensor in graph.tensors.items()
            if len(tensor.scales) == 1 and tensor.dtype.kind in "iu" and tensor.scales[0] > 0
        }

    def port(self, name: str) -> NetworkPort:
        tensor = self.graph.tensors[name]
        dims = (None if a in tensor.open_axes or n < 1 else n for a, n in enumerate(tensor.shape))
        return NetworkPort(name, tensor.dtype, tuple(dims))

    def interpreter(self, threads: int, keeps_all: bool = False) -> Any:
        create = library("ai_edge_litert.interpreter").Interpreter
        try:
            return create(
                model_content=self.contents[self.path],
                num_threads=threads,
                experimental_preserve_all_tensors=keeps_all,
            )
        except (ValueError, RuntimeError) as error:
            raise MediaError(f"{self.path.name} can't be read as TFLite: {error}") from None

    def session(self, threads: int, extra: tuple[str, ...] = ()) -> NetworkSession:
        return _TfliteSession(self, threads, extra)


class NetworkSession(abc.ABC):
    """A network in its runtime, which loads it on first use. Any thread may call it."""

    def __init__(self, file: Any, threads: int, extra: tuple[str, ...]) -> None:
        self._file, self._threads, self._extra = file, threads, extra
        self._lock = forks.ForkSafeLock()
        self._loaded: Any = None
        forks.register(self, NetworkSession._after_fork)

    def prepare(self) -> None:
        with self._lock:
            if self._loaded is None:
                self._loaded = self._load()

    def _after_fork(self) -> None:
        """The runtime's threads are gone: a run would wait for them, and so would a destructor."""
        if self._loaded is not None:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._loaded))
            self._loaded = None

    @abc.abstractmethod
    def _load(self) -> Any: ...

    @abc.abstractmethod
    def run(self, inputs: Mapping[str, NDArray]) -> dict[str, NDArray]:
        """Raises MediaError."""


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


class _TfliteSession(NetworkSession):
    _file: TfliteFile

    def _load(self) -> Any:
        graph = self._file.graph
        interpreter = self._file.interpreter(self._threads, keeps_all=bool(self._extra))
        indices = {name: index for index, name in enumerate(graph.tensors)}
        self._inputs = {name: indices[name] for name in graph.inputs}
        self._outputs = {name: indices[name] for name in (*graph.outputs, *self._extra)}
        self._allocated_for: list[tuple[int, ...]] | None = None
        return interpreter

    def run(self, inputs: Mapping[str, NDArray]) -> dict[str, NDArray]:
        with self._lock:
            self.prepare()
            interpreter = self._loaded
            given = {index: inputs[name] for name, index in self._inputs.items()}
            try:
                if (shapes := [array.shape for array in given.values()]) != self._allocated_for:
                    self._allocated_for = None
                    for index, array in given.items():
                        interpreter.resize_tensor_input(index, array.shape)
                    interpreter.allocate_tensors()
                    self._allocated_for = shapes
                for index, array in given.items():
                    interpreter.set_tensor(index, array)
                interpreter.invoke()
            except (ValueError, RuntimeError) as error:
                raise MediaError(f"{self._file.path.name} failed: {error}") from None
            return {name: interpreter.get_tensor(index) for name, index in self._outputs.items()}


def is_network(path: Path) -> bool:
    """By its name, and also in a format that must be converted."""
    named = path.suffix.lower() in {".onnx", ".tflite"}.union(*_FOREIGN)
    return named or (path / "saved_model.pb").is_file()


def _check_file(path: Path) -> None:
    """Raise MediaError unless this is a file in a format that runs."""
    for suffixes, advice in _FOREIGN.items():
        if path.suffix.lower() in suffixes:
            raise MediaError(f"{path.name} is {advice}")
    if path.is_dir() and is_network(path):
        _check_file(path / "saved_model.pb")
    if not is_network(path):
        raise MediaError(f"{path.name} is no network; choose an .onnx or a .tflite file")


_open: WeakValueDictionary[Path, NetworkFile] = WeakValueDictionary()
"""The newest version of each network that is in use, since every edit asks for its ports."""
_open_lock = forks.ForkSafeLock()


def open_network(path: Path) -> NetworkFile:
    """The network as its files are now or, for a model's parameter, as the model first read it."""
    return read_once(path, _current_version)


def _current_version(path: Path) -> NetworkFile:
    if stamp(path) is None:
        raise MediaError(f"there is no file {path}")
    _check_file(path)
    with _open_lock:
        if (network := _open.get(path)) is None or not network.is_current():
            reader = TfliteFile if path.suffix.lower() == ".tflite" else OnnxFile
            network = _open[path] = reader(path)
        return network


def network_files(path: Path) -> list[Path]:
    """A file, and after it those of its external data if it is an ONNX file. Raises MediaError."""
    return list(open_network(path).contents) if path.suffix.lower() == ".onnx" else [path]


def self_contained(path: Path) -> bytes:
    """A file's bytes, with the weights that an ONNX file keeps in other files."""
    if path.suffix.lower() != ".onnx":
        return path.read_bytes()
    network = open_network(path)
    assert isinstance(network, OnnxFile)
    return bytes(network.proto(weights=True).SerializeToString(deterministic=True))
