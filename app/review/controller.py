"""Joins the results view to the editor: the program in front, its edits, and the viewer."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from pixloom.app.chain.expected_names import ExpectedNames
from pixloom.app.chain.page import DiagramPage
from pixloom.app.chain.tabs import Tabs
from pixloom.app.project.levels import title_of
from pixloom.app.review import applying, messages
from pixloom.app.review.client import Command, Display, ReviewClient
from pixloom.app.review.messages import Finished, Listing, ReadBatch, Refresh, Request
from pixloom.app.review.sample_list import SampleList
from pixloom.app.review.sources import SourceWatcher
from pixloom.app.review.widgets.view import ResultsView
from pixloom.app.widgets import dialogs
from pixloom.app.widgets.controls import plain_label, popup_menu
from pixloom.app.wording import counted
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.limits import MAX_SWEPT_SAMPLES
from pixloom.runtime.review.search import SearchProgress
from pixloom.runtime.review.tunables import Changes

_SLOW_SECONDS = 0.6
"""Quicker work shows no progress and dims no row, so that a slider makes nothing flicker."""
_NO_LISTING = Listing(0, {}, {}, {})
_Answers = dict[str, Callable[[], object]]


class ResultsController(QObject):
    message = Signal(str)
    sample_opened = Signal(object, int)
    """The files or folders for the viewer to read in place of the inlets' own, and the frame."""

    def __init__(self, tabs: Tabs, names: ExpectedNames) -> None:
        super().__init__(tabs)
        self._tabs, self._project = tabs, tabs.project
        self.samples = SampleList()
        self.view = view = ResultsView(tabs.project.root, self.samples)
        self.client = ReviewClient(self, self._wanted)
        self._sources = SourceWatcher(self, tabs.project, names)
        self.path: Path | None = None
        """The program or graph whose samples are shown."""
        self._inlets: dict[Path, Mapping[str, Path]] = {}
        self._batches: dict[Path, ReadBatch] = {}
        """For each program, the finished batch that shows until the user goes on working."""
        self._is_shown = self._has_all = False
        self._refusal, self._fresh, self._since = "", 0, 0.0
        self._asked_for: tuple[object, str] | None = None
        """A page and the path of a number, from before the program's numbers were known."""
        self._said: object = None
        self._ticker = QTimer(self, interval=150)
        self._connect()
        view.samples.undo.setEnabled(False)

    @property
    def idle(self) -> bool:
        return self.client.task is None and not self._sources.is_due

    @property
    def _listing(self) -> Listing:
        return self.view.samples.listing

    def set_shown(self, is_shown: bool) -> None:
        """Nothing is run while the view is closed."""
        if is_shown != self._is_shown:
            self._is_shown = is_shown
            self._follow_tab()
            self.client.schedule()

    def run_again(self) -> None:
        self._renew(afresh=True)

    def show_batch(self, batch: ReadBatch) -> None:
        """Each of the programs shows its results from the batch, once its tab is in front."""
        self._batches |= dict.fromkeys(batch.programs, batch)
        self.path = None
        self._tabs.open(batch.programs[0], ())
        self._follow_tab()
        self.view.pages.setCurrentWidget(self.view.samples)

    def vary(self, path: str, is_tuned: bool) -> None:
        """Go to the sweep or the tuning of a parameter or a variable."""
        page = self.view.tune if is_tuned else self.view.sweep
        self._asked_for = page, path
        self.view.pages.setCurrentWidget(page)
        self._choose_asked()

    def follow_frame(self, frame: int) -> None:
        """Select the sample that the viewer's slider has gone to."""
        table = self.view.samples.table
        if (
            self._is_shown
            and (current := table.current)
            and self._place_of(current.row)[1] == frame
        ):
            return
        wanted = (self._listing.paths, frame)
        found = (
            s for s in table.rows.samples if frame in s.row[1:3] and self._place_of(s.row) == wanted
        )
        table.go_to(next(found, None) if self._is_shown else None, is_opened=False)

    def close(self) -> None:
        self._tabs.target_changed.disconnect(self._follow_tab)
        self._ticker.stop()
        self._sources.close()
        self.client.follow(None)
        self.client.process.close()

    def _connect(self) -> None:
        view, page, client = self.view, self.view.samples, self.client
        self._tabs.target_changed.connect(self._follow_tab)
        self._sources.changed.connect(self._follow_change)
        self._ticker.timeout.connect(self._show_state)
        client.replied.connect(self._receive)
        client.state_changed.connect(self._show_state)
        view.stop.clicked.connect(client.stop)
        view.folder.clicked.connect(self._choose_inlet)
        view.pages.currentChanged.connect(self._follow_page)
        page.marked.connect(self._command)
        page.message.connect(self.message)
        page.undo.clicked.connect(lambda: self._command(messages.UndoMark()))
        page.table.opened.connect(self._open_sample)
        page.table.selection_changed.connect(client.schedule)
        page.arranged.connect(self._follow_samples)
        view.sweep.changed.connect(client.schedule)
        view.sweep.back.clicked.connect(lambda: page.table.step(-1))
        view.sweep.forward.clicked.connect(lambda: page.table.step(1))
        view.sweep.taken.connect(lambda name, changes: self._apply(f"Set {name}", changes))
        view.tune.started.connect(self._command)
        view.tune.stopped.connect(self._stop_tuning)
        view.tune.accepted.connect(self._accept_tuning)
        view.tune.report.sample_chosen.connect(
            lambda name: page.table.go_to(self.samples.samples.get(name))
        )

    def _follow_tab(self) -> None:
        """A kernel's tab keeps the last program, so that its results follow the kernel's code."""
        page, path = self._tabs.page, self.path
        if isinstance(page, DiagramPage):
            path = page.target.above or page.target.path
        if not self._is_shown or (path == self.path and path in self._project.documents()):
            return
        self.path = path if path in self._project.documents() else None
        if isinstance(self.client.task, messages.Tune):
            self.client.stop()
        self.view.tune.display(None)
        self._show_listing(_NO_LISTING)
        self._start_over()

    def _start_over(self) -> None:
        self._has_all = False
        self.view.samples.clear()
        self._renew()

    def _follow_change(self, is_edit: bool, is_new_step: bool) -> None:
        if is_new_step:
            self.samples.start_edit()
        if self.path not in self._batches:
            self._renew()
        elif is_edit:
            self._leave_batch()

    def _follow_page(self) -> None:
        if self.view.pages.currentWidget() is not self.view.samples:
            self._leave_batch()
        self.client.schedule()

    def _leave_batch(self) -> None:
        """Go on with the batch's files, and the program as it is in the editor."""
        if self.path and self._batches.pop(self.path, None):
            self._inlets[self.path] = self._listing.paths
            self._renew()

    def _renew(self, afresh: bool = False) -> None:
        self._refusal, self._fresh, self._since = "", 0, time.monotonic()
        path, sources = self.path, self._sources
        self.client.follow(
            sources.source(path, self._inlets.get(path, {}), afresh) if path else None
        )

    def _wanted(self) -> list[Display]:
        if not self._is_shown or self.path is None or self._refusal:
            return []
        if batch := self._batches.get(self.path):
            return [batch]
        table, known = self.view.samples.table, self.samples.samples
        tasks: list[Display] = [Refresh([sample.row.name for sample in table.in_view])]
        has_enough = self._has_all or len(known) >= MAX_SWEPT_SAMPLES
        if self.view.pages.currentWidget() is self.view.sweep and known and has_enough:
            shown = (table.current or next(iter(known.values()))).row.name
            tasks[:0] = filter(None, [self.view.sweep.task(shown, [*known])])
        return tasks

    def _command(self, task: Command) -> None:
        self._leave_batch()
        self._sources.look()
        self.client.command(task)

    def _receive(self, request: Request, reply: object) -> None:
        source, task = request
        if isinstance(reply, Finished):
            self._finish(request, reply)
        elif source.path != self.path:
            return
        elif isinstance(reply, SearchProgress):
            self.view.tune.show_progress(reply)
        elif isinstance(reply, messages.Tuned):
            self.view.tune.display(reply)
        elif source is not self.client.source:
            return
        elif isinstance(reply, Listing):
            self._show_listing(reply)
        elif isinstance(reply, messages.Watched):
            self._sources.watch(reply.stamps)
        elif isinstance(reply, messages.SweepStep) and not self.client.process.is_interrupted:
            self.view.sweep.display(reply)
        elif isinstance(reply, messages.Rows):
            self._fresh += len(reply.rows) * isinstance(task, Display)
            self.samples.take(reply.rows, source.version)
            self.samples.remove(reply.gone)
            self.view.samples.arrange_soon()

    def _finish(self, request: Request, finished: Finished) -> None:
        (source, task), page = request, self.view.samples
        page.undo.setEnabled(finished.can_undo)
        if isinstance(task, messages.Tune) and not self.view.tune.found:
            self.view.tune.display(None)
        if not isinstance(task, Refresh | ReadBatch):
            page.expected.forget()
            if finished.refusal and isinstance(task, Command):
                dialogs.tell(self.view, "Results", finished.refusal)
            elif finished.refusal and source is self.client.source:
                self.view.sweep.refuse(finished.refusal)
        elif source is not self.client.source:
            return
        elif finished.is_complete:
            self._has_all = True
            self.samples.remove(self.samples.older_than(source.version))
        else:
            self._refusal = finished.refusal
        page.arrange()

    def _show_listing(self, listing: Listing) -> None:
        self.view.samples.listing = listing
        self.samples.set_outlets(listing.outlets)
        self.view.sweep.offer(listing.tunables)
        self.view.tune.offer(listing.tunables)
        self._choose_asked()

    def _choose_asked(self) -> None:
        if self._asked_for and self._listing.tunables:
            (page, path), self._asked_for = self._asked_for, None
            is_tuned = page is self.view.tune
            fit = [t for t in self._listing.tunables if not (is_tuned and t.is_compiled)]
            if name := next((each.name for each in fit if each.path == path), None):
                (self.view.tune if is_tuned else self.view.sweep).choose(name)
            else:
                self.message.emit(f"{path} can't be {'tuned' if is_tuned else 'swept'} from here")

    def _follow_samples(self) -> None:
        counts = self.view.samples.counts
        self.view.tune.set_marked(counts["met"] + counts["unexpected"])
        self.view.sweep.set_keys(self.samples.listed_keys)

    def _place_of(self, row: messages.SampleRow) -> tuple[Mapping[str, Path], int]:
        """Where the viewer finds a sample: in the folder if it can, so that its slider works."""
        listing = self._listing
        if listing.items == 1:
            return listing.paths, max(row.frame, 0)
        if listing.is_in_order and not self.samples.has_frames:
            return listing.paths, row.item
        return {**listing.paths, **{n: Path(file) for n, file in row.files.items()}}, max(
            row.frame, 0
        )

    def _open_sample(self) -> None:
        current = self.view.samples.table.current
        if current and self.path and current.row.item < self._listing.items:
            if not isinstance(self._tabs.page, DiagramPage):
                self._tabs.open(self.path)
                self.view.samples.table.setFocus()
            self.sample_opened.emit(*self._place_of(current.row))

    def _apply(self, label: str, changes: Changes | str) -> bool:
        """As a step of the tab in front, so that Undo takes it back at once."""
        page = self._tabs.page
        if not isinstance(page, DiagramPage) and self.path:
            page = self._tabs.open(self.path)
        try:
            if isinstance(changes, str):
                raise PixloomError(changes)
            assert isinstance(page, DiagramPage)
            applying.apply(self._project, page.opened, label, changes)
        except PixloomError as error:
            dialogs.tell(self.view, "Nothing was changed", str(error))
            return False
        return True

    def _stop_tuning(self) -> None:
        is_waiting = not isinstance(self.client.task, messages.Tune)
        self.client.stop()
        if is_waiting:
            self.view.tune.display(None)

    def _accept_tuning(self, found: messages.Tuned) -> None:
        if self._apply("Tune", found.changes):
            self.view.tune.display(None)
            self.view.pages.setCurrentWidget(self.view.samples)

    def _choose_inlet(self) -> None:
        document = self._project.documents().get(self.path or Path())
        if document is None:
            return
        menu = popup_menu(self.view)
        for name in document.sources:
            take = partial(self._take_folder, name)
            ask = partial(
                dialogs.choose_folder, self.view, f"Samples for {name}", self._project.root, take
            )
            menu.addAction(plain_label(f"A folder for {name}…"), ask)
        menu.popup(self.view.folder.mapToGlobal(self.view.folder.rect().bottomLeft()))

    def _take_folder(self, inlet: str | None, folder: Path = Path()) -> None:
        """With no inlet, go back to the program's own files."""
        if self.path:
            self._batches.pop(self.path, None)
            chosen = self._inlets.get(self.path, {})
            self._inlets[self.path] = {**chosen, inlet: folder} if inlet else {}
            self.sample_opened.emit(self._inlets[self.path], 0)
            self._start_over()

    def _show_state(self) -> None:
        view, client, total = self.view, self.client, len(self.samples.samples)
        self._sources.is_writing = isinstance(client.task, messages.Mark | messages.UndoMark)
        if client.task is None:
            self._ticker.stop()
        elif not self._ticker.isActive():
            self._since = time.monotonic()
            self._ticker.start()
        is_listing = isinstance(client.task, Refresh | ReadBatch)
        is_slow = time.monotonic() - self._since > _SLOW_SECONDS or not total
        is_busy = bool(client.task) and is_slow and not isinstance(client.task, messages.Tune)
        share = min(self._fresh / max(total, self._listing.items, 1), 1) * is_listing
        view.show_progress(share if is_busy else None)
        is_behind = self._refusal or client.is_stopped or (is_listing and is_slow)
        version = client.source.version if client.source and is_behind else None
        if version != view.samples.table.rows.current_version:
            view.samples.table.rows.current_version = version
            view.samples.table.viewport().update()
        text = f"{title_of(self.path)}: {counted(total, 'sample')}" if self.path else ""
        if is_busy and is_listing:
            text = (
                f"{self._fresh:,} of {max(total, self._listing.items):,} samples"
                if self._fresh
                else "Compiling…"
            )
        view.status.setText(text)
        text, answers = self._notice()
        if (text, [*answers]) != self._said:
            self._said = text, [*answers]
            view.notice.say(text, answers)
            view.notice.setVisible(bool(text))

    def _notice(self) -> tuple[str, _Answers]:
        listing = self._listing
        own: _Answers = {"Use the program's": partial(self._take_folder, None)}
        if self.path is None:
            return "Open a program to see what it gives for each of its samples.", {}
        if self._refusal:
            first, *others = self._refusal.splitlines()
            text = first[:400] + f" (and {len(others)} more)" * bool(others)
            return text, own if self._inlets.get(self.path) else {}
        if self.client.is_stopped:
            return "It was stopped. The dimmed rows are out of date.", {"Go on": self._renew}
        if batch := self._batches.get(self.path):
            text = f"These are the results of the batch in {batch.options.out}."
            return text, {"Follow my edits": self._leave_batch}
        if listing.is_chosen:
            folders = ", ".join(path.name for path in listing.paths.values())
            return f"The samples are from {folders}. {listing.unmarkable}", own
        if self._has_all and len(self.samples.samples) == 1 and not listing.unmarkable:
            return "This program reads one sample.", {"Choose a folder": self._choose_inlet}
        return listing.unmarkable, {}
