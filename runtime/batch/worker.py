"""Works on items: decodes each frame, runs the program on it, and has its results encoded."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from pixloom.runtime.batch.encoders import Encoders, rows_of, submit
from pixloom.runtime.batch.frames import FrameRunner, frame_count, reason_of
from pixloom.runtime.batch.items import Item
from pixloom.runtime.batch.journal import InputTypes
from pixloom.runtime.batch.messages import Assignment, Update, WorkerSetup, disk_is_full
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import MediaError
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.library.native import LoadedLibraries
from pixloom.runtime.media import outlets, tables
from pixloom.runtime.media.geometry import Geometry
from pixloom.runtime.media.inlets import Frames
from pixloom.runtime.media.reader import Frame, result_frame
from pixloom.runtime.model.placement import Placement, placement
from pixloom.runtime.model.typed import Model


def input_types(model: Model) -> InputTypes:
    return tuple((name, model.tensors[name].type) for name in model.flat.document.sources)


class BatchWorker:
    """For one thread. For an item with several frames, the codecs get `threads` more."""

    def __init__(
        self,
        document: Document,
        workspace: Workspace,
        setup: WorkerSetup,
        threads: int,
        libraries: LoadedLibraries,
    ) -> None:
        self._setup, self._threads = setup, threads
        self._runner = FrameRunner(
            document, workspace, setup.backend, threads, setup.settings, libraries
        )
        self._graph = self._runner.graph
        self._placements: dict[str, Placement | None] = {}
        self._placed_for: object = None
        """The types and shapes of the inputs that `_placements` hold for."""
        self._stills: dict[str, tuple[tuple[Path, ...], Frame]] = {}

    def run(self, assignment: Assignment, stop: threading.Event) -> Iterator[Update]:
        """A stopped item has no last update, except a camera's, which ends when it is stopped."""
        try:
            with ExitStack() as stack:
                yield from self._run_frames(assignment, stop, stack)
        except _StoppedError:
            return
        except Exception as error:  # whatever one file causes, the others are still done
            reason = reason_of(error)
            if assignment.item.source and str(assignment.item.source) not in reason:
                reason = f"{assignment.item.source}: {reason}"
            if is_full := disk_is_full(error):
                stop.set()
            yield Update(assignment.number, is_last=True, failure=reason, disk_is_full=is_full)

    def first_frame(self, item: Item) -> dict[str, tuple[NDArray, TensorType]]:
        """What the inlets and the outlets hold on an item's first frame."""
        frames = {}
        for name, files in item.files.items():
            with Frames(files, self._setup.inlets[name]) as source:
                frames[name] = source.frame(0)
        self._graph.reset()
        results, model = self._runner.run(frames), self._graph.model
        arrays = {name: frame.array for name, frame in frames.items()} | results
        return {
            name: (array, model.tensors[model.flat.outputs.get(name, name)].type)
            for name, array in arrays.items()
        }

    def _run_frames(
        self, assignment: Assignment, stop: threading.Event, stack: ExitStack
    ) -> Iterator[Update]:
        setup = self._setup
        sequences, stills = self._open(assignment.item, stack)
        lead = next(iter(sequences.values()), None)
        is_live = any(source.is_live for source in sequences.values())
        count = frame_count(sequences, setup.frames)
        is_whole = all(len(source) == count for source in sequences.values())
        encoders = Encoders(setup, assignment, lead, stack)
        page = next((inlet.page for inlet in setup.inlets.values() if inlet.page), 0)
        pool = stack.enter_context(ThreadPoolExecutor(self._threads + 1)) if lead else None
        seen_types: set[InputTypes] = set()

        def read(number: int) -> tuple[dict[str, Frame], bool]:
            """A frame of each inlet, and whether state carries over into it."""
            frames = {name: source.frame(number) for name, source in sequences.items()} | stills
            return frames, lead is not None and lead.follows(number)

        next_read = submit(pool, read, 0)
        for number in range(count):
            frames, follows = next_read.result()
            if stop.is_set() and not is_live:
                raise _StoppedError
            is_last = number + 1 == count or (is_live and stop.is_set())
            if not is_last:
                next_read = submit(pool, read, number + 1)
            if not follows:
                self._graph.reset()
            results = self._runner.run(frames)
            total = None if is_live else count
            update = Update(
                assignment.number, number + 1, total, is_last=is_last, is_whole=is_whole
            )
            if (types := input_types(self._graph.model)) not in seen_types:
                seen_types.add(types)
                update.new_types = types
            for outlet in assignment.outlets:
                for row, frame in self._results(outlet, results[outlet], frames):
                    if setup.file_types[outlet] in tables.TYPES:
                        update.rows.append((outlet, rows_of(frame, number if lead else page)))
                    else:
                        encoders.add(outlet, frame, number if lead else None, pool, row)
            update.files += encoders.finish() if is_last else encoders.wait(self._threads + 1)
            yield update
            if is_last:
                return

    def _open(self, item: Item, stack: ExitStack) -> tuple[dict[str, Frames], dict[str, Frame]]:
        """The inlets with several frames, and the one frame of each other inlet.

        A still that all items share is read once.
        """
        sequences, stills = {}, {}
        for name, files in item.files.items():
            if name not in self._stills or self._stills[name][0] != files:
                self._stills.pop(name, None)
                source = stack.enter_context(Frames(files, self._setup.inlets[name]))
                if len(source) > 1:
                    sequences[name] = source
                    continue
                self._stills[name] = files, source.frame(0)
            stills[name] = self._stills[name][1]
        return sequences, stills

    def _results(
        self, outlet: str, array: NDArray, inputs: Mapping[str, Frame]
    ) -> list[tuple[int | None, Frame]]:
        """The one result, or each array of a sequence with its number.

        Files may differ in type, so each result is checked against the outlet's file type.
        """
        model = self._graph.model
        kind = model.tensors[model.flat.outputs[outlet]].type
        if message := outlets.fault(self._setup.file_types[outlet], kind):
            raise MediaError(f"{outlet}: {message}")
        if item := kind.item:
            return [(i, result_frame(a, item, inputs.values(), None)) for i, a in enumerate(array)]
        return [(None, result_frame(array, kind, inputs.values(), self._geometry(outlet, inputs)))]

    def _geometry(self, outlet: str, inputs: Mapping[str, Frame]) -> Geometry | None:
        """A result's pixel size and place on the map, if they follow from an input's."""
        if all(frame.geometry == Geometry() for frame in inputs.values()):
            return None
        model, shapes = self._graph.model, {n: frame.array.shape for n, frame in inputs.items()}
        if self._placed_for != (key := (input_types(model), shapes)):
            scalars = model.scalars(shapes)
            self._placed_for = key
            self._placements = {
                name: placement(model, tensor, scalars)
                for name, tensor in model.flat.outputs.items()
            }
        found = self._placements[outlet]
        return inputs[found.input].geometry.mapped(found.to_source) if found else None


class _StoppedError(Exception):
    """Unwinds an item, so that its unfinished files are removed."""
