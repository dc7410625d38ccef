"""What the mouse does on all panes: draw with the bar's tool, or pick a colour."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QRect, Signal
from PySide6.QtWidgets import QWidget

from pixloom.app.previews.protocol.messages import Picture
from pixloom.app.previews.widgets.pane import PreviewPane
from pixloom.app.previews.widgets.pane_bar import MEASURING_TOOLS, PaneBar
from pixloom.app.previews.widgets.tools import REGION, RULER
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language.shapes import SHAPES, Segment, Shape


class PaneTools(QObject):
    message = Signal(str)
    drawn = Signal(PreviewPane, object)
    """A new region, in the coordinates of that pane's image."""

    def __init__(self, owner: QWidget, bar: PaneBar) -> None:
        """`owner` takes the focus while a tool is chosen, and passes Esc to `escape`."""
        super().__init__(owner)
        self._owner, self._bar = owner, bar
        self._panes: Sequence[PreviewPane] = ()
        self._pictures: Mapping[str, Picture] = {}
        self._picker: tuple[str, Callable[[NDArray | None], None]] | None = None
        bar.tool_changed.connect(self._follow_tool)

    def connect_pane(self, pane: PreviewPane) -> None:
        pane.sketch.drawing.connect(partial(self._follow_sketch, pane))
        pane.sketch.drawn.connect(partial(self._finish_sketch, pane))
        pane.view.picked.connect(self._take_pixels)

    def work_on(self, panes: Sequence[PreviewPane], pictures: Mapping[str, Picture]) -> None:
        self._panes, self._pictures = panes, pictures
        self._hand_out()

    def pick(self, name: str, take: Callable[[NDArray | None], None]) -> None:
        """Start the eyedropper on a picture. `take` gets the pixels, or None if it is cancelled."""
        self.end_pick()
        self._bar.choose("")
        self._bar.wipe.setChecked(False)
        self._picker = name, take
        self._owner.setFocus()
        self._hand_out()

    def end_pick(self, pixels: NDArray | None = None) -> None:
        if picker := self._picker:
            self._picker = None
            self.message.emit("")
            self._hand_out()
            picker[1](pixels)

    def escape(self) -> None:
        """Ends the first of these that there is: a tool, a drag, the rulers."""
        if self._picker or self._bar.tool:
            self.end_pick()
            self._bar.choose("")
        elif not any(pane.view.cancel() for pane in self._panes):
            for pane in self._panes:
                pane.ruler.lay(None)

    @property
    def _picked(self) -> Picture | None:
        return self._pictures.get(self._picker[0]) if self._picker else None

    def _hand_out(self) -> None:
        tool = self._bar.tool
        is_measuring = tool in MEASURING_TOOLS
        for pane in self._panes:
            pane.sketch.kind = Segment if is_measuring else SHAPES.get(tool)
            pane.sketch.colour = RULER if is_measuring else REGION
            pane.view.picking = pane.lies_under(self._picked)

    def _follow_tool(self) -> None:
        for pane in self._panes:
            pane.view.cancel()
            pane.sketch.cancel()
        self._hand_out()
        if tool := self._bar.tool:
            self._owner.setFocus()
        self.message.emit(f"{self._bar.tools[tool].toolTip()}." if tool else "")

    def _follow_sketch(self, pane: PreviewPane, shape: Shape) -> None:
        if self._bar.tool in MEASURING_TOOLS:
            pane.ruler.lay(shape)  # its plot would move the image under the mouse

    def _finish_sketch(self, pane: PreviewPane, shape: Shape) -> None:
        tool, sketch = self._bar.tool, pane.sketch.sketch
        self._bar.choose("")
        if tool in MEASURING_TOOLS:
            pane.ruler.lay(shape, tool == "profile")
        else:
            pane.sketch.sketch = sketch
            self.drawn.emit(pane, shape)

    def _take_pixels(self, patch: QRect) -> None:
        if picture := self._picked:
            rows = np.atleast_3d(picture.array)[patch.top() : patch.bottom() + 1]
            self.end_pick(rows[:, patch.left() : patch.right() + 1])
