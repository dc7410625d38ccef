"""A program with its samples, which can be run again and again with other values."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from pixloom.runtime.batch.fingerprint import digest, file_digest
from pixloom.runtime.batch.frames import reason_of
from pixloom.runtime.batch.items import Item
from pixloom.runtime.batch.options import RunOptions
from pixloom.runtime.batch.program import BatchProgram
from pixloom.runtime.cores import available_cores
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.storage import stamp
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import CompileError, RunError
from pixloom.runtime.limits import MAX_KEPT_SAMPLE_BYTES
from pixloom.runtime.model.settings import SettingError, flatten_with, present_value, retune
from pixloom.runtime.model.typed import Model
from pixloom.runtime.review.decoded import DecodedSample, DecodedSamples
from pixloom.runtime.review.results import (
    DIGEST_LENGTH,
    SampleResult,
    Tensors,
    frame_of,
    output_of,
    sample_name,
)
from pixloom.runtime.review.runners import RunnerPool

T = TypeVar("T")

_ITEMS_AT_ONCE = 256
"""How many items' summaries may wait to be taken."""


class Samples:
    """The items of a batch, run in memory. Nothing is written.

    With `keep`, decoded frames stay for the next run. `earlier` is the same program before an
    edit: what it has listed, decoded and compiled is taken over, as far as that still holds.
    """

    items: dict[str, Item]
    decoded: DecodedSamples
    folder_stamps: dict[Path, object]
    """Of the folders that the items were found in. One changes when a file comes or goes."""
    file_stamps: dict[Path, object]
    """Of the networks and other files that parameters name."""

    def __init__(
        self,
        document: Document,
        workspace: Workspace,
        options: RunOptions,
        keep: bool = False,
        earlier: Samples | None = None,
    ) -> None:
        """Raises SettingError, DocumentError or MediaError."""
        self.program = program = BatchProgram(document, workspace, options)
        if program.is_live:
            raise SettingError("a camera gives no samples to run again; name files with --in")
        if earlier:
            program.libraries = earlier.program.libraries
            if (earlier.program.paths, earlier.program.inlets) != (program.paths, program.inlets):
                earlier = None
        self._runners = RunnerPool(program)
        if earlier and _are_current(earlier.folder_stamps):
            self.items, self.folder_stamps = earlier.items, earlier.folder_stamps
            if model := earlier._retuned(program):
                program.pairing, program.model = earlier.program.pairing, model
                self._runners, earlier._runners.program = earlier._runners, program
            else:
                program.validate(earlier.program.pairing)
        else:
            program.validate()
            self._take_listing()
        room = MAX_KEPT_SAMPLE_BYTES if keep else 0
        self.decoded = (
            earlier.decoded
            if earlier
            else DecodedSamples(program.inlets, program.pairing.folders, room)
        )
        self.decoded.keep_only(self.items)
        self._has_state = any(record.states for record in program.model.traces.values())
        self.file_stamps = {file: stamp(file) for file in program.model.flat.written.values()}
        self._pool = ThreadPoolExecutor(options.jobs or available_cores())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def item_name(self, sample: str) -> str:
        """The name of the item that a sample is, or is a frame of."""
        return sample if sample in self.items else frame_of(sample)[0]

    def items_of(self, samples: Iterable[str]) -> list[Item]:
        wanted = set(map(self.item_name, samples))
        return [item for name, item in self.items.items() if name in wanted]

    def content(self, item: Item) -> str | None:
        """What tells an item's files under another name, or None if they can't be read."""
        own = self.program.pairing.folders or item.files
        with contextlib.suppress(OSError):
            files = sorted(file_digest(file) for inlet in own for file in item.files[inlet])
            return digest(files)[:DIGEST_LENGTH]
        return None

    def map(
        self,
        summarise: Callable[[SampleResult], T],
        items: Iterable[Item],
        stop: threading.Event,
        values: Mapping[str, Any] | None = None,
        only: Collection[str] | None = None,
    ) -> Iterator[T]:
        """Run the items on all cores, and yield each sample's summary in order, until `stop`.

        `summarise` is called on the thread that ran the sample, so that images needn't be kept.
        `values` change variables and parameters, for this call. `only` names the samples to
        summarise; other frames are run only if state goes through them.
        """
        given = dict(values or {})

        def work(item: Item) -> list[T]:
            with contextlib.closing(self._results(item, given, stop, only)) as results:
                return list(map(summarise, results))

        waiting = iter(items)
        while not stop.is_set() and (some := list(islice(waiting, _ITEMS_AT_ONCE))):
            for summaries in self._pool.map(work, some):
                yield from summaries

    def map_named(
        self,
        summarise: Callable[[SampleResult], T],
        names: Collection[str],
        stop: threading.Event,
        values: Mapping[str, Any] | None = None,
    ) -> Iterator[T]:
        """As `map`, for these samples."""
        return self.map(summarise, self.items_of(names), stop, values, set(names))

    def _retuned(self, edited: BatchProgram) -> Model | None:
        """The edited program's model, if only tunables have changed, which needs no trace."""
        model = self.program.model
        flat = flatten_with(edited.document, edited.workspace, edited.options.settings)
        if flat.structure() != model.flat.structure() or not _are_current(self.file_stamps):
            return None
        for path in model.tunables:
            value = present_value(flat, path)
            if isinstance(value, np.ndarray) or value == present_value(model.flat, path):
                continue
            try:
                if not retune(model, path, value):
                    return None
            except RunError:  # validation says where the fault is
                return None
        return replace(model, flat=flat)

    def _take_listing(self) -> None:
        pairing = self.program.pairing
        self.items = {sample_name(item): item for item in pairing.items}
        parents = {file.parent for file in pairing.inputs}
        inside = (f for f in parents if any(f.is_relative_to(root) for root in pairing.roots))
        self.folder_stamps = {folder: stamp(folder) for folder in (*pairing.roots, *inside)}

    def _results(
        self,
        item: Item,
        values: Mapping[str, Any],
        stop: threading.Event,
        only: Collection[str] | None,
    ) -> Generator[SampleResult, None, None]:
        if stop.is_set():
            return
        try:
            samples: Iterator[DecodedSample] = self.decoded.of(
                item, None if self._has_state else only
            )
            # The first is decoded while another thread has the runner.
            if (first := next(samples, None)) is None:
                return
            if self._has_state and only is not None and first.name != sample_name(item):
                own = (frame_of(name) for name in only)  # state needs no frame after the last
                last = max((at or 0 for n, at in own if n == sample_name(item)), default=0)
                samples = islice(samples, last)
            with self._runners.borrowed() as runner:
                runner.set(self.program.model, values)
                for name, frames, follows in chain([first], samples):
                    if stop.is_set():
                        return
                    if not follows:
                        runner.graph.reset()
                    results, model = runner.run(frames), runner.graph.model
                    if only is not None and name not in only:
                        continue
                    outputs = {
                        outlet: output_of(results[outlet], model.tensors[tensor].type)
                        for outlet, tensor in model.flat.outputs.items()
                    }
                    inputs = [Tensors([f.array], model.tensors[n].type) for n, f in frames.items()]
                    yield SampleResult(name, outputs, None, inputs)
        except CompileError:
            raise
        except Exception as error:  # whatever one file causes, the others are still done
            yield SampleResult(sample_name(item), failure=reason_of(error))


def _are_current(stamps: Mapping[Path, object]) -> bool:
    return all(stamp(path) == old for path, old in stamps.items())
