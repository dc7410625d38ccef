"""The results view: its three pages, and a line that says what is being run."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import QProgressBar, QTabWidget, QWidget

from pixloom.app.review.sample_list import SampleList
from pixloom.app.review.widgets import parts
from pixloom.app.review.widgets.samples_page import SamplesPage
from pixloom.app.review.widgets.sweep_page import SweepPage
from pixloom.app.review.widgets.tune_page import TunePage
from pixloom.app.widgets.controls import Caption, Notice, tool_button


class ResultsView(QWidget):
    def __init__(self, root: Path, samples: SampleList) -> None:
        super().__init__()
        self.samples, self.sweep, self.tune = SamplesPage(root, samples), SweepPage(), TunePage()
        self.pages, self.notice = QTabWidget(documentMode=True), Notice()
        self.status = Caption(muted=True)
        self.progress = QProgressBar(textVisible=False, maximumWidth=90, maximumHeight=8)
        self.stop = tool_button("stop", "Stop running the samples", size=16)
        self.folder = tool_button(
            "folder-open-outline", "Choose another folder of samples", size=16
        )
        for page, title in ((self.samples, "Samples"), (self.sweep, "Sweep"), (self.tune, "Tune")):
            self.pages.addTab(page, title)
        line = parts.row_of(
            self.folder, self.status, self.progress, self.stop, margins=(4, 1, 4, 1)
        )
        line.setStretchFactor(self.status, 1)
        parts.column_in(self, self.pages, self.notice, line, stretched=self.pages)
        self.show_progress(None)

    def show_progress(self, share: float | None) -> None:
        """None while there is no work to show, and 0 for work of unknown length."""
        self.progress.setVisible(share is not None)
        self.stop.setVisible(share is not None)
        self.progress.setMaximum(1000 if share else 0)
        self.progress.setValue(round(1000 * (share or 0)))
