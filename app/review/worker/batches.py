"""Sends the rows of a finished batch, from its output folder. Nothing is run again."""

from __future__ import annotations

import threading
from collections.abc import Callable
from itertools import takewhile

from pixloom.app.review.messages import Listing, ReadBatch, Source
from pixloom.app.review.worker.listing import check_count, listing_of
from pixloom.app.review.worker.rows import RowMaker, RowSender
from pixloom.runtime.batch import application
from pixloom.runtime.batch.batch import Batch
from pixloom.runtime.batch.folder import OutputFolder
from pixloom.runtime.batch.program import BatchProgram
from pixloom.runtime.batch.report import Report
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import MediaError
from pixloom.runtime.media.listing import JOURNAL
from pixloom.runtime.review import finished
from pixloom.runtime.review.results import SampleResult, sample_name


def send_batch(
    source: Source, task: ReadBatch, send: Callable[[object], object], stop: threading.Event
) -> None:
    """The values come first, so that the folder is soon free for another run. Pictures follow."""
    program, out = _program(source, task), task.options.out
    reports = {each.file: each for each in task.items if each.program == program.document.name}
    check_count(sum(max(each.frames, 1) for each in reports.values()))
    if not (out / JOURNAL).exists():
        raise MediaError(f"the batch's results are no longer in {out}")
    listing: Listing = listing_of(program)
    send(listing)
    maker = RowMaker({sample_name(item): item for item in program.pairing.items})
    rows, items = {}, []
    with OutputFolder(out, (), False) as folder, RowSender(send) as sender:
        batch = Batch(program, folder, Report(), stop)
        batch.item_reports = [reports.get(each.file, each) for each in batch.item_reports]
        for number in takewhile(lambda _: not stop.is_set(), range(len(batch.item_reports))):
            results = finished.results_of(batch, number)
            items.append([SampleResult(result.name) for result in results])
            for result in results:
                rows[result.name] = maker.row(result, {})
                sender.add(rows[result.name])
        for file, reason in program.pairing.failures:
            sender.add(maker.row(SampleResult(sample_name(file), failure=reason), {}))
    with RowSender(send) as sender:
        waiting = takewhile(lambda _: not stop.is_set(), items)
        for name, thumbnail in finished.pictured(
            batch, folder, waiting, lambda result, _: (result.name, maker.thumbnail(result))
        ):
            sender.add(rows.pop(name)._replace(thumbnail=thumbnail))


def _program(source: Source, task: ReadBatch) -> BatchProgram:
    """As it is saved, since that is what the batch ran."""
    workspace = Workspace(source.root, trusted=source.trusted)
    document = workspace.open(task.file)
    if document.kind == "app":
        programs = application.programs(document, workspace, task.options)
        program = next(each for each in programs if each.document.path == source.path)
    else:
        program = BatchProgram(document, workspace, task.options)
    program.prepare()
    return program
