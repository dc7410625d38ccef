"""The frame slider and Play, for inlets that are folders or videos."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QSlider, QSpinBox, QWidget

from pixloom.app.widgets.controls import set_icon, tool_button

_STILLS_RATE = 10.0


class FrameControls(QWidget):
    """Play never skips a frame, since state must see them all. A slow graph plays slowly."""

    frame_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.play = tool_button("play", "Play", checkable=True)
        self.back = tool_button("chevron-left", "Previous frame", lambda: self.step(-1))
        self.forward = tool_button("chevron-right", "Next frame", lambda: self.step(1))
        self.slider, self.number = QSlider(Qt.Orientation.Horizontal), QSpinBox()
        self._shown = True
        self._frame_time = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        for part in (self.play, self.slider, self.back, self.number, self.forward):
            row.addWidget(part, part is self.slider)
        self.slider.setMinimumWidth(30)
        self.number.setKeyboardTracking(False)
        self.number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.number.setToolTip("The frame, counted from 0 as in a batch's files and tables")
        self.number.valueChanged.connect(self.slider.setValue)
        self.slider.valueChanged.connect(self._seek)
        self.play.toggled.connect(self._toggle)
        self._frame_time.timeout.connect(self._advance)
        self.set_frames(1, None)

    def set_frames(self, frames: int, rate: float | None) -> None:
        self.slider.setMaximum(frames - 1)
        self.number.setRange(0, frames - 1)
        self.number.setSuffix(f" / {frames - 1}")
        self._frame_time.setInterval(round(1000 / (rate or _STILLS_RATE)))
        self.setVisible(frames > 1)
        if frames == 1:
            self.pause()

    def start_at(self, frame: int) -> None:
        """Take another tab's position, before it is known how many frames that has."""
        with QSignalBlocker(self.slider), QSignalBlocker(self.number):
            self.set_frames(frame + 1, None)
            self.slider.setValue(frame)
            self.number.setValue(frame)
        self.pause()

    def step(self, frames: int) -> None:
        self.pause()
        self.slider.setValue(self.slider.value() + frames)

    def pause(self) -> None:
        self.play.setChecked(False)

    def frame_shown(self) -> None:
        self._shown = True
        self._advance()

    def _seek(self, frame: int) -> None:
        self._shown = False
        self.number.setValue(frame)
        self.frame_chosen.emit(frame)

    def _toggle(self, playing: bool) -> None:
        set_icon(self.play, "pause" if playing else "play")
        self._shown = True
        self._advance()

    def _advance(self) -> None:
        if self.play.isChecked() and self._shown and not self._frame_time.isActive():
            self._frame_time.start()
            self.slider.setValue((self.slider.value() + 1) % (self.slider.maximum() + 1))
