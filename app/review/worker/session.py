"""Answers the results view's requests, and keeps what it has decoded and compiled between them."""

from __future__ import annotations

import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pixloom.app.review import messages
from pixloom.app.review.messages import Finished, Listing, Request, Source
from pixloom.app.review.worker.batches import send_batch
from pixloom.app.review.worker.listing import check_count, check_paths, listing_of, own_paths
from pixloom.app.review.worker.marks import MarkHistory
from pixloom.app.review.worker.rows import RowMaker, RowSender
from pixloom.app.review.worker.sweeps import changes_of, send_sweep
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.storage import stamp
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import DocumentError, PixloomError
from pixloom.runtime.limits import MAX_REVIEWED_SAMPLES
from pixloom.runtime.review import expectations, renames, search, tunables
from pixloom.runtime.review.checking import Review
from pixloom.runtime.review.expectations import Expectations
from pixloom.runtime.review.results import SampleResult, sample_name

_PROGRESS_SECONDS = 0.05


class ReviewSession:
    _listing: Listing

    def __init__(self, send: Callable[[object], object]) -> None:
        self._send = send
        self._review: Review | None = None
        """The last one that had no fault, which may be of an earlier version."""
        self._version = self._run = -1
        self._done: set[str] = set()
        """The samples whose rows this version has sent."""
        self._unfinished: set[str] = set()
        """The items that it has yet to run to their end."""
        self._maker, self._marks = RowMaker({}), MarkHistory()
        self._read: tuple[object, Expectations] | None = None
        self._stamps: dict[Path, object] = {}

    def answer(self, request: Request, stop: threading.Event) -> Finished:
        refusal = ""
        try:
            self._perform(*request, stop)
        except ConnectionError:
            raise
        except OSError as error:
            refusal = f"{error.filename or 'A file'}: {error.strerror or error}"
        except PixloomError as error:
            refusal = str(error)
        except Exception as error:  # a bug of ours must not end the view
            traceback.print_exc()
            refusal = f"The samples couldn't be run: {error!r}"
        return Finished(not (refusal or stop.is_set()), refusal, bool(self._marks.steps))

    def _perform(self, source: Source, task: messages.Task, stop: threading.Event) -> None:
        if isinstance(task, messages.ReadBatch):
            self._version = -1  # the window no longer has this version's rows
            return send_batch(source, task, self._send, stop)
        review = self._current(source)
        match task:
            case messages.Refresh():
                self._refresh(review, task, stop)
            case messages.Sweep():
                send_sweep(review, task, self._send, stop)
            case messages.Tune():
                self._tune(review, task, stop)
            case _ if self._listing.unmarkable:
                raise PixloomError(self._listing.unmarkable)
            case messages.Mark():
                self._send_marked(review, self._marks.mark(review, task, stop))
            case messages.UndoMark():
                self._send_marked(review, self._marks.undo(review, stop))
        return None

    def _current(self, source: Source) -> Review:
        earlier = self._review
        if earlier and source.version == self._version:
            return earlier
        if source.run != self._run:
            self._run, self._read, earlier = source.run, None, None
        self._stamps = {}
        try:
            review, listing = self._open(source, earlier)
        finally:  # what has a fault now is watched too, so that mending it is noticed
            self._send(messages.Watched(self._stamps))
        if self._review:
            self._review.samples.close()
            if (self._review.document.path, self._listing.outlets, self._listing.paths) != (
                source.path, listing.outlets, listing.paths
            ):  # fmt: skip
                self._marks.steps.clear()
        self._review, self._listing, self._version = review, listing, source.version
        self._done, self._unfinished = set(), set(review.samples.items)
        self._maker = RowMaker(review.samples.items)
        self._send(listing)
        return review

    def _open(self, source: Source, earlier: Review | None) -> tuple[Review, Listing]:
        documents = {path: Document(path, tree) for path, tree in source.trees.items()}
        workspace = Workspace(source.root, documents, source.trusted)
        document, path = workspace.open(source.path), expectations.path_for(source.path)
        self._stamps[path], unmarkable = stamp(path), ""
        try:
            expected = renames.following(self._expectations(path), source.renames)
            expected = renames.following(expected, renames.of_blocks(expected, document))
        except DocumentError as error:
            expected, unmarkable = Expectations(path), str(error)
        usual = own_paths(document) | {n: document.locate(p) for n, p in expected.inlets.items()}
        known = {name: file for name, file in source.inlets.items() if name in document.sources}
        chosen = {name: file for name, file in known.items() if file != usual.get(name)}
        if chosen and any(expected.samples.values()):
            expected = Expectations(path, inlets=expected.inlets)
            unmarkable = "The marks are for other samples than these."
        self._stamps |= {file: stamp(file) for file in (usual | chosen).values()}
        check_paths(document, usual | chosen)
        review = Review(
            document, workspace, chosen, {}, expected=expected, keep=True, earlier=earlier
        )
        program = review.samples.program
        check_count(len(review.samples.items))
        self._stamps |= review.samples.folder_stamps | review.samples.file_stamps
        numbers = list(tunables.every(program.model))
        listing = listing_of(program)
        return review, replace(
            listing, is_chosen=bool(chosen), tunables=numbers, unmarkable=unmarkable
        )

    def _expectations(self, path: Path) -> Expectations:
        if self._read is None or self._read[0] != (path, self._stamps[path]):
            self._read = (path, self._stamps[path]), expectations.read(path)
        return self._read[1]

    def _send_marked(self, review: Review, rows: messages.Rows) -> None:
        path = review.expected.path
        if self._stamps[path] != (now := stamp(path)):
            self._stamps[path], self._read = now, ((path, now), review.expected)
            self._send(messages.Watched(self._stamps))
        self._send(rows)

    def _refresh(self, review: Review, task: messages.Refresh, stop: threading.Event) -> None:
        """It goes on where a mark or a sweep interrupted it."""
        samples, done = review.samples, self._done
        first = set(map(samples.item_name, task.first))
        names = sorted(
            filter(self._unfinished.__contains__, samples.items), key=lambda n: n not in first
        )

        def send(result: SampleResult) -> None:
            if len(done) > MAX_REVIEWED_SAMPLES:  # only now is a video's length known
                stop.set()
            elif result.name not in done:
                done.add(result.name)
                marks = review.expected.samples.get(result.name, {})
                sender.add(self._maker.row(result, marks, review.outcome(result).misses))

        with RowSender(self._send) as sender:
            try:
                for _ in samples.map(send, map(samples.items.__getitem__, names), stop):
                    pass
            finally:
                self._unfinished -= done
            check_count(len(done))
            if stop.is_set():
                return
            for file, reason in samples.program.pairing.failures:
                send(SampleResult(sample_name(file), failure=reason))
            for outcome in review.completed((), [n for n in review.marked if n not in done]):
                send(SampleResult(outcome.sample, failure=outcome.failure))

    def _tune(self, review: Review, task: messages.Tune, stop: threading.Event) -> None:
        if not review.marked:
            raise PixloomError(self._listing.unmarkable or "Mark some samples first.")
        chosen, due = tunables.choose(review.samples.program.model, task.numbers), 0.0

        def watch(progress: search.SearchProgress) -> None:
            nonlocal due
            if time.monotonic() > due:
                due = time.monotonic() + _PROGRESS_SECONDS
                self._send(progress)

        found = search.tune(review, chosen, task.hold_out, None, watch, stop)
        self._send(messages.Tuned(chosen, found, changes_of(review, found.values)))
