"""The Live button, and the size and the rate that a camera is asked for."""

from __future__ import annotations

from fractions import Fraction

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QWidget

from pixloom.app.widgets.controls import tool_button
from pixloom.runtime.documents.schema import Inlet

_SIZES = ((320, 240), (640, 480), (1280, 720), (1280, 960), (1920, 1080), (3840, 2160))
_RATES = (1, 5, 10, 15, 30, 60)
_FASTEST = 60


class LiveControls(QWidget):
    frame_wanted = Signal()
    chosen = Signal(str, object)
    """An inlet's key, and its new JSON value."""

    def __init__(self) -> None:
        super().__init__()
        self.button = tool_button("video-outline", "Switch the camera on or off", checkable=True)
        self.button.setText("Live")
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.sizes, self.rates = QComboBox(), QComboBox()
        self._inlet: Inlet | None = None
        self._is_shown = False
        self._frame_time = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._frame_time.timeout.connect(self._advance)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(4)
        row.addWidget(self.button)
        for box, key in ((self.sizes, "size"), (self.rates, "rate")):
            box.setToolTip(f"The {key} to ask the camera for, here and in a batch")
            box.activated.connect(lambda _, b=box, k=key: self.chosen.emit(k, b.currentData()))
            row.addWidget(box)
        self.hide()

    def display(self, inlet: Inlet | None) -> None:
        """The camera's inlet, or None if there is no camera."""
        self.setVisible(inlet is not None)
        if inlet is None:
            self.button.setChecked(False)
        elif inlet != self._inlet:
            sizes = {f"{w}×{h}": [w, h] for w, h in sorted({*_SIZES, inlet.size or _SIZES[0]})}
            rates = {f"{float(Fraction(r)):.5g} fps": r for r in (*_RATES, inlet.rate) if r}
            _fill(self.sizes, {"Its own size": None, **sizes}, inlet.size and list(inlet.size))
            _fill(self.rates, {"Its own rate": None, **rates}, inlet.rate)
            self._frame_time.setInterval(int(1000 / Fraction(inlet.rate or _FASTEST)))
        self._inlet = inlet

    def frame_shown(self) -> None:
        self._is_shown = True
        self._advance()

    def _advance(self) -> None:
        if self.button.isChecked() and self._is_shown and not self._frame_time.isActive():
            self._is_shown = False
            self._frame_time.start()
            self.frame_wanted.emit()


def _fill(box: QComboBox, choices: dict[str, object], current: object) -> None:
    box.clear()
    for text, value in choices.items():
        box.addItem(text, value)
    box.setCurrentIndex(list(choices.values()).index(current))
