"""The frames that a build is checked on: the first ones, and those in which results appear."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from pixloom.runtime.emit.emittable import Emittable
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.errors import MediaError, RunError
from pixloom.runtime.execution.graph import Graph
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.library.library import TensorEntry
from pixloom.runtime.media import inlets
from pixloom.runtime.media.geometry import Geometry
from pixloom.runtime.model.inputs import inlet_of

RUN_OF_FRAMES = 16
"""Of a sequence. The reference is slow, and state shows its faults within a few frames."""

_SEARCHED_FRAMES = 1000
_NOISE_FRAMES = 3
"""For a graph with state, which a first frame leaves unused."""
_NOISE_SHAPES = ((), (132,), (72, 132), (3, 12, 132), (1, 3, 12, 132))


def sample_file(library: DocumentLibrary, entry: TensorEntry) -> Path | None:
    path = inlet_of(library.document.sources[entry.name]).path
    return library.document.locate(path) if path and not inlets.is_camera(Path(path)) else None


def noise_dims(entry: TensorEntry) -> tuple[int, ...]:
    usual = _NOISE_SHAPES[entry.tensor.type.rank]
    return tuple(fixed or size for fixed, size in zip(entry.fixed, usual, strict=True))


def geometries(library: DocumentLibrary) -> dict[str, Geometry]:
    """Those of the first frames of the inlets whose pixel size matters."""
    return {
        entry.name: inlets.first_frame(
            path, inlet_of(library.document.sources[entry.name])
        ).geometry
        for entry in library.inputs
        if entry.name in library.measured and (path := sample_file(library, entry))
    }


def read_frames(
    library: DocumentLibrary, entry: TensorEntry, numbers: Sequence[int], converted: bool = True
) -> Iterator[NDArray]:
    """These frames of an inlet, or its only one. A camera, or no sample, gives seeded noise."""
    if not (path := sample_file(library, entry)):
        for number in numbers if library.states else [0]:
            yield _noise(entry, seed=library.inputs.index(entry) + number * len(library.inputs))
        return
    inlet = inlet_of(library.document.sources[entry.name])
    inlet = inlet if converted else msgspec.structs.replace(inlet, read_as=None)
    with inlets.Frames(path, inlet) as frames:
        yield from map(frames.read, numbers if len(frames) > 1 else [0])


def _noise(entry: TensorEntry, seed: int) -> NDArray:
    kind, random = entry.tensor.type, np.random.default_rng(seed)
    shape = kind.shape(noise_dims(entry))
    if kind.dtype.is_float:
        return np.asarray(random.random(shape), kind.dtype.numpy)
    return random.integers(kind.dtype.lo, kind.peak, shape, kind.dtype.numpy, endpoint=True)


def is_empty(result: NDArray | Sequence[NDArray]) -> bool:
    """Whether code that finds nothing would give it too: no rows, zeros, or a flat image."""
    if not isinstance(result, np.ndarray):
        return not len(result)
    if names := result.dtype.names:
        columns = [result[name] for name in names]
        return not len(result) or all(c.dtype.kind in "biuf" and _is_zero(c) for c in columns)
    return _is_zero(result) or (result.size > 1 and bool(result.min() == result.max()))


def _is_zero(values: NDArray) -> bool:
    return not np.nan_to_num(values).any()


def frame_numbers(emittable: Emittable, libraries: Sequence[DocumentLibrary]) -> list[int]:
    """The first run of frames, and the run that leads up to each outlet's first result."""
    lengths = [_length(library, entry) for library in libraries for entry in library.inputs]
    made_up = (each.states and not sample_file(each, e) for each in libraries for e in each.inputs)
    length = min((n for n in lengths if n > 1), default=_NOISE_FRAMES if any(made_up) else 1)
    ends = {RUN_OF_FRAMES}
    for library in libraries if length > RUN_OF_FRAMES else ():
        found = _first_results(emittable, library, range(min(length, _SEARCHED_FRAMES)))
        ends |= {number + 1 for number in found if number >= RUN_OF_FRAMES}
    return sorted({n for end in ends for n in range(end - RUN_OF_FRAMES, min(end, length))})


def _length(library: DocumentLibrary, entry: TensorEntry) -> int:
    if not (path := sample_file(library, entry)):
        return 1
    with inlets.Frames(path, inlet_of(library.document.sources[entry.name])) as frames:
        return len(frames)


def _first_results(emittable: Emittable, library: DocumentLibrary, numbers: range) -> Iterator[int]:
    """The frames in which an outlet is first not empty. Compiled code finds them quickly."""
    part, waiting = library.document, {entry.name for entry in library.outputs}
    sources = {entry.name: read_frames(library, entry, numbers) for entry in library.inputs}
    given: dict[str, NDArray] = {}
    graph = Graph(part, emittable.workspace, settings=emittable.settings_for(part))
    # A frame that fails ends the search. If it is among the first, the reference reports it.
    with graph, contextlib.suppress(MediaError, RunError):
        graph.set_geometries(geometries(library))
        for number in numbers:
            for name, frames in sources.items():
                if (frame := next(frames, None)) is not None:  # a still is given once
                    given[name] = frame
            results = graph.run(given)
            if found := {name for name in waiting if not is_empty(results[name])}:
                yield number
            if not (waiting := waiting - found):
                return
