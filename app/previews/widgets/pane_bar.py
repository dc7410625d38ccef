"""The controls above the panes. They replace the dock's title bar, which leaves more room."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QWidget

from pixloom.app.previews.widgets.frame_controls import FrameControls
from pixloom.app.previews.widgets.live_controls import LiveControls
from pixloom.app.previews.widgets.row_controls import RowControls
from pixloom.app.widgets.controls import Caption, tool_button

REGION_TOOLS = {
    "rectangle": ("rectangle-outline", "Draw a rectangle: drag from corner to corner"),
    "circle": ("circle-outline", "Draw a circle: drag from its centre"),
    "ellipse": ("ellipse-outline", "Draw an ellipse: drag across it"),
    "polygon": ("pentagon-outline", "Draw a polygon: click each corner, and then the first again"),
    "segment": ("vector-line", "Draw a line: drag from end to end"),
    "point": ("crosshairs", "Mark a point: click it"),
}
MEASURING_TOOLS = {
    "ruler": ("ruler", "Ruler: drag from end to end. Esc removes it"),
    "profile": ("chart-bell-curve", "Line profile: drag from end to end. Esc removes it"),
}
"""Each tool's icon and tip. A region's tool has the name of its shape."""


class PaneBar(QWidget):
    tool_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.fit = tool_button("fit-to-screen-outline", "Fit")
        self.actual_size = tool_button("numeric-1-box-outline", "Actual size")
        self.zoom = Caption(muted=True)
        self.link = tool_button("link-variant", "Link zoom and pan", checkable=True)
        self.histograms = tool_button("chart-histogram", "Histogram", checkable=True)
        self.wipe = tool_button("compare", "Before/after wipe", checkable=True)
        self.before, self.after = QComboBox(), QComboBox()
        self.tools = {
            name: tool_button(icon, tip, partial(self._toggle, name), checkable=True)
            for name, (icon, tip) in (REGION_TOOLS | MEASURING_TOOLS).items()
        }
        self.frames, self.rows, self.live = FrameControls(), RowControls(), LiveControls()
        self.enlarge = tool_button("arrow-expand-vertical", "Enlarge (F4)", checkable=True)
        self.link.setChecked(True)
        self._lay_out()

    @property
    def tool(self) -> str:
        """The chosen tool, or nothing while the mouse pans and drags handles."""
        return next((name for name, button in self.tools.items() if button.isChecked()), "")

    def choose(self, tool: str) -> None:
        for name, button in self.tools.items():
            button.setChecked(name == tool)
        self.tool_changed.emit()

    def _toggle(self, tool: str) -> None:
        self.choose(tool if self.tools[tool].isChecked() else "")

    def _lay_out(self) -> None:
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 2, 6, 2)
        row.setSpacing(1)
        self.zoom.setFixedWidth(self.fontMetrics().horizontalAdvance("16000%"))
        self.zoom.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for choice, tip in ((self.before, "Before"), (self.after, "After")):
            choice.setToolTip(tip)
            choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        groups: list[list[QWidget]] = [
            [self.fit, self.actual_size, self.zoom, self.link, self.histograms, self.wipe],
            [self.before, self.after],
            [self.tools[name] for name in REGION_TOOLS],
            [self.tools[name] for name in MEASURING_TOOLS],
            [self.live, self.rows],
        ]
        for group in groups:
            for part in group:
                row.addWidget(part)
            row.addSpacing(8)
        row.addWidget(self.frames, 100)
        row.addStretch(1)
        row.addWidget(self.enlarge)
