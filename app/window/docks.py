"""The docks around the tabs: where they start, and how they are shown, enlarged and remembered."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QDockWidget, QMainWindow, QWidget

from pixloom.app.user_data import preferences

LOG, RESULTS = "Emit and build", "Results"
_Area = Qt.DockWidgetArea
# title: (area, width, share of the window's height)
_PLACES = {
    "Workspace": (_Area.LeftDockWidgetArea, 210, 0.35),
    "Palettes": (_Area.LeftDockWidgetArea, 210, 0.6),
    "Properties": (_Area.RightDockWidgetArea, 290, 0.7),
    "Problems": (_Area.RightDockWidgetArea, 290, 0.25),
    "Previews": (_Area.BottomDockWidgetArea, 0, 0.5),
}
_BEHIND_PREVIEWS = ("Profile", LOG)
_RESULTS_SHARE = 0.36
"""Of the window's width. The results take the left side, beside the diagram and its viewer."""


class Docks(QObject):
    def __init__(
        self, window: QMainWindow, contents: Mapping[str, QWidget], enlarge: QAbstractButton
    ) -> None:
        """While `enlarge` is checked, the previews take the room of the central widget."""
        super().__init__(window)
        self._window, self._enlarge = window, enlarge
        self._docks = {title: QDockWidget(title, window, objectName=title) for title in contents}
        for title, dock in self._docks.items():
            dock.setWidget(contents[title])
        self._put_away: list[QDockWidget] = []
        self._displaced: dict[QDockWidget, int] = {}
        """The docks whose side the results have taken, with their widths."""
        self._results_width = 0
        self._arrange()
        self._usual = self._unenlarged = window.saveState()
        enlarge.toggled.connect(self._follow_enlarge)
        self["Previews"].visibilityChanged.connect(self._follow_enlarge)
        self[RESULTS].toggleViewAction().toggled.connect(self._follow_results)

    def __getitem__(self, title: str) -> QDockWidget:
        return self._docks[title]

    def toggles(self) -> list[QAction]:
        return [dock.toggleViewAction() for dock in self._docks.values()]

    def show(self, title: str) -> None:
        self[title].show()
        self[title].raise_()

    def reveal_tab(self) -> None:
        """After a change of tab, make sure that the tab and its previews are visible."""
        self._enlarge.setChecked(False)
        if not self[LOG].visibleRegion().isEmpty():
            self["Previews"].raise_()

    def clear_for_start_page(self, is_showing: bool) -> None:
        """The start page has no previews, and takes their room."""
        if is_showing:
            self._enlarge.setChecked(False)
            docks = (self[title] for title in ("Previews", "Profile", RESULTS))
            self._put_away += [d for d in docks if not d.isHidden() and not d.isFloating()]
        for dock in self._put_away:
            dock.setVisible(not is_showing)
        if self._put_away and not is_showing:
            self._put_away = []
            self["Previews"].raise_()

    def reset(self) -> None:
        self[RESULTS].hide()
        self._results_width = 0
        self._window.restoreState(self._usual)

    def recall(self) -> None:
        if isinstance(geometry := preferences.recall("geometry"), QByteArray):
            self._window.restoreGeometry(geometry)
        if isinstance(state := preferences.recall("docks"), QByteArray):
            self._window.restoreState(state)
        self[LOG].hide()
        self[RESULTS].hide()
        self["Previews"].raise_()  # the log and the profile have nothing to show yet

    def remember(self) -> None:
        self.clear_for_start_page(False)
        self._enlarge.setChecked(False)
        self[RESULTS].hide()
        self._window.layout().activate()  # type: ignore[union-attr]
        preferences.remember("geometry", self._window.saveGeometry())
        preferences.remember("docks", self._window.saveState())

    def _arrange(self) -> None:
        window = self._window
        room = window.screen().availableSize() * 0.92  # the rest is for the window's frame
        window.resize(min(1600, max(room.width(), 1000)), min(1000, max(room.height(), 640)))
        window.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        window.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        for title, (area, _, _) in _PLACES.items():
            window.addDockWidget(area, self[title])
        window.addDockWidget(_Area.LeftDockWidgetArea, self[RESULTS])
        self[RESULTS].hide()
        for title in _BEHIND_PREVIEWS:
            window.tabifyDockWidget(self["Previews"], self[title])
        self[LOG].hide()
        self["Previews"].raise_()
        widths = {self[title]: width for title, (_, width, _) in _PLACES.items() if width}
        heights = {self[t]: round(window.height() * share) for t, (*_, share) in _PLACES.items()}
        window.resizeDocks(list(widths), list(widths.values()), Qt.Orientation.Horizontal)
        window.resizeDocks(list(heights), list(heights.values()), Qt.Orientation.Vertical)

    def _follow_results(self, is_open: bool) -> None:
        window, results = self._window, self[RESULTS]
        area = window.dockWidgetArea(results)
        if is_open and not results.isFloating() and area == _Area.LeftDockWidgetArea:
            beside = (d for d in self._docks.values() if window.dockWidgetArea(d) == area)
            shown = (d for d in beside if not (d is results or d.isHidden() or d.isFloating()))
            self._displaced = {dock: dock.width() for dock in shown}
            widths = {results: self._results_width or round(window.width() * _RESULTS_SHARE)}
        elif not is_open and self._displaced:
            self._results_width, widths = results.width(), self._displaced
        else:
            return
        for dock in self._displaced:
            dock.setVisible(not is_open)
        self._displaced = self._displaced if is_open else {}
        window.resizeDocks(list(widths), list(widths.values()), Qt.Orientation.Horizontal)

    def _follow_enlarge(self) -> None:
        window, centre = self._window, self._window.centralWidget()
        if not self["Previews"].isVisible():
            self._enlarge.setChecked(False)
        if self._enlarge.isChecked() and not centre.isHidden():
            self._unenlarged = window.saveState()
            centre.hide()
        elif not self._enlarge.isChecked() and centre.isHidden():
            centre.show()
            if self["Previews"].isVisible():
                window.restoreState(self._unenlarged)
