"""Joins the current tab to the workers, and their answers to the panes, problems and profile."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QPushButton

from pixloom.app.chain.page import DiagramPage
from pixloom.app.chain.tabs import Tabs
from pixloom.app.previews.client import Previews
from pixloom.app.previews.messages import Checked, PhaseFacts, Wishes
from pixloom.app.previews.panes import Panes
from pixloom.app.previews.problems import Problems
from pixloom.app.previews.profile_view import ProfileView
from pixloom.app.previews.results import Results
from pixloom.app.widgets import Caption, busy_bar, set_icon
from pixloom.runtime.ir.tensors import NDArray

_BUSY_SECONDS, _SLOW_SECONDS = 0.25, 1.0


def _count(faults: int) -> str:
    return f"{faults or 'No'} fault{'' if faults == 1 else 's'}"


class LiveViews(QObject):
    message = Signal(str)

    def __init__(self, tabs: Tabs) -> None:
        super().__init__(tabs)
        self.tabs, self.previews = tabs, Previews(tabs.project)
        self.panes, self.problems, self.profile = (
            Panes(tabs.project.root),
            Problems(),
            ProfileView(),
        )
        self.status, self.stop_button = Caption(muted=True), QPushButton("Stop")
        self.busy_bar = busy_bar()
        self.status.setFixedWidth(110)
        self.status.setContentsMargins(0, 0, 8, 0)
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._shown: object = None
        self._asked_for = ""
        set_icon(self.stop_button, "stop")
        self.stop_button.hide()
        previews = self.previews
        tabs.subject_changed.connect(self._follow_tab)
        previews.checked.connect(self._show_checked)
        previews.results_changed.connect(self._show_results)
        previews.pictures_changed.connect(self._show_pictures)
        previews.profiled.connect(self.profile.display)
        previews.settled.connect(self._settle)
        previews.working.connect(self._show_work)
        self.stop_button.clicked.connect(self.stop)
        self.panes.transport.sought.connect(previews.seek)
        self.panes.unpinned.connect(self._toggle_pin)
        self.panes.message.connect(self.message)
        self.problems.chosen.connect(tabs.go_to)
        self.profile.phase_chosen.connect(self._select)
        previews.refresh()

    def validate(self) -> None:
        self._asked_for = "Validated"
        self.previews.run()

    def run(self) -> None:
        self._asked_for = "Ran"
        self.previews.run()

    def stop(self) -> None:
        self.panes.transport.pause()
        self.previews.stop()

    def pick_colour(self, source: str, take: Callable[[NDArray], object]) -> None:
        """Show a tensor in a pane until the user has picked pixels from it."""
        self.panes.end_pick()
        page = self.tabs.page
        if not isinstance(page, DiagramPage):
            return
        is_borrowed = source not in self.panes.panes

        def finish(pixels: NDArray | None) -> None:
            if is_borrowed and source in page.pins:
                page.toggle_pin(source)
            if pixels is not None:
                take(pixels)

        if is_borrowed and source not in page.pins:
            page.toggle_pin(source)
        self.panes.pick(source, finish)

    def close(self) -> None:
        self.tabs.subject_changed.disconnect(self._follow_tab)
        self.panes.transport.pause()
        self.previews.close()

    def _follow_tab(self) -> None:
        page = self.tabs.page
        subject, wishes = (page.subject, page.wishes) if page else (None, Wishes())
        if (page, subject) == self._shown:
            self.previews.wish(wishes)
            return
        self._shown = (page, subject)
        self.previews.show(subject, wishes)
        self.panes.end_pick()
        self.panes.await_pictures()
        self.problems.display(None)
        self.profile.display(None)
        self._show_work(0)

    def _show_work(self, seconds: float) -> None:
        """Quick work shows nothing, so that a slider doesn't make the status bar flicker."""
        results, is_busy = self.previews.results, seconds > _BUSY_SECONDS
        self.busy_bar.setVisible(is_busy)
        self.stop_button.setVisible(seconds > _SLOW_SECONDS)
        self.status.setText(
            "Working…" if is_busy else _count(len(results.faults)) if results else ""
        )

    def _show_checked(self, checked: Checked) -> None:
        self.panes.transport.offer(checked.frames, checked.rate)
        if page := self.tabs.page:
            page.show_checked(checked)

    def _show_results(self, results: Results) -> None:
        self.problems.display(results.faults)
        self.status.setText(_count(len(results.faults)))
        if page := self.tabs.page:
            page.show_results(results)

    def _show_pictures(self) -> None:
        pictures = self.previews.pictures
        page, shown = self.tabs.page, {name: pictures.get(name) for name in self.previews.names}
        self.panes.display(shown, page.pins if page else ())
        if page:
            page.show_pictures(pictures)

    def _settle(self) -> None:
        self.panes.transport.frame_shown()
        if self._asked_for and (results := self.previews.results):
            faults = _count(len(results.faults)).lower()
            self.message.emit(f"{self._asked_for} {results.path.name}: {faults}")
        self._asked_for = ""

    def _toggle_pin(self, source: str) -> None:
        if isinstance(page := self.tabs.page, DiagramPage):
            page.toggle_pin(source)

    def _select(self, phase: PhaseFacts) -> None:
        if isinstance(page := self.tabs.page, DiagramPage):
            prefix = "".join(f"{node}." for node in page.subject.nodes)
            names = {
                n.removeprefix(prefix).partition(".")[0]
                for n in phase.nodes
                if n.startswith(prefix)
            }
            page.select(names)
