"""What network files of any format have: ports, contents, and sessions that run them."""

from __future__ import annotations

import abc
import ctypes
import functools
import hashlib
import importlib
import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pixloom.runtime import forks
from pixloom.runtime.documents.storage import stamp
from pixloom.runtime.errors import MediaError
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.limits import MAX_NETWORK_BYTES, MAX_WEIGHT_BYTES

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
        if not self.contents[path]:
            raise MediaError(f"{path.name} is empty")

    def _read(self, file: Path) -> None:
        self._stamps[file] = stamp(file)
        try:
            if not stat.S_ISREG((status := file.stat()).st_mode):  # a pipe would never end
                raise ValueError("it is no ordinary file")
            if status.st_size + sum(map(len, self.contents.values())) > MAX_WEIGHT_BYTES:
                raise ValueError(f"a network's files can have {MAX_WEIGHT_BYTES >> 30} GB in all")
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

    @functools.cached_property
    def refusal(self) -> str | None:
        """What its own runtime finds wrong with it, if anything."""
        try:
            self.check_on_runtime()
        except MediaError as error:
            return str(error)
        return None

    def check_on_runtime(self) -> None:
        self.session(1).prepare()

    @abc.abstractmethod
    def session(self, threads: int, extra: tuple[str, ...] = ()) -> NetworkSession:
        """`extra` names intermediate tensors that each run also gives."""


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
