"""Decodes a program's samples, and keeps them for the next run as far as a fixed budget goes."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pixloom.runtime.batch.frames import frame_count
from pixloom.runtime.batch.items import Item
from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.documents.storage import stamp
from pixloom.runtime.media.inlets import Frames
from pixloom.runtime.media.reader import Frame
from pixloom.runtime.review.results import sample_name


class DecodedSample(NamedTuple):
    name: str
    frames: dict[str, Frame]
    """One for each inlet."""
    follows: bool
    """Whether state carries over into it from the frame before."""


@dataclass
class _KeptItem:
    stamps: Mapping[str, object]
    """Of each inlet's files, from before they were read."""
    names: list[str] | None = None
    """Those of all its samples, once its files have been opened."""
    samples: dict[str, DecodedSample] = field(default_factory=dict)
    size: int = 0


class DecodedSamples:
    """Any thread may use it, each with an item of its own.

    Nothing is evicted to make room: runs go through the samples in order, so the oldest is the one
    that is needed next. A file that has changed is read again.
    """

    def __init__(self, inlets: Mapping[str, Inlet], varying: Container[str], room: int) -> None:
        """The `varying` inlets give each item another file. `room` is in bytes."""
        self._inlets, self._varying, self._room = inlets, varying, room
        self._kept: dict[str, _KeptItem] = {}
        self._shared: dict[str, tuple[object, Frame]] = {}
        """The stills that every item has, with their stamps."""
        self._lock = threading.Lock()

    def keep_only(self, items: Container[str]) -> None:
        """Free the room of the items that are gone."""
        with self._lock:
            for name in [name for name in self._kept if name not in items]:
                self._room += self._kept.pop(name).size

    def of(self, item: Item, only: Container[str] | None = None) -> Iterator[DecodedSample]:
        """An item's samples, or those of them that are named. Raises MediaError."""
        kept = self._current(item)
        names = [name for name in kept.names or () if only is None or name in only]
        if kept.names is not None and all(name in kept.samples for name in names):
            yield from map(kept.samples.__getitem__, names)
            return
        with contextlib.ExitStack() as stack:
            stills, sequences = self._opened(item, kept.stamps, stack)
            lead, count = next(iter(sequences.values()), None), frame_count(sequences, None)
            kept.names = [sample_name(item, None if lead is None else n) for n in range(count)]
            for number, name in enumerate(kept.names):
                if only is not None and name not in only:
                    continue
                if (sample := kept.samples.get(name)) is None:
                    frames = {
                        inlet: stills[inlet] if inlet in stills else sequences[inlet].frame(number)
                        for inlet in self._inlets
                    }
                    sample = DecodedSample(name, frames, lead is not None and lead.follows(number))
                    self._keep(kept, sample)
                yield sample

    def _current(self, item: Item) -> _KeptItem:
        stamps = {inlet: list(map(stamp, files)) for inlet, files in item.files.items()}
        name = sample_name(item)
        with self._lock:
            kept = self._kept.get(name)
            if kept is None or kept.stamps != stamps:
                self._room += kept.size if kept else 0
                kept = self._kept[name] = _KeptItem(stamps)
            return kept

    def _keep(self, kept: _KeptItem, sample: DecodedSample) -> None:
        size = sum(f.array.nbytes for name, f in sample.frames.items() if name not in self._shared)
        with self._lock:
            if size < self._room:
                kept.samples[sample.name] = sample
                kept.size, self._room = kept.size + size, self._room - size

    def _opened(
        self, item: Item, stamps: Mapping[str, object], stack: contextlib.ExitStack
    ) -> tuple[dict[str, Frame], dict[str, Frames]]:
        """The inlets that have one frame, and those that have several."""
        stills, sequences = {}, {}
        for name, files in item.files.items():
            if (shared := self._shared.get(name)) and shared[0] == stamps[name]:
                stills[name] = shared[1]
                continue
            source = stack.enter_context(Frames(files, self._inlets[name]))
            if len(source) > 1:
                sequences[name] = source
            elif name in self._varying:
                stills[name] = source.frame(0)
            else:
                with self._lock:  # the threads that wait here then find it decoded
                    if name not in self._shared or self._shared[name][0] != stamps[name]:
                        self._shared[name] = stamps[name], source.frame(0)
                    stills[name] = self._shared[name][1]
        return stills, sequences
