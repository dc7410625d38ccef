"""One pane: a tensor's image, rows or plot, with its layers, its display range and its values."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from pixloom.app.previews import shading
from pixloom.app.previews.models import grid, values
from pixloom.app.previews.models.colouring import COLOUR_MAPS, colour_map
from pixloom.app.previews.protocol.messages import Picture
from pixloom.app.previews.widgets.area_overlay import AreaOverlay
from pixloom.app.previews.widgets.histogram import HistogramView
from pixloom.app.previews.widgets.image_view import ImageView, Layer, Viewpoint, to_qimage
from pixloom.app.previews.widgets.layer_controls import LayerControls
from pixloom.app.previews.widgets.overlays import Overlay
from pixloom.app.previews.widgets.plot import PlotView
from pixloom.app.previews.widgets.ruler import Ruler
from pixloom.app.previews.widgets.table_view import TableView
from pixloom.app.previews.widgets.tools import REGION, HandleTool, SketchTool
from pixloom.app.widgets import dialogs
from pixloom.app.widgets.controls import Caption, popup_menu, tool_button
from pixloom.runtime.errors import MediaError
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media import outlets
from pixloom.runtime.media.reader import Frame

_FILE_TYPES = ("png", "tif", "jpg", "pgm", "ppm", "csv", "json", "npy")
_NARROW = 270
"""A narrower pane leaves its title the room, and has its rarer buttons only in its menu."""


def ask_to_save(
    parent: QWidget, stem: Path, picture: Picture, told: Callable[[str], object]
) -> None:
    """Write the tensor's exact values, whatever the channel and the range on show."""

    def save(path: Path) -> None:
        try:
            outlets.write(path, Frame(picture.array, type=picture.type))
            told(f"Saved {path}")
        except MediaError as error:
            dialogs.tell(parent, "Not saved", str(error))

    types = [name for name in _FILE_TYPES if not outlets.fault(name, picture.type)]
    dialogs.choose_new_file(parent, stem, types, save)


