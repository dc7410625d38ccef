"""Network files: the ports that they declare, and running them. The runtimes load on first use."""

from __future__ import annotations

import functools
import importlib
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pixloom.runtime.errors import MediaError
from pixloom.runtime.ir.tensors import NDArray

_FOREIGN = {
    (".caffemodel", ".prototxt"): "a Caffe model; convert it to ONNX, with caffe2onnx for one",
    (".pb", ".pbtxt", ".h5", ".keras", ".ckpt", ".meta"): (
        "a TensorFlow model; convert it to ONNX with tf2onnx, or to TFLite with "
        "tf.lite.TFLiteConverter"
    ),
    (".tmfile",): "a Tengine model; convert the model that it was made from to ONNX or TFLite",
    (".pt", ".pth", ".safetensors"): "PyTorch weights; export the model with torch.onnx.export",
}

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


def read_onnx(path: Path, weights: bool = True) -> Any:
    """The file's ModelProto. Without `weights`, those that lie in other files stay there."""
    onnx = library("onnx")
    try:
        proto = onnx.load(path, "protobuf", load_external_data=weights)
    except Exception as error:  # protobuf, the checker and the file system each have their own
        raise MediaError(f"{path.name} can't be read as ONNX: {error}") from None
    if not proto.graph.output:
        raise MediaError(f"{path.name} can't be read as ONNX: it has no graph")
    return proto


def onnx_port(info: Any) -> NetworkPort | None:
    """From a ValueInfoProto, unless that is of a sequence, a map or an unknown type."""
    tensor = info.type.tensor_type
    try:
        dtype = library("onnx").helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    except KeyError:
        return None
    dims = tuple(d.dim_value if d.dim_value > 0 else d.dim_param or None for d in tensor.shape.dim)
    return NetworkPort(info.name, dtype, dims if tensor.HasField("shape") else None)


class Onnx:
    """`extra` names intermediate tensors that a run also gives. Any thread may call it."""

    def __init__(self, path: Path, threads: int = 0, extra: tuple[str, ...] = ()) -> None:
        self.path, self._threads, self._extra = path, threads, extra
        self._engine: Any = None
        graph = read_onnx(path, weights=False).graph
        weights = {tensor.name for tensor in graph.initializer}
        self.inputs = [self._port(info) for info in graph.input if info.name not in weights]
        self.outputs = [self._port(info) for info in graph.output]

    def _port(self, info: Any) -> NetworkPort:
        if (port := onnx_port(info)) is None:
            raise MediaError(f"{self.path.name}: {info.name!r} is no tensor, so it can't be a port")
        return port

    def prepare(self) -> None:
        if self._engine is not None:
            return
        runtime, source = library("onnxruntime"), self.path
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self._threads, 4
        # Spinning threads would take the cores from the fused passes before and after.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if self._extra:
            proto = read_onnx(self.path)
            for name in self._extra:
                proto.graph.output.add().name = name
            source = proto.SerializeToString()
        try:
            self._engine = runtime.InferenceSession(source, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base class
            raise MediaError(f"ONNX Runtime refuses {self.path.name}: {error}") from None

    def run(self, inputs: Mapping[str, NDArray]) -> dict[str, NDArray]:
        self.prepare()
        names = [*(port.name for port in self.outputs), *self._extra]
        try:
            return dict(zip(names, self._engine.run(names, inputs), strict=True))
        except Exception as error:
            raise MediaError(f"{self.path.name} failed: {error}") from None


class Lite:
    """A TFLite file, run by LiteRT. Any thread may call it."""

    def __init__(self, path: Path, threads: int = 0) -> None:
        self.path, self._lock = path, threading.Lock()
        interpreter = library("ai_edge_litert.interpreter").Interpreter
        try:
            self._engine = interpreter(
                model_content=path.read_bytes(), num_threads=threads or os.cpu_count()
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise MediaError(f"{path.name} can't be read as TFLite: {error}") from None
        self._ends = self._engine.get_input_details(), self._engine.get_output_details()
        self.inputs, self.outputs = (
            [
                NetworkPort(
                    end["name"],
                    np.dtype(end["dtype"]),
                    tuple(int(n) if n > 0 else None for n in end["shape_signature"]),
                )
                for end in ends
            ]
            for ends in self._ends
        )
        self._shapes: list[tuple[int, ...]] | None = None

    def prepare(self) -> None:
        """It was loaded for its ports, and allocates for the shapes of each run."""

    def run(self, inputs: Mapping[str, NDArray]) -> dict[str, NDArray]:
        given = {end["index"]: inputs[end["name"]] for end in self._ends[0]}
        with self._lock:
            try:
                if (shapes := [array.shape for array in given.values()]) != self._shapes:
                    self._shapes = None
                    for index, array in given.items():
                        self._engine.resize_tensor_input(index, array.shape)
                    self._engine.allocate_tensors()
                    self._shapes = shapes
                for index, array in given.items():
                    self._engine.set_tensor(index, array)
                self._engine.invoke()
            except (ValueError, RuntimeError) as error:
                raise MediaError(f"{self.path.name} failed: {error}") from None
            return {end["name"]: self._engine.get_tensor(end["index"]) for end in self._ends[1]}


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


def open_network(path: Path) -> Onnx | Lite:
    """The network as its file is now. A few stay loaded, since every edit asks for the ports."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        raise MediaError(f"there is no file {path}") from None
    return _opened(path, status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=8)
def _opened(path: Path, *_version: int) -> Onnx | Lite:
    _check_file(path)
    return Lite(path) if path.suffix.lower() == ".tflite" else Onnx(path)


def self_contained(path: Path) -> bytes:
    """A file's bytes, with the weights that an ONNX file keeps in other files."""
    if path.suffix.lower() != ".onnx":
        return path.read_bytes()
    return bytes(read_onnx(path).SerializeToString(deterministic=True))
