"""Loaded networks. Each lasts as long as something that runs it, and uses that one's threads."""

from __future__ import annotations

from contextvars import ContextVar
from weakref import WeakValueDictionary

from pixloom.runtime.media.networks import Lite, Onnx

_loaded: WeakValueDictionary[tuple[Onnx | Lite, int], Onnx | Lite] = WeakValueDictionary()
_current: ContextVar[Engines] = ContextVar("engines")


class Engines:
    """Owns what `engine` gives inside its `with`. Owners with as many threads share a network."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._held: dict[object, Onnx | Lite] = {}

    def __enter__(self) -> None:
        self._token = _current.set(self)

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)

    def load(self, file: Onnx | Lite) -> Onnx | Lite:
        if (loaded := _loaded.get((file, self._threads))) is None:
            loaded = _loaded[file, self._threads] = type(file)(file.path, self._threads)
        self._held[file.path] = loaded
        return loaded


def engine(file: Onnx | Lite) -> Onnx | Lite:
    """What runs a network that `open_network` gave, which is cached and so must stay unloaded."""
    return _current.get().load(file)