class PreviewPane(QWidget):
    unpinned = Signal(str)
    save_wanted = Signal(str)
    restyled = Signal()

    def __init__(self, name: str, viewpoint: Viewpoint, is_stage: bool = False) -> None:
        super().__init__()
        self.name, self.hint = name, ""
        """`hint` takes the place of the type and the size under the pane."""
        self.picture: Picture | None = None
        self.overlays: Sequence[Overlay] = ()
        self.compared: Layer | None = None
        """The image whose histogram shows in place of the pane's own."""
        self._title, self._wants_histogram = name, False
        self._image: NDArray | None = None
        self._cursor: QPointF | None = None
        self.view, self.table, self.plot = ImageView(viewpoint), TableView(), PlotView()
        self.histogram, self.layers = HistogramView(), LayerControls(self.view, is_stage)
        self.sketch, self.handles = SketchTool(self.view), HandleTool(self.view, REGION)
        self.ruler = Ruler(self.view)
        self.view.tools = [self.sketch, self.ruler, self.handles]
        self.title, self.readout = Caption(name, bold=True), Caption(muted=True)
        self.channel, self.colours = QComboBox(), QComboBox()
        self.black, self.white = QLineEdit(), QLineEdit()
        self.range_button = tool_button("contrast-box", "Display range and colours", checkable=True)
        self.plot_button = tool_button("chart-line", "Plot", self._show_rows, checkable=True)
        self.save_button = tool_button(
            "download", "Save image…", lambda: self.save_wanted.emit(self.name)
        )
        self.close_button = tool_button("close", "Unpin", lambda: self.unpinned.emit(self.name))
        self._range_row = QWidget()
        self._lay_out()
        self.range_button.toggled.connect(self._range_row.setVisible)
        for choice in (self.channel, self.colours):
            choice.activated.connect(self._restyle)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._open_menu)
        self.display(None)

    def display(self, picture: Picture | None) -> None:
        image = shading.as_image(picture.array, picture.type) if picture else None
        is_new_kind = picture is None or self.picture is None or picture.type != self.picture.type
        self.picture, self._image = picture, image
        if is_new_kind:
            count = 0 if image is None else np.atleast_3d(image).shape[2]
            names = (
                ["All", *shading.channel_names(count, picture.type)] if picture and count else []
            )
            if names and names != list(map(self.channel.itemText, range(self.channel.count()))):
                self.channel.clear()
                self.channel.addItems(names)
            self.plot_button.setChecked(picture is not None and values.is_curve(picture))
            self._show_buttons()
        self.view.setVisible(image is not None or picture is None)
        self._show_rows()
        self._restyle()

    def rename(self, name: str, title: str) -> None:
        """Show another tensor from now on, in its own range and colours."""
        self._title = title
        self.title.setText(title)
        if name != self.name:
            self.name = name
            self.channel.setCurrentIndex(0)
            self.colours.setCurrentIndex(0)
            self._set_range("", "")

    def lies_under(self, other: Picture | None) -> bool:
        """Whether it shows an image in whose coordinates another picture is."""
        own = self.picture
        return bool(
            own and other and own.type.is_image and own.origin and own.origin == other.origin
        )

    def show_overlays(self, overlays: Sequence[Overlay], block: str = "") -> None:
        self.overlays = overlays
        self.view.overlays = [overlay.paint for overlay in overlays if overlay.style.is_visible]
        self.layers.display(overlays, block)
        self.point_at(self._cursor)
        self.view.update()

    def show_histogram(self, shown: bool) -> None:
        """A short pane has room for only the one that has markers."""
        self._wants_histogram = shown
        is_shown = (shown and self.height() >= grid.SHORT) or self.compared is not None
        self.histogram.describe(self.compared or self.view.layer)
        self.histogram.setVisible(is_shown and self._image is not None)

    def point_at(self, cursor: QPointF | None) -> None:
        """Show the values at a place, given in fractions of the image."""
        self._cursor, picture = cursor, self.picture
        self.title.setText(self._title)
        if picture is None:
            self.readout.setText("No result")
            return
        if cursor is None or self._image is None:
            shape = picture.array.shape
            size = "×".join(map(str, shape[1::-1] if picture.type.is_image else shape))
            kind = str(picture.type).removesuffix(" image")
            if picture.type.columns is not None:
                kind, size = "table", shading.summary(picture.array, picture.type)
            self.readout.setText(
                self.hint or "  ·  ".join(filter(None, (kind, size, picture.note)))
            )
            return
        shown = self.view.layer.image if self.view.layer else self._image
        height, width = shown.shape[:2]
        x, y = min(int(cursor.x() * width), width - 1), min(int(cursor.y() * height), height - 1)
        if (height, width) != self._image.shape[:2]:
            channel, across, down = shading.place_in_channels(self._image, shown, x, y)
            place = f"channel {channel}  x {across}  y {down}"
            self.readout.setText(f"{place}  =  {_pixel_text(shown, x, y)}")
            return
        parts = [f"x {x}  y {y}  =  {_pixel_text(self._image, x, y)}"]
        images = {o.name: o.picture.array for o in self.overlays if isinstance(o, AreaOverlay)}
        if (compared := self.compared) and compared.name != self.name:
            images = {compared.name: compared.image} | images
        for name, image in images.items():
            if image.shape[:2] == (height, width):
                parts.append(f"{name} = {_pixel_text(image, x, y)}")
        self.readout.setText("  ·  ".join(parts))
        if self.readout.isHidden():
            self.title.setText(f"{self.name} = {_pixel_text(self._image, x, y)}")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_buttons()
        self.readout.setVisible(self.height() >= grid.SHORT)
        self.show_histogram(self._wants_histogram)

    def _lay_out(self) -> None:
        head, levels, column = QHBoxLayout(), QHBoxLayout(self._range_row), QVBoxLayout(self)
        head.setContentsMargins(6, 0, 0, 0)
        head.setSpacing(2)
        self.title.setMinimumWidth(40)
        head.addWidget(self.title, 1)
        head.addStrut(self.save_button.sizeHint().height())  # the same height with no buttons
        buttons = self.range_button, self.plot_button, self.save_button, self.close_button
        for control in (self.layers.button, self.channel, *buttons):
            head.addWidget(control)
        levels.setContentsMargins(4, 0, 0, 2)
        levels.setSpacing(2)
        for field, tip in ((self.black, "The value shown as black"), (self.white, "…and as white")):
            field.setToolTip(tip)
            field.setMinimumWidth(30)
            field.textChanged.connect(self._restyle)
            levels.addWidget(field)
        self.channel.setToolTip("Channel")
        self.colours.setToolTip("Colour map")
        self.colours.setMinimumWidth(40)
        self.colours.addItems(COLOUR_MAPS)
        levels.addWidget(
            tool_button("arrow-expand-horizontal", "Stretch to the data", self._stretch)
        )
        levels.addWidget(tool_button("restore", "Automatic range", lambda: self._set_range("", "")))
        levels.addWidget(self.colours)
        self.readout.setContentsMargins(6, 2, 0, 2)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.setSizeConstraint(QVBoxLayout.SizeConstraint.SetNoConstraint)
        column.addLayout(head)
        bodies = self.view, self.table, self.plot
        for part in (self._range_row, *bodies, self.ruler.plot, self.histogram, self.readout):
            column.addWidget(part, part in bodies)
        for part in (self._range_row, self.histogram, self.layers.button, self.close_button):
            part.hide()

    def _show_buttons(self) -> None:
        image, is_wide = self._image, self.width() >= _NARROW
        self.channel.setVisible(image is not None and image.ndim > 2 and is_wide)
        self.range_button.setVisible(image is not None and is_wide)
        self.save_button.setVisible(self.picture is not None and is_wide)
        self.plot_button.setVisible(self.picture is not None and image is None)

    def _show_rows(self) -> None:
        picture = self.picture if self._image is None else None
        is_plotted = self.plot_button.isChecked()
        if picture and is_plotted:
            self.plot.display(*values.curve_of(picture.array, self.table.current_column))
        elif picture:
            self.table.display(picture.array, picture.added)
        self.plot.setVisible(picture is not None and is_plotted)
        self.table.setVisible(picture is not None and not is_plotted)

    def _restyle(self) -> None:
        layer, image = None, self._image
        if self.picture and image is not None:
            kind, (low, high) = self.picture.type, self.picture.range
            if (channel := self.channel.currentIndex() - 1) >= 0:
                low, high = (0, kind.peak) if channel == kind.alpha else (low, high)
                image, kind = shading.one_channel(image, kind, channel)
            else:
                image, kind = shading.all_channels(image, kind)
            levels = _level(self.black, low), _level(self.white, high)
            layer = Layer(self.name, image, levels, kind, colour_map(self.colours.currentText()))
            self.colours.setEnabled(image.ndim == 2 and not kind.labels)
        self.view.layer = layer
        self.view.update()
        self.histogram.describe(self.compared or layer)
        self.ruler.measure_in(self.picture.pixel_size if self.picture else None)
        self.point_at(self._cursor)
        self.restyled.emit()

    def _stretch(self) -> None:
        if layer := self.view.layer:
            colours = shading.without_alpha(layer.image, layer.type)
            self._set_range(*(f"{n:.7g}" for n in shading.finite_range(colours)))

    def _set_range(self, black: str, white: str) -> None:
        self.black.setText(black)
        self.white.setText(white)

    def _choose(self, choice: QComboBox, index: int) -> None:
        choice.setCurrentIndex(index)
        self._restyle()

    def _copy(self) -> None:
        if layer := self.view.layer:
            pixels = layer.shaded(layer.image)
            QGuiApplication.clipboard().setImage(to_qimage(pixels).copy())

    def _open_menu(self) -> None:
        if self.picture is None:
            return
        menu = popup_menu(self)
        if self._image is not None:
            menu.addAction("Fit", self.view.viewpoint.move)
            menu.addAction("Actual size", lambda: self.view.zoom_to(1 / self.devicePixelRatioF()))
            menu.addSeparator()
            menu.addAction("Display range", self.range_button.toggle)
            for choice in (self.channel, self.colours):
                entries = menu.addMenu(choice.toolTip())
                entries.setEnabled(choice.isEnabled() and choice.count() > 2)
                for index in range(choice.count()):
                    entry = entries.addAction(choice.itemText(index))
                    entry.triggered.connect(lambda _=False, c=choice, n=index: self._choose(c, n))
                    entry.setCheckable(True)
                    entry.setChecked(index == choice.currentIndex())
            menu.addSeparator()
            menu.addAction("Copy the image", self._copy)
        menu.addAction("Save image…", self.save_button.click)
        menu.popup(self.cursor().pos())


def _pixel_text(image: NDArray, x: int, y: int) -> str:
    return ", ".join(map(shading.number, np.atleast_1d(image[y, x])))


def _level(field: QLineEdit, automatic: float) -> float:
    """The number in the field, or else the automatic level, which is also its placeholder."""
    field.setPlaceholderText(f"{automatic:.6g}")
    try:
        level = float(field.text())
    except ValueError:
        return automatic
    return level if math.isfinite(level) else automatic
