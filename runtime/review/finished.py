"""The results of a finished batch, read from its output folder, and their report.

Nothing is run again, so results that an earlier run or a cluster made are there too.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from pixloom.runtime.batch.batch import Batch
from pixloom.runtime.batch.fingerprint import digest
from pixloom.runtime.batch.folder import OutputFolder, partial_in, staged
from pixloom.runtime.cores import available_cores
from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.errors import MediaError
from pixloom.runtime.media import outlets
from pixloom.runtime.media.inlets import Frames
from pixloom.runtime.review import page
from pixloom.runtime.review.results import (
    SampleResult,
    Table,
    Tensors,
    limits_of,
    sample_name,
)

T = TypeVar("T")

_ITEMS_AT_ONCE = 64


def write_report(title: str, batches: Sequence[Batch], folder: OutputFolder) -> str:
    """Returns the page's path below the folder. Raises MediaError."""
    folder.check(page.NAME)
    sections = (
        page.Section(each.program.document.name, limits_of(each.program.model), _rows(each, folder))
        for each in batches
    )
    partial = partial_in(folder.staging)
    with outlets.writing(folder.root / page.NAME):
        page.write(partial, title, sections)
        file = staged(partial, page.NAME)
    folder.place(file, digest(page.NAME), file.digest)
    return page.NAME


def _rows(batch: Batch, folder: OutputFolder) -> Iterator[page.Row]:
    items = (results_of(batch, number) for number in range(len(batch.item_reports)))
    yield from pictured(batch, folder, items, lambda result, link: page.row_of(result, link=link))
    for file, reason in batch.program.pairing.failures:
        yield page.row_of(SampleResult(sample_name(file), failure=reason))


def pictured(
    batch: Batch,
    folder: OutputFolder,
    items: Iterable[list[SampleResult]],
    summarise: Callable[[SampleResult, str | None], T],
) -> Iterator[T]:
    """Summarise each item's results with their pictures, and those pictures' paths in the folder.

    `items` is read on this thread, as the journal must be, and the pictures on all cores.
    """

    def work(numbered: tuple[int, list[SampleResult]]) -> list[T]:
        return _pictured(batch, folder, numbered[0], numbered[1], summarise)

    waiting = enumerate(items)
    with ThreadPoolExecutor(batch.program.options.jobs or available_cores()) as pool:
        while some := list(islice(waiting, _ITEMS_AT_ONCE)):
            for summaries in pool.map(work, some):
                yield from summaries


def results_of(batch: Batch, number: int) -> list[SampleResult]:
    """An item's samples, with their tables."""
    report = batch.item_reports[number]
    if not report.succeeded:
        return [SampleResult(sample_name(report.file), failure=report.reason or "it wasn't run")]
    tables = {
        name: [
            Table.of_rows(rows.columns, rows.cells)
            for rows in outlet.folder.journal.rows(outlet.slots[number])
        ]
        for name, outlet in batch.outlets.items()
        if outlet.is_table
    }
    return [
        SampleResult(
            sample_name(report.file, frame if report.frames > 1 else None),
            {name: frames[frame] for name, frames in tables.items() if frame < len(frames)},
        )
        for frame in range(report.frames)
    ]


def _pictured(
    batch: Batch,
    folder: OutputFolder,
    number: int,
    results: list[SampleResult],
    summarise: Callable[[SampleResult, str | None], T],
) -> list[T]:
    """The pictures are those of the first outlet that has any, or else of the first inlet."""
    program, report = batch.program, batch.item_reports[number]
    model, source, written, kind = program.model, None, [], None
    if not report.succeeded:
        return [summarise(result, None) for result in results]
    for name, outlet in batch.outlets.items():
        kind = model.tensors[model.flat.outputs[name]].type
        if kind.is_image and not kind.item and outlet.file_type != "raw":
            starts = f"{outlet.name}/", f"{outlet.name}."
            if written := sorted(path for path in report.outputs if path.startswith(starts)):
                source = Frames([folder.root / path for path in written], Inlet())
                break
    images = [name for name in program.inlets if model.tensors[name].type.is_image]
    if source is None and images and not program.is_live:
        name, kind = images[0], None
        source = Frames(program.pairing.items[number].files[name], program.inlets[name])
    rows = []
    with contextlib.nullcontext() if source is None else source:
        for place, result in enumerate(results):
            with contextlib.suppress(MediaError):  # the row is still of use with no picture
                if source is not None and (frame := source.frame(min(place, len(source) - 1))).type:
                    # Unlike the model, a PNG doesn't say that it holds labels.
                    is_labels = kind and kind.labels and kind.dtype is frame.type.dtype
                    result.inputs = [
                        Tensors([frame.array], kind if kind and is_labels else frame.type)
                    ]
            link = written[min(place, len(written) - 1)] if written else None
            rows.append(summarise(result, link))
            result.inputs = ()
    return rows
