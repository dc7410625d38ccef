"""The start page: a button to begin at each level of the chain, and the examples as pictures."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from pixloom.app.help.gallery import Gallery
from pixloom.app.project.levels import KINDS
from pixloom.app.widgets.controls import Caption, set_icon

_ABOUT = {
    "program": "From image files to results",
    "graph": "Kernels wired for reuse",
    "kernel": "One operation, in Python",
    "app": "Programs and a display",
}


class Welcome(QWidget):
    def __init__(self, new: Callable[[str], object]) -> None:
        super().__init__()
        self.gallery, column, grid = Gallery(), QVBoxLayout(self), QGridLayout()
        for place, (kind, about) in enumerate(_ABOUT.items()):
            button = QPushButton(f"New {KINDS[kind][0]}…", minimumHeight=32, minimumWidth=60)
            set_icon(button, KINDS[kind][1])
            button.clicked.connect(lambda _=False, kind=kind: new(kind))
            grid.addWidget(button, 0, place)
            grid.addWidget(Caption(about, muted=True), 1, place)
        grid.setContentsMargins(6, 0, 18, 8)
        grid.setHorizontalSpacing(12)
        column.setContentsMargins(14, 16, 2, 0)
        column.addLayout(grid)
        column.addWidget(QLabel("<b>Or open an example</b>", indent=6))
        column.addWidget(self.gallery, 1)
