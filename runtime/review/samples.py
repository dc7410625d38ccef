"""A program with its samples, which can be run again and again with other values."""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, Self, TypeVar

from pixloom.runtime.batch.fingerprint import digest, file_digest
from pixloom.runtime.batch.frames import frame_count, reason_of
from pixloom.runtime.batch.items import Item
from pixloom.runtime.batch.options import RunOptions
from pixloom.runtime.batch.program import BatchProgram
from pixloom.runtime.cores import available_cores
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import CompileError
from pixloom.runtime.limits import MAX_KEPT_SAMPLE_BYTES
from pixloom.runtime.media.inlets import Frames
from pixloom.runtime.media.reader import Frame
from pixloom.runtime.model.settings import SettingError
from pixloom.runtime.review.results import (
    DIGEST_LENGTH,
    SampleResult,
    Tensors,
    output_of,
    sample_name,
)
from pixloom.runtime.review.runners import RunnerPool

T = TypeVar("T")

_ITEMS_AT_ONCE = 256
"""How many items' summaries may wait to be taken."""


class Samples:
    """The items of a batch, run in memory. Nothing is written.

    With `keep`, decoded frames stay for the next run, as far as a fixed budget goes. None is
    evicted: runs go through the samples in order, so the oldest is the one that is needed next.
    """

    def __init__(
        self, document: Document, workspace: Workspace, options: RunOptions, keep: bool = False
    ) -> None:
        """Raises SettingError, DocumentError or MediaError."""
        self.program = program = BatchProgram(document, workspace, options)
        if program.is_live:
            raise SettingError("a camera gives no samples to run again; name files with --in")
        program.prepare()
        self.items = {sample_name(item): item for item in program.pairing.items}
        self._room = MAX_KEPT_SAMPLE_BYTES if keep else 0
        self._kept: dict[str, list[tuple[str, dict[str, Frame], bool]]] = {}
        self._shared: dict[str, Frame] = {}
        """The stills that every item has."""
        self._lock, self._runners = threading.Lock(), RunnerPool(program)
        self._pool = ThreadPoolExecutor(options.jobs or available_cores())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def item_name(self, sample: str) -> str:
        """The name of the item that a sample is, or is a frame of."""
        return sample if sample in self.items else re.sub(r" \[\d+\]$", "", sample)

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
    ) -> Iterator[T]:
        """Run the items on all cores, and yield each sample's summary in order, until `stop`.

        `summarise` is called on the thread that ran the sample, so that images needn't be kept.
        `values` change tunables. Once a call has named one, every later call must.
        """

        def work(item: Item) -> list[T]:
            with contextlib.closing(self._results(item, values or {}, stop)) as results:
                return list(map(summarise, results))

        waiting = iter(items)
        while not stop.is_set() and (some := list(islice(waiting, _ITEMS_AT_ONCE))):
            for summaries in self._pool.map(work, some):
                yield from summaries

    def frames(self, item: Item) -> Iterator[tuple[str, dict[str, Frame], bool]]:
        """Each sample's name, its frame of each inlet, and whether state carries over into it."""
        if item.name in self._kept:
            yield from self._kept[item.name]
            return
        kept, size = [], 0
        for sample in self._decoded(item):
            size += sum(f.array.nbytes for n, f in sample[1].items() if n not in self._shared)
            if size < self._room:
                kept.append(sample)
            yield sample
        with self._lock:
            if size < self._room:
                self._kept[item.name], self._room = kept, self._room - size

    def _decoded(self, item: Item) -> Iterator[tuple[str, dict[str, Frame], bool]]:
        with contextlib.ExitStack() as stack:
            stills, sequences = dict(self._shared), {}
            for name in [name for name in item.files if name not in stills]:
                source = stack.enter_context(Frames(item.files[name], self.program.inlets[name]))
                if len(source) > 1:
                    sequences[name] = source
                elif name in self.program.pairing.folders:
                    stills[name] = source.frame(0)
                else:
                    with self._lock:
                        stills[name] = self._shared.get(name) or source.frame(0)
                        self._shared = self._shared | {name: stills[name]}
            lead = next(iter(sequences.values()), None)
            for number in range(frame_count(sequences, None)):
                frames = {
                    name: sequences[name].frame(number) if name in sequences else stills[name]
                    for name in self.program.inlets
                }
                follows = lead is not None and lead.follows(number)
                yield sample_name(item, None if lead is None else number), frames, follows

    def _results(
        self, item: Item, values: Mapping[str, Any], stop: threading.Event
    ) -> Generator[SampleResult, None, None]:
        if stop.is_set():
            return
        try:
            samples = self.frames(item)
            first = next(samples)  # it is decoded while another thread has the runner
            with self._runners.borrowed() as runner:
                runner.set(values)
                for name, frames, follows in chain([first], samples):
                    if stop.is_set():
                        return
                    if not follows:
                        runner.graph.reset()
                    results, model = runner.run(frames), runner.graph.model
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
