"""A pane's layers: a legend that hides each, and a menu for their opacity, colours and text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QGridLayout,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
    QWidgetAction,
)

from pixloom.app.previews.models.colouring import (
    FAIL,
    PALETTE,
    PASS,
    Colour,
    caption_columns,
    colouring_columns,
)
from pixloom.app.previews.widgets.overlays import ImageOverlay, Overlay, ShapeOverlay
from pixloom.app.widgets.controls import plain_label, plain_tip, popup_menu, tool_button
from pixloom.runtime.language.shapes import shape_name


def _colours_of(overlay: Overlay) -> tuple[Colour, ...]:
    if isinstance(overlay, ImageOverlay):
        return (70, 70, 70), (200, 200, 200)
    if isinstance(overlay, ShapeOverlay) and overlay.column:
        is_verdict = overlay.picture.array.dtype[overlay.column].kind == "b"
        return (PASS, FAIL) if is_verdict else tuple(PALETTE[1:4])
    return tuple(PALETTE[1:4]) if overlay.picture.type.labels else (overlay.style.colour,)


def _swatch(colours: Sequence[Colour]) -> QIcon:
    pixmap = QPixmap(24, 24)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        share = 16 * 360 // len(colours)
        for number, colour in enumerate(colours):
            painter.setBrush(QColor(*colour))
            painter.drawPie(2, 2, 20, 20, 16 * 90 + number * share, share)
    return QIcon(pixmap)


def _short_name(name: str, block: str) -> str:
    """The legend covers the picture. Another node's `dst` says less than that node's name."""
    node, _, port = name.rpartition(".")
    return node if port == "dst" and node != block else port


class LayerControls(QObject):
    restyled = Signal()

    def __init__(self, view: QWidget, has_legend: bool) -> None:
        """The legend lies in a corner of the view."""
        super().__init__(view)
        self.button = tool_button("layers-outline", "Layers", self._open_menu)
        self.chips: dict[str, QToolButton] = {}
        self._overlays: Sequence[Overlay] = ()
        self._has_legend, self._shown = has_legend, list[object]()
        self._legend = QWidget(view, objectName="legend")
        self._column = QVBoxLayout(self._legend)
        self._column.setContentsMargins(2, 2, 2, 2)
        self._column.setSpacing(0)
        self._column.setSizeConstraint(QVBoxLayout.SizeConstraint.SetFixedSize)
        self._legend.move(4, 4)
        self._legend.hide()

    def display(self, overlays: Sequence[Overlay], block: str = "") -> None:
        """`block` is the selected one."""
        self._overlays = overlays
        self.button.setVisible(bool(overlays))
        if not self._has_legend:
            return
        shown: list[object] = [(o.name, id(o.style), _colours_of(o), block) for o in overlays]
        if shown != self._shown:
            for chip in self.chips.values():
                chip.hide()
                chip.deleteLater()
            self._shown, self.chips = shown, {}
            labels = [_short_name(overlay.name, block) for overlay in overlays]
            for overlay, label in reversed(list(zip(overlays, labels, strict=True))):
                self._add_chip(overlay, label if labels.count(label) == 1 else overlay.name)
        for overlay in overlays:
            self.chips[overlay.name].setChecked(overlay.style.is_visible)
        self._legend.setVisible(bool(overlays))

    def _add_chip(self, overlay: Overlay, label: str) -> None:
        chip = self.chips[overlay.name] = QToolButton()
        chip.setText(plain_label(label))
        chip.setToolTip(plain_tip(f"Show or hide {overlay.name}"))
        chip.setIcon(_swatch(_colours_of(overlay)))
        chip.setIconSize(QSize(11, 11))
        chip.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        chip.setCursor(Qt.CursorShape.PointingHandCursor)
        chip.setCheckable(True)
        chip.clicked.connect(lambda: self._set(overlay, "is_visible", chip.isChecked()))
        self._column.addWidget(chip)

    def _set(self, overlay: Overlay, field: str, value: object) -> None:
        setattr(overlay.style, field, value)
        self.restyled.emit()

    def _open_menu(self) -> None:
        menu, panel = popup_menu(self.button), QWidget()
        grid = QGridLayout(panel)
        for row, overlay in enumerate(reversed(self._overlays)):
            shown, opacity = (
                QCheckBox(plain_label(overlay.name)),
                QSlider(Qt.Orientation.Horizontal),
            )
            shown.setIcon(_swatch(_colours_of(overlay)))
            shown.setChecked(overlay.style.is_visible)
            shown.toggled.connect(partial(self._set, overlay, "is_visible"))
            opacity.setRange(0, 100)
            opacity.setValue(round(100 * overlay.style.opacity))
            opacity.setMinimumWidth(110)
            opacity.setToolTip("Opacity")
            opacity.valueChanged.connect(lambda n, o=overlay: self._set(o, "opacity", n / 100))
            opacity.valueChanged.connect(lambda _, box=shown: box.setChecked(True))
            parts: list[QWidget] = [shown, opacity]
            if isinstance(overlay, ShapeOverlay):
                columns = {f"Colour by {n}": n for n in colouring_columns(overlay.picture.array)}
                shapes = {shape_name(s).capitalize(): shape_name(s) for s in overlay.held}
                captions = {f"Write {n}": n for n in caption_columns(overlay.picture.array)}
                change = partial(self._set, overlay)
                parts += [
                    _choice(
                        {"One colour": ""} | columns, overlay.column, partial(change, "colour_by")
                    ),
                    _choice(shapes, shape_name(overlay.outlines.shape), partial(change, "shape")),
                    _choice(
                        {"No text": ""} | captions, overlay.caption, partial(change, "caption_by")
                    ),
                ]
            for column, part in enumerate(parts):
                grid.addWidget(part, row, column)
        action = QWidgetAction(menu)
        action.setDefaultWidget(panel)
        menu.addAction(action)
        menu.popup(self.button.mapToGlobal(self.button.rect().bottomLeft()))


def _choice(values: dict[str, str], current: str, take: Callable[[str], None]) -> QComboBox:
    box = QComboBox()
    box.addItems(list(values))
    box.setCurrentIndex(list(values.values()).index(current))
    box.setEnabled(len(values) > 1)
    box.textActivated.connect(lambda text: take(values[text]))
    return box
