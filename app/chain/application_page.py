"""An application's tab: its programs, its targets and its display."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

import msgspec
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSpinBox,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from pixloom.app.chain.display_layout import DisplayLayout
from pixloom.app.chain.page import Page
from pixloom.app.emit.choices import TARGETS
from pixloom.app.previews.protocol.messages import Picture
from pixloom.app.project.open_files import OpenDocument
from pixloom.app.project.project import Project
from pixloom.app.widgets.controls import Caption
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents import edits, schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.limits import MAX_SIDE

_GAP = 16
_State = Qt.CheckState


def _fill(view: QListWidget, offered: Collection[str], chosen: Collection[str]) -> None:
    """A row for each name. One that is chosen and not on offer shows in red."""
    names = list(dict.fromkeys([*offered, *chosen]))
    view.blockSignals(True)
    if names != [view.item(row).text() for row in range(view.count())]:
        view.clear()
        view.addItems(names)
    for row, name in enumerate(names):
        item = view.item(row)
        item.setCheckState(_State.Checked if name in chosen else _State.Unchecked)
        item.setData(
            Qt.ItemDataRole.ForegroundRole, None if name in offered else theme.colour("error")
        )
    view.blockSignals(False)


class ApplicationPage(Page):
    def __init__(self, project: Project, opened: OpenDocument) -> None:
        self.opened, self.screen_layout = opened, DisplayLayout()
        self.programs, self.panes = QListWidget(), QListWidget()
        self.targets = {name: QCheckBox(title) for name, title in TARGETS.items()}
        self.sides = (QSpinBox(), QSpinBox())
        self.arrange_button = QPushButton("Arrange")
        super().__init__(project, opened, self._lay_out())
        queued = Qt.ConnectionType.QueuedConnection  # an edit can refill the list that made it
        self.programs.itemChanged.connect(self._toggle_program)
        self.programs.itemDoubleClicked.connect(
            lambda item: self.descended.emit("", "program", item.text())
        )
        self.panes.itemChanged.connect(self._toggle_pane)
        for box in self.targets.values():
            box.clicked.connect(self._choose_targets)
        for side in self.sides:
            side.valueChanged.connect(self._resize)
        self.arrange_button.clicked.connect(self._arrange)
        self.screen_layout.moved.connect(self._move)
        opened.changed.connect(self._follow, queued)
        project.changed.connect(self._follow, queued)
        self._follow()

    @property
    def body(self) -> schema.Application:
        body = self.opened.document.body
        assert isinstance(body, schema.Application)
        return body

    @property
    def display(self) -> schema.Display:
        return self.body.display or schema.Display()

    def show_pictures(self, pictures: dict[str, Picture]) -> None:
        images = {name: each.pane for name, each in pictures.items() if each.pane is not None}
        self.screen_layout.take(self.display, images)
        self._follow()

    def _lay_out(self) -> QWidget:
        side, size = QWidget(), QHBoxLayout()
        column = QVBoxLayout(side)
        self.programs.setToolTip("Tick a program to include it, and double-click to open it")
        self.arrange_button.setToolTip("Put the panes in rows, and fit the display to them")
        for box, name in zip(self.sides, ("Width", "Height"), strict=True):
            box.setRange(1, MAX_SIDE)
            box.setKeyboardTracking(False)
            box.setToolTip(name)
            size.addWidget(box)
        size.addWidget(self.arrange_button)
        for part in (Caption("Programs", bold=True), self.programs, Caption("Targets", bold=True)):
            column.addWidget(part)
        targets = QGridLayout()
        for position, target in enumerate(self.targets.values()):
            targets.addWidget(target, *divmod(position, 2))
        column.addLayout(targets)
        column.addWidget(Caption("Display", bold=True))
        column.addLayout(size)
        column.addWidget(self.panes)
        body = QSplitter()
        body.addWidget(side)
        body.addWidget(self.screen_layout)
        body.setStretchFactor(1, 1)
        return body

    def _follow(self) -> None:
        body, display = self.body, self.display
        programs = {d.name: d for d in self.project.documents().values() if d.kind == "program"}
        used = [programs[name] for name in body.programs if name in programs]
        ports = [f"{p.name}.{port}" for p in used for port in (*p.sources, *p.sinks)]
        _fill(self.programs, sorted(programs), body.programs)
        _fill(self.panes, ports, [pane.show for pane in display.panes])
        for name, box in self.targets.items():
            box.setChecked(name in body.targets)
        for side, size in zip(self.sides, display.size, strict=True):
            side.blockSignals(True)
            side.setValue(size)
            side.blockSignals(False)
        self.screen_layout.take(display, self.screen_layout.images)

    def _with_panes(self, document: Document, panes: Iterable[schema.Pane]) -> Document:
        entries: Any = [{"show": pane.show, "at": list(pane.at)} for pane in panes]
        return edits.put(document, ("display", "panes"), entries or None)

    def _toggle_program(self, item: QListWidgetItem) -> None:
        name, added = item.text(), item.checkState() == _State.Checked
        programs = [other for other in self.body.programs if other != name] + [name] * added
        document = edits.put(self.opened.document, ("programs",), programs or None)
        kept = [pane for pane in self.display.panes if not pane.show.startswith(f"{name}.")]
        if not added and len(kept) < len(self.display.panes):
            document = self._with_panes(document, kept)
        self.opened.edit(f"{'Add' if added else 'Remove'} {name}", document)

    def _toggle_pane(self, item: QListWidgetItem) -> None:
        name, added = item.text(), item.checkState() == _State.Checked
        panes = [pane for pane in self.display.panes if pane.show != name]
        if added:
            panes.append(schema.Pane(name, self._free_corner(name, panes, self.display.size)))
        label = f"{'Show' if added else 'Hide'} {name}"
        self.opened.edit(label, self._with_panes(self.opened.document, panes))

    def _free_corner(
        self, name: str, panes: list[schema.Pane], room: tuple[int, int]
    ) -> tuple[int, int]:
        """Right of the last pane, or below them all, and always within the display."""
        if not panes:
            return 0, 0
        size_of = self.screen_layout.size_of
        x, y = panes[-1].at[0] + size_of(panes[-1].show).width() + _GAP, panes[-1].at[1]
        if x + size_of(name).width() > room[0]:
            x, y = 0, max(pane.at[1] + size_of(pane.show).height() for pane in panes) + _GAP
        return (x, y) if y < room[1] else (_GAP * len(panes),) * 2

    def _arrange(self) -> None:
        sizes = [self.screen_layout.size_of(pane.show) for pane in self.display.panes]
        if not sizes:
            return
        room = max(self.display.size[0], *(2 * size.width() + _GAP for size in sizes)), MAX_SIDE
        panes: list[schema.Pane] = []
        for pane in self.display.panes:
            panes.append(schema.Pane(pane.show, self._free_corner(pane.show, panes, room)))
        placed = list(zip(panes, sizes, strict=True))
        width = max(pane.at[0] + size.width() for pane, size in placed)
        height = max(pane.at[1] + size.height() for pane, size in placed)
        sides = [min(width, MAX_SIDE), min(height, MAX_SIDE)]
        document = edits.put(self.opened.document, ("display", "size"), sides)
        self.opened.edit("Arrange the panes", self._with_panes(document, panes))

    def _move(self, position: int, corner: QPoint, drag: object) -> None:
        panes = list(self.display.panes)
        panes[position] = msgspec.structs.replace(panes[position], at=(corner.x(), corner.y()))
        label = f"Move {panes[position].show}"
        self.opened.edit(label, self._with_panes(self.opened.document, panes), drag)

    def _choose_targets(self) -> None:
        targets = [name for name, box in self.targets.items() if box.isChecked()]
        self.opened.edit("Choose targets", edits.put(self.opened.document, ("targets",), targets))

    def _resize(self) -> None:
        size = [side.value() for side in self.sides]
        document = edits.put(self.opened.document, ("display", "size"), size)
        self.opened.edit("Resize the display", document, "size")
