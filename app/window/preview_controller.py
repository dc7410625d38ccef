"""Sends the current tab to the preview workers, and their replies to the widgets."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QObject, QPointF, Qt, Signal
from PySide6.QtWidgets import QPushButton

from pixloom.app.chain.page import DiagramPage
from pixloom.app.chain.tabs import Tabs
from pixloom.app.previews.client import PreviewClient
from pixloom.app.previews.protocol.messages import PhaseProfile, PreviewOptions, Validated
from pixloom.app.previews.protocol.results import Results
from pixloom.app.previews.widgets.panes import Panes
from pixloom.app.previews.widgets.problems import Problems
from pixloom.app.previews.widgets.profile_view import ProfileView
from pixloom.app.widgets.controls import Caption, busy_bar, set_icon
from pixloom.app.window.picture_editing import PictureEditing
from pixloom.app.wording import counted
from pixloom.runtime.documents import edits
from pixloom.runtime.errors import DocumentError
from pixloom.runtime.ir.tensors import NDArray

_BUSY_SECONDS, _SLOW_SECONDS = 0.25, 1.0


def _count(faults: int) -> str:
    return counted(faults, "fault") if faults else "No faults"


class PreviewController(QObject):
    message = Signal(str)

    def __init__(self, tabs: Tabs) -> None:
        super().__init__(tabs)
        self.tabs, self.client = tabs, PreviewClient(tabs.project)
        self.panes, self.problems, self.profile = (
            Panes(tabs.project.root),
            Problems(),
            ProfileView(),
        )
        self.editing = PictureEditing(tabs, self.panes)
        self.status, self.stop_button = Caption(muted=True), QPushButton("Stop")
        self.busy_bar = busy_bar()
        self.status.setFixedWidth(110)
        self.status.setContentsMargins(0, 0, 8, 0)
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._shown: object = None
        self._running: Path | None = None
        """The document whose inlets feed the tab: its own, or the one above it."""
        self._frames: dict[Path | None, int] = {}
        """Where each such document's frame slider was left."""
        self._viewpoints: dict[Path | None, tuple[float, QPointF]] = {}
        """And its zoom and pan."""
        self._cameras: list[str] = []
        self._asked_for = ""
        set_icon(self.stop_button, "stop")
        self.stop_button.hide()
        client = self.client
        tabs.target_changed.connect(self._follow_tab)
        client.validated.connect(self._show_validated)
        client.results_changed.connect(self._show_results)
        client.pictures_changed.connect(self._show_pictures)
        client.profiled.connect(self.profile.display)
        client.caught_up.connect(self._caught_up)
        client.working.connect(self._show_work)
        self.stop_button.clicked.connect(self.stop)
        bar = self.panes.bar
        bar.frames.frame_chosen.connect(self._seek)
        bar.frames.play.toggled.connect(client.set_playing)
        bar.rows.row_chosen.connect(self._show_row)
        bar.live.button.toggled.connect(lambda on: client.set_camera("live" if on else "held"))
        bar.live.frame_wanted.connect(lambda: client.seek(client.frame + 1))
        bar.live.chosen.connect(self._set_cameras)
        tabs.project.edited.connect(self._show_camera)
        self.editing.message.connect(self.message)
        self.panes.unpinned.connect(self._toggle_pin)
        self.panes.message.connect(self.message)
        self.problems.chosen.connect(tabs.go_to)
        self.profile.phase_chosen.connect(self._select)
        client.refresh()

    def validate(self) -> None:
        self._asked_for = "Validated"
        self.client.run()

    def run(self) -> None:
        self._asked_for = "Ran"
        self.client.run()

    def stop(self) -> None:
        self.panes.frame_controls.pause()
        self.panes.bar.live.button.setChecked(False)
        self.client.stop()

    def pick_colour(self, source: str, take: Callable[[NDArray], object]) -> None:
        """Show a tensor in a pane until the user has picked pixels from it."""
        self.panes.tools.end_pick()
        page = self.tabs.page
        if not isinstance(page, DiagramPage):
            return
        is_temporary = source not in self.panes.panes

        def finish(pixels: NDArray | None) -> None:
            if is_temporary and source in page.pins:
                page.toggle_pin(source)
            if pixels is not None:
                take(pixels)

        if is_temporary and source not in page.pins:
            page.toggle_pin(source)
        self.panes.tools.pick(source, finish)

    def show_sample(self, files: Mapping[str, Path], frame: int) -> None:
        """Go to a frame of these files or folders, which are by the inlet or input that reads them.

        The document doesn't change. The others, and all after a change of program, read their own.
        """
        page, client = self.tabs.page, self.client
        if page is None or self._running is None:
            return
        self._frames[self._running] = frame
        if files == client.stand_ins.get(self._running, {}):
            self.panes.frame_controls.pause()
            self.panes.frame_controls.slider.setValue(frame)
        else:
            client.stand_ins = {self._running: dict(files)} if files else {}
            client.show(page.target, page.options, frame)
            self.panes.frame_controls.start_at(frame)

    def close(self) -> None:
        self.tabs.target_changed.disconnect(self._follow_tab)
        self.tabs.project.edited.disconnect(self._show_camera)
        self.panes.frame_controls.pause()
        self.panes.bar.live.display(None)
        self.client.close()

    def _follow_tab(self) -> None:
        page = self.tabs.page
        target, options = (page.target, page.options) if page else (None, PreviewOptions())
        if (page, target) == self._shown:
            self.client.set_options(options)
            return
        self._shown = (page, target)
        running = (target.above or target.path) if target else None
        if running == self._running:
            self.client.show(target, options)
        else:
            for path in self.client.stand_ins:  # its frame was one of other files
                self._frames.pop(path, None)
            self.client.stand_ins, viewpoint = {}, self.panes.viewpoint
            self._viewpoints[self._running] = viewpoint.zoom, viewpoint.centre
            viewpoint.move(*self._viewpoints.get(running, ()))
            self._running, self._cameras, frame = running, [], self._frames.get(running, 0)
            self._show_camera()
            self.client.show(target, options, frame)
            self.panes.frame_controls.start_at(frame)
        self.panes.bar.rows.display({}, {})
        self.panes.tools.end_pick()
        self.panes.await_pictures()
        self.problems.display(None)
        self.profile.display(None)
        self._show_work(0)

    def _show_work(self, seconds: float) -> None:
        """Quick work shows nothing, so that a slider doesn't make the status bar flicker."""
        results, is_busy = self.client.results, seconds > _BUSY_SECONDS
        self.busy_bar.setVisible(is_busy)
        self.stop_button.setVisible(seconds > _SLOW_SECONDS)
        self.status.setText(
            "Working…" if is_busy else _count(len(results.faults)) if results else ""
        )

    def _show_validated(self, validated: Validated) -> None:
        self.panes.frame_controls.set_frames(validated.frames, validated.rate)
        self._cameras, frame = validated.cameras, self.panes.frame_controls.slider.value()
        if not self._cameras and self.client.frame != frame:  # Live has counted on from there
            self.client.seek(frame)
        self._show_camera()
        if page := self.tabs.page:
            page.show_validated(validated)

    def _show_results(self, results: Results) -> None:
        self.problems.display(results.faults, results.path)
        self.status.setText(_count(len(results.faults)))
        if page := self.tabs.page:
            page.show_results(results)

    def _show_pictures(self) -> None:
        page, pictures, contents = self.tabs.page, self.client.pictures, self.client.contents
        self.panes.display(contents, pictures, page.pins if page else ())
        self.editing.follow()
        if any(fault.place.node in self._cameras for fault in contents.faults):
            self.panes.bar.live.button.setChecked(False)
        if page:
            self.panes.bar.rows.display(contents.rows, page.options.rows if contents.rows else {})
            page.show_pictures(pictures)

    def _seek(self, frame: int) -> None:
        self._frames[self._running] = frame
        self.client.seek(frame)

    def _show_row(self, node: str, row: int) -> None:
        if isinstance(page := self.tabs.page, DiagramPage):
            page.show_row(node, row)

    def _show_camera(self) -> None:
        documents = self.tabs.project.documents() if self._cameras else {}
        inlets = documents[self._running].section("inlets") if self._running in documents else {}
        self.panes.bar.live.display(next((inlets[n] for n in self._cameras if n in inlets), None))

    def _set_cameras(self, key: str, value: object) -> None:
        assert self._running is not None
        try:
            opened = self.tabs.project.open(self._running)
        except DocumentError as error:
            self.message.emit(str(error))
            return
        changes: dict[tuple[str, ...], object] = {("inlets", n, key): value for n in self._cameras}
        opened.edit(f"Set {key}", edits.put_all(opened.document, changes))

    def _caught_up(self) -> None:
        self.panes.frame_controls.frame_shown()
        self.panes.bar.live.frame_shown()
        if self._asked_for and (results := self.client.results):
            faults = _count(len(results.faults)).lower()
            self.message.emit(f"{self._asked_for} {results.path.name}: {faults}")
        self._asked_for = ""

    def _toggle_pin(self, source: str) -> None:
        if isinstance(page := self.tabs.page, DiagramPage):
            page.toggle_pin(source)

    def _select(self, phase: PhaseProfile) -> None:
        if isinstance(page := self.tabs.page, DiagramPage):
            prefix = "".join(f"{node}." for node in page.target.nodes)
            names = {
                n.removeprefix(prefix).partition(".")[0]
                for n in phase.nodes
                if n.startswith(prefix)
            }
            page.select(names)
