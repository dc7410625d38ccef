"""A TFLite file, and its session in LiteRT."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pixloom.runtime.errors import MediaError
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.networks.base import NetworkFile, NetworkPort, NetworkSession, library
from pixloom.runtime.media.networks.tflite_graphs import DamageError, TfliteGraph


class TfliteFile(NetworkFile):
    runtime, layout = "LiteRT", "NHWC"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        try:  # LiteRT isn't asked, since some damage crashes it
            self.graph = graph = TfliteGraph(self.contents[path])
        except (AttributeError, LookupError, TypeError, ValueError, struct.error) as error:
            cause = error if isinstance(error, DamageError) else "it is damaged or cut short"
            raise MediaError(f"{path.name} can't be read as TFLite: {cause}") from None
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
        # A converter gives no shape to what a custom operator makes, and so to all that follows.
        is_known = tensor.shape or name in self.graph.inputs or tensor.has_rank
        return NetworkPort(name, tensor.dtype, tuple(dims) if is_known else None)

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

    def check_on_runtime(self) -> None:
        try:
            self.interpreter(1).allocate_tensors()
        except RuntimeError as error:
            raise MediaError(f"LiteRT refuses {self.path.name}: {error}") from None

    def session(self, threads: int, extra: tuple[str, ...] = ()) -> NetworkSession:
        return _TfliteSession(self, threads, extra)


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
