"""Starts the editor."""

from __future__ import annotations

import signal
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from pixloom.app.user_data import preferences
from pixloom.app.user_data.example import FIRST_DOCUMENT, example_workspace
from pixloom.app.widgets.theme import theme
from pixloom.app.window.main_window import MainWindow
from pixloom.runtime import collector


def first_window(path: Path | None) -> MainWindow:
    """On a workspace or a file in one; with neither, on the last workspace or the example."""
    collector.settle()  # a full collection would stall an edit
    theme.use(preferences.recall("theme") != "light")
    recent = preferences.recent_workspaces()
    if path is None and not recent:
        root = example_workspace()
        return MainWindow.start(root, [root / FIRST_DOCUMENT, root / "edges.graph.json"])
    path = (path or recent[0]).absolute()
    if path.is_dir():
        return MainWindow.start(path.resolve())
    in_kernels = path.suffix == ".py" and path.parent.name == "kernels"
    root = path.parents[in_kernels]
    return MainWindow.start(root.resolve(), [root.resolve() / path.relative_to(root)])


def launch(path: Path | None) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Pixloom")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C ends it; unsaved work is recovered
    first_window(path)
    return application.exec()
