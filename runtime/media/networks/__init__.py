"""Opens network files, which declare their ports. Their runtimes load on first use."""

from __future__ import annotations

from pathlib import Path
from weakref import WeakValueDictionary

from pixloom.runtime import forks
from pixloom.runtime.documents.storage import stamp
from pixloom.runtime.errors import MediaError
from pixloom.runtime.files import read_once
from pixloom.runtime.media.networks.base import NetworkFile, NetworkPort, NetworkSession, library
from pixloom.runtime.media.networks.onnx_file import OnnxFile, onnx_port
from pixloom.runtime.media.networks.tflite_file import TfliteFile

__all__ = [
    "NetworkFile", "NetworkPort", "NetworkSession", "OnnxFile", "TfliteFile", "is_network",
    "library", "network_files", "onnx_port", "open_network", "self_contained",
]  # fmt: skip

_FOREIGN = {
    (".caffemodel", ".prototxt"): "a Caffe model; convert it to ONNX, with caffe2onnx for one",
    (".pb", ".pbtxt", ".h5", ".keras", ".ckpt", ".meta"): (
        "a TensorFlow model; convert it to ONNX with tf2onnx, or to TFLite with "
        "tf.lite.TFLiteConverter"
    ),
    (".tmfile",): "a Tengine model; convert the model that it was made from to ONNX or TFLite",
    (".pt", ".pth", ".safetensors"): "PyTorch weights; export the model with torch.onnx.export",
}


def is_network(path: Path) -> bool:
    """By its name, and also in a format that must be converted."""
    named = path.suffix.lower() in {".onnx", ".tflite"}.union(*_FOREIGN)
    return named or (path / "saved_model.pb").is_file()


def _check_file(path: Path) -> None:
    """Raise MediaError unless this is a file in a format that runs."""
    for suffixes, advice in _FOREIGN.items():
        if path.suffix.lower() in suffixes:
            raise MediaError(f"{path.name} is {advice}")
    if (saved := path / "saved_model.pb").is_file():
        _check_file(saved)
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
