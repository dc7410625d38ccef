"""The example's programs as pictures. Each picture is computed once, and then kept."""

from __future__ import annotations

import contextlib
import hashlib
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QHideEvent,
    QKeyEvent,
    QPainter,
    QPainterPath,
    QPixmap,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from pixloom.app.help.figures import Illustration
from pixloom.app.help.illustrator import Illustrator
from pixloom.app.user_data.example import data_folder, original_example
from pixloom.app.widgets.controls import plain_tip
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.files import save_bytes

_LEAST_WIDTH, _GAP, _ASPECT, _MOST_ACROSS = 180, 6, 0.62, 6
PICTURE, _NOTE = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_PATIENCE_MS = 400
"""Someone who goes straight on to their own work starts no compile."""


def pictures_folder() -> Path:
    return data_folder() / "pictures"


def _note_of(program: Document, workspace: Workspace) -> str:
    """Its own note, or else its kernels."""
    names = []
    for node in program.diagram.nodes.values():
        graph = workspace.open(workspace.path(node.graph, "graph")) if node.graph else None
        names.append(
            _note_of(graph, workspace) if graph else (node.kernel or "").removeprefix(PREFIX)
        )
    return program.body.note or ", ".join(names)


class _Card(QStyledItemDelegate):
    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        card, line = QRectF(option.rect).adjusted(_GAP, _GAP, -_GAP, -_GAP), option.fontMetrics
        area, outline = QRectF(card.topLeft(), card.size()), QPainterPath()
        area.setHeight(card.width() * _ASPECT)
        outline.addRoundedRect(card, 7, 7)
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        painter.setClipPath(outline)
        painter.fillRect(card, theme.colour("node"))
        painter.fillRect(area, theme.colour("canvas"))
        if picture := index.data(PICTURE):
            whole = QRectF(picture.rect())
            part = QRectF(
                whole.topLeft(),
                area.size().scaled(whole.size(), Qt.AspectRatioMode.KeepAspectRatio),
            )
            part.translate((whole.width() - part.width()) / 2, (whole.height() - part.height()) / 4)
            painter.drawPixmap(area, picture, part)
        text, font = card.adjusted(8, area.height() + 5, -8, -3), painter.font()
        note = line.elidedText(
            index.data(_NOTE), Qt.TextElideMode.ElideRight, int(1.7 * text.width())
        )
        painter.setPen(theme.colour("muted"))
        below = QRectF(text.x(), text.y() + line.height() + 1, text.width(), 2 * line.lineSpacing())
        painter.drawText(below, Qt.TextFlag.TextWordWrap, note)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(theme.colour("text"))
        painter.drawText(text, Qt.TextFlag.TextSingleLine, index.data())
        painter.setClipping(False)
        lit = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)
        painter.setPen(theme.colour("accent" if lit else "border"))
        painter.drawPath(outline)
        painter.restore()


class Gallery(QListWidget):
    chosen = Signal(str)
    """The file name of one of the example's programs."""

    def __init__(self) -> None:
        super().__init__()
        self.cards: dict[str, QListWidgetItem] = {}
        self._kept: dict[str, Path] = {}
        """Where each program's picture is kept."""
        self._illustrator = Illustrator(self)
        self._due = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setItemDelegate(_Card(self))
        self.setMouseTracking(True)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.itemClicked.connect(self._choose)
        self._due.timeout.connect(self._compute)
        self._illustrator.illustrated.connect(self._take)

    def showEvent(self, event: QShowEvent) -> None:
        QTimer.singleShot(0, self, self._fill)  # at the start, a tab has covered it by then
        self._due.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._due.stop()
        self._illustrator.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (card := self.currentItem()):
            self._choose(card)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fill(self) -> None:
        if self.cards or not self.isVisible():
            return
        workspace = Workspace(original_example(), trusted=False)
        graphs = b"".join(path.read_bytes() for path in workspace.paths("graph"))
        for path in workspace.paths("program"):
            program, digest = workspace.open(path), hashlib.sha256(graphs + path.read_bytes())
            name, card = program.name, QListWidgetItem(self)
            kept = pictures_folder() / f"{name}-{digest.hexdigest()[:12]}.png"
            self.cards[name], self._kept[name] = card, kept
            card.setText(name.replace("_", " ").capitalize())
            card.setData(_NOTE, note := _note_of(program, workspace))
            card.setData(PICTURE, QPixmap(kept) if kept.exists() else None)
            card.setToolTip(plain_tip(note or name))
        self._fit()

    def _fit(self) -> None:
        room = self.viewport().width() - 2
        width = room // min(max(room // _LEAST_WIDTH, 1), _MOST_ACROSS)
        height = round((width - 2 * _GAP) * _ASPECT) + 3 * self.fontMetrics().height()
        size = QSize(width, height + 2 * _GAP + 12)
        for card in self.cards.values():
            card.setSizeHint(size)
        self.setGridSize(size)

    def _compute(self) -> None:
        if missing := [name for name, kept in self._kept.items() if not kept.exists()]:
            self._illustrator.start("examples", *missing)

    def _take(self, illustration: Illustration) -> None:
        for figure in illustration.before + illustration.after:
            picture = QPixmap()
            picture.loadFromData(figure.png)
            self.cards[illustration.subject].setData(PICTURE, picture)
        for figure in illustration.after:
            with contextlib.suppress(OSError):  # then it is computed again the next time
                self._kept[illustration.subject].parent.mkdir(parents=True, exist_ok=True)
                save_bytes(self._kept[illustration.subject], figure.png)

    def _choose(self, card: QListWidgetItem) -> None:
        name = next(name for name, each in self.cards.items() if each is card)
        self.chosen.emit(f"{name}.program.json")
