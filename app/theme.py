"""The light and dark themes: named colours, the widgets' palette and icons."""

from __future__ import annotations

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QIcon

# name: (dark, light)
_COLOURS = {
    "window": ("#24272d", "#f1f2f4"),
    "base": ("#1c1e23", "#ffffff"),
    "raised": ("#32363e", "#e2e4e9"),
    "border": ("#3d424c", "#c9cdd5"),
    "text": ("#e3e6eb", "#1e2229"),
    "muted": ("#969eab", "#626a78"),
    "accent": ("#4c9dff", "#1668d6"),
    "on_accent": ("#0b1320", "#ffffff"),
    "error": ("#ff6161", "#d11f2f"),
    "warning": ("#f0b44c", "#a56400"),
    "success": ("#5ccb84", "#17813f"),
    "canvas": ("#17191d", "#e8eaee"),
    "grid": ("#292c33", "#d0d4db"),
    "node": ("#2c3038", "#ffffff"),
    "node_border": ("#484e5a", "#aeb4c0"),
    "wire": ("#8a93a2", "#6c7583"),
    "note": ("#4d4526", "#fff3bf"),
    "backdrop": ("#33465e", "#bcd2ee"),
    "kernel": ("#35577f", "#c2daf7"),
    "workspace": ("#2f6a67", "#b9e6e1"),
    "graph": ("#5d4889", "#dacdf6"),
    "source": ("#356b45", "#c2e8ca"),
    "sink": ("#85532f", "#f8d6b8"),
    "value": ("#555b67", "#d9dce3"),
    "keyword": ("#c792ea", "#8031b8"),
    "string": ("#9ad18b", "#1d7a33"),
    "number": ("#f5a97f", "#b4500e"),
}


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.dark = True

    def colour(self, name: str) -> QColor:
        return QColor(_COLOURS[name][not self.dark])

    def icon(self, name: str, colour: str = "text") -> QIcon:
        """A Material Design icon, such as `eyedropper`. It is sharp at any scale."""
        import qtawesome

        icon: QIcon = qtawesome.icon(f"mdi6.{name}", color=self.colour(colour))
        return icon

    def use(self, dark: bool) -> None:
        self.dark = dark
        self.changed.emit()


theme = Theme()
