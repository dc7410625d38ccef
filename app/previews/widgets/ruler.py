"""The ruler on a pane, and the plot of the values along it."""

from __future__ import annotations

from PySide6.QtGui import QPainter

from pixloom.app.previews.models.measuring import line_profile, ruler_text
from pixloom.app.previews.widgets.image_view import ImageView
from pixloom.app.previews.widgets.marks import pens
from pixloom.app.previews.widgets.plot import PlotView
from pixloom.app.previews.widgets.tools import RULER, HandleTool, PosedShape
from pixloom.runtime.language.shapes import Segment


class Ruler(HandleTool):
    def __init__(self, view: ImageView) -> None:
        super().__init__(view, RULER)
        self.line: Segment | None = None
        self.plot = PlotView()
        self._pixel_size: tuple[float, float] | None = None
        self._distance: int | None = None
        """Of the sample that the cursor is at in the plot."""
        self.plot.setFixedHeight(100)
        self.plot.hide()
        self.plot.pointed.connect(lambda distance: self._point(distance))
        self.edited.connect(lambda _, line: self.lay(line, not self.plot.isHidden()))

    def lay(self, line: Segment | None, has_profile: bool = False) -> None:
        self.line = line
        self.plot.setVisible(line is not None and has_profile)
        self.measure_in(self._pixel_size)

    def measure_in(self, pixel_size: tuple[float, float] | None) -> None:
        """Read the view's image again. Its pixels have this size in metres."""
        self._pixel_size, line, layer = pixel_size, self.line, self.view.layer
        self.show([PosedShape(line, caption=ruler_text(line, pixel_size))] if line else [])
        if line and layer and not self.plot.isHidden():
            colours = [n for n in range(layer.image[0, 0].size) if n != layer.type.alpha]
            self.plot.display(line_profile(layer.image, line)[:, colours[:3]])

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        if self.line and self._distance is not None:
            start, end = complex(*self.line[:2]), complex(*self.line[2:])
            at = start + (end - start) * self._distance / (abs(end - start) or 1)
            for pen in pens(RULER):
                painter.setPen(pen)
                painter.drawEllipse(self.view.to_widget(at), 4, 4)

    def _point(self, distance: int | None) -> None:
        self._distance = distance
        self.view.update()
