"""The light and dark themes: named colours, the widgets' palette and icons."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from pixloom.app.widgets import icons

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
    "notice": ("#4a3d1c", "#fdf0cb"),
    "selection": ("#2f4f7c", "#cfe2fc"),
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
_ROLES = {
    "window": ("Window", "AlternateBase"),
    "base": ("Base",),
    "raised": ("Button", "ToolTipBase", "Light", "Midlight"),
    "border": ("Mid", "Dark", "Shadow"),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText", "BrightText"),
    "muted": ("PlaceholderText",),
    "accent": ("Highlight", "Accent", "Link"),
    "on_accent": ("HighlightedText",),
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
        return icons.icon(name, self.colour(colour), self.colour("node_border"))

    def use(self, dark: bool) -> None:
        """Restyle the whole application."""
        self.dark, palette = dark, QPalette()
        for name, roles in _ROLES.items():
            for role in map(QPalette.ColorRole.__getitem__, roles):
                palette.setColor(role, self.colour(name))
                if name == "text":
                    palette.setColor(QPalette.ColorGroup.Disabled, role, self.colour("muted"))
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        resources = Path(str(files("pixloom.resources")))
        sheet = Template((resources / "theme.qss").read_text(encoding="utf-8"))
        colours = {name: self.colour(name).name() for name in _COLOURS}
        if not application.styleSheet():
            application.setStyle("Fusion")
        application.setPalette(palette)
        application.setStyleSheet(sheet.substitute(colours, resources=resources.as_posix()))
        self.changed.emit()


theme = Theme()
