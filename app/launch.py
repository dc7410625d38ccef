"""Starts the editor."""

from __future__ import annotations

import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from pixloom.app.example import FIRST_DOCUMENT, example_workspace
from pixloom.app.window import Window


def launch(path: Path | None) -> int:
    path = (path or example_workspace() / FIRST_DOCUMENT).absolute()
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Pixloom")
    window = Window(path if path.is_dir() else path.parent)
    window.show()
    if path.is_file():
        window.open(path)
    return application.exec()
