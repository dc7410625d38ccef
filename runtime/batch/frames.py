"""Runs a graph on decoded frames, with all that their files say about them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import MediaError, PixloomError
from pixloom.runtime.execution.graph import Graph
from pixloom.runtime.execution.runner import Backend
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.library.native import LoadedLibraries
from pixloom.runtime.media.inlets import Frames
from pixloom.runtime.media.reader import Frame


class FrameRunner:
    """For one thread at a time."""

    def __init__(
        self,
        document: Document,
        workspace: Workspace,
        backend: Backend,
        threads: int,
        settings: Mapping[str, Any],
        libraries: LoadedLibraries,
    ) -> None:
        self.graph = Graph(
            document,
            workspace,
            backend=backend,
            threads=threads,
            settings=settings,
            file_types=dict.fromkeys(document.sources),
        )
        self.graph.libraries = libraries

    def run(self, frames: Mapping[str, Frame]) -> dict[str, NDArray]:
        arrays = {name: frame.array for name, frame in frames.items()}
        types = {name: frame.type for name, frame in frames.items() if frame.type}
        self.graph.set_file_types(types)
        self.graph.set_geometries({name: frame.geometry for name, frame in frames.items()})
        return self.graph.run(arrays)


def frame_count(sequences: Mapping[str, Frames], limit: int | None) -> int:
    """Of the inlets that have several frames. Raises MediaError if they differ."""
    counts = {name: min(len(source), limit or len(source)) for name, source in sequences.items()}
    finite = {name: count for name, count in counts.items() if not sequences[name].is_live}
    if len(set(finite.values())) > 1:
        listed = ", ".join(f"{name} has {count}" for name, count in finite.items())
        raise MediaError(f"the inlets differ in their number of frames: {listed}")
    return min(counts.values(), default=1)


def reason_of(error: Exception) -> str:
    """Why an item failed. An error that isn't Pixloom's own means little without its type."""
    return str(error) if isinstance(error, PixloomError) else repr(error)
