"""The help window: one kernel's page, or a search among them. The editor stays usable beside it."""

from __future__ import annotations

from PySide6.QtCore import QUrl
from PySide6.QtGui import QHideEvent, QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QLineEdit, QTextBrowser, QVBoxLayout, QWidget

from pixloom.app.canvas.descriptions import Description
from pixloom.app.help import pages
from pixloom.app.help.figures import Illustration
from pixloom.app.help.illustrator import Illustrator
from pixloom.app.project.project import Project
from pixloom.app.widgets.theme import theme

_COMPUTING = "The picture is being computed…"


class HelpWindow(QDialog):
    def __init__(self, parent: QWidget, project: Project) -> None:
        super().__init__(parent)
        self._project, self._illustrator = project, Illustrator(self)
        self.described: Description | None = None
        self.shown: pages.Shown | str = ""
        self.line, self.page = QLineEdit(), QTextBrowser()
        self.setWindowTitle("Help")
        self.resize(640, min(780, self.screen().availableSize().height() - 80))
        self.line.setPlaceholderText("Search by name, by another tool's name, or by task")
        self.line.setClearButtonEnabled(True)
        self.page.setOpenLinks(False)
        self.page.document().setDocumentMargin(14)
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 6, 6, 6)
        column.addWidget(self.line)
        column.addWidget(self.page)
        self.line.textEdited.connect(lambda: self._turn_to(None))
        self.line.returnPressed.connect(self._open_best)
        self.page.anchorClicked.connect(self._follow_link)
        self._illustrator.illustrated.connect(self._take)
        self._illustrator.ended.connect(self._end)
        theme.changed.connect(self._write)

    def explain(self, described: Description | None) -> None:
        """Show the page of a kernel or a graph, or with None the list of kernels."""
        self.line.clear()
        self._turn_to(described)
        self.show()
        self.raise_()
        self.activateWindow()
        self.line.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # a window that is only minimised still wants its picture
            self._illustrator.stop()

    def _turn_to(self, described: Description | None) -> None:
        project = self._project
        reference = next((name for name, k in project.kernels.items() if k is described), None)
        self.described, self.shown = described, _COMPUTING if reference else ""
        self._illustrator.stop()
        if reference:
            trust = "trusted" if project.trusted else "untrusted"
            self._illustrator.start("kernel", str(project.root), trust, reference)
        self._write()

    def _open_best(self) -> None:
        if self.line.text().strip() and (
            found := pages.found(self._project.kernels, self.line.text())
        ):
            self._turn_to(self._project.kernels[found[0][0]])

    def _follow_link(self, link: QUrl) -> None:
        self._turn_to(self._project.kernels.get(link.path()))

    def _take(self, illustration: Illustration) -> None:
        pictures = {}
        for number, figure in enumerate([*illustration.before, *illustration.after]):
            if figure.png:
                image, address = QImage.fromData(figure.png), f"figure:{number}"
                kind = QTextDocument.ResourceType.ImageResource
                self.page.document().addResource(kind, QUrl(address), image)
                pictures[figure.png] = address, max(image.width() // 2, 1)
        self.shown = pages.Shown(illustration, pictures)
        self._write()

    def _end(self) -> None:
        if self.shown is _COMPUTING:
            self.shown = "There is no picture, since the process that computed it crashed."
            self._write()

    def _write(self) -> None:
        kernels, names = self._project.kernels, ("accent", "muted", "number")
        colours = {name: theme.colour(name).name() for name in names}
        self.page.document().setDefaultStyleSheet(pages.STYLE.format(**colours))
        if self.described:
            self.page.setHtml(pages.kernel_page(self.described, kernels, self.shown))
        else:
            self.page.setHtml(pages.index_page(kernels, self.line.text()))
