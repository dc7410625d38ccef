"""The open tabs, and the ways up and down the chain between them."""

from __future__ import annotations

import contextlib
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabBar, QTabWidget

from pixloom.app.chain.application_page import ApplicationPage
from pixloom.app.chain.kernel_page import KernelPage, TextPage
from pixloom.app.chain.kernel_source import defined_kernels
from pixloom.app.chain.page import Crumb, DiagramPage, Page
from pixloom.app.project.levels import KINDS, level_of
from pixloom.app.project.open_files import OpenText
from pixloom.app.project.project import Project
from pixloom.app.widgets.controls import plain_label, plain_tip, tool_button
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents import storage, uses
from pixloom.runtime.documents.document import Document, kind_of
from pixloom.runtime.documents.registry import find_kernel
from pixloom.runtime.documents.workspace import PREFIX
from pixloom.runtime.errors import Diagnostic, DocumentError, PixloomError, Place


class Tabs(QTabWidget):
    """Closing a tab loses nothing: its file stays open in the project, with its edits."""

    page_added = Signal(Page)
    page_opened = Signal()
    """A tab was asked for, which may be the one that was in front already."""
    target_changed = Signal()
    message = Signal(str)

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.setDocumentMode(True)
        self.setMovable(True)
        self.currentChanged.connect(self.target_changed)
        project.state_changed.connect(self._label)
        project.state_changed.connect(self._forget_deleted)
        theme.changed.connect(self._draw_icons)

    @property
    def page(self) -> Page | None:
        current = self.currentWidget()
        return current if isinstance(current, Page) else None

    @property
    def pages(self) -> list[Page]:
        return [page for i in range(self.count()) if isinstance(page := self.widget(i), Page)]

    def page_of(self, path: Path) -> Page | None:
        return next((page for page in self.pages if page.file.path == path), None)

    def open(self, path: Path, trail: tuple[Crumb, ...] | None = None) -> Page | None:
        """With no `trail`, a tab keeps the one that it has."""
        if (page := self.page_of(path)) is None:
            try:
                page = self._add(self._make(path))
            except PixloomError as error:
                self.message.emit(str(error))
                return None
        if trail is None:
            trail = page.trail or self._default_trail(page)
        page.set_trail(trail)
        self.setCurrentWidget(page)
        self.page_opened.emit()
        self.target_changed.emit()
        page.setFocus()
        return page

    def close_page(self, page: Page | None) -> None:
        if page is not None:
            self.removeTab(self.indexOf(page))
            page.deleteLater()
            self._forget_deleted()

    def ascend(self, position: int = -1) -> None:
        if (page := self.page) and page.trail:
            self.open(page.trail[position].path, page.trail[:position])

    def descend(self, node: str, kind: str, name: str) -> None:
        assert self.page is not None
        trail = (*self.page.trail, Crumb(self.page.file.path, node))
        try:
            if kind == "kernel":
                path = self._kernel_file(name)
            else:
                path = self.project.snapshot().find(name, kind, Place(trail[-1].path)).path
        except PixloomError as error:
            self.message.emit(str(error))
            return
        earlier = [step.path for step in trail]
        page = self.open(path, trail[: earlier.index(path)] if path in earlier else trail)
        if isinstance(page, KernelPage):
            page.choose(name.removeprefix(PREFIX))

    def go_to(self, fault: Diagnostic) -> None:
        """Open what has the fault: a line of a kernel, or a block, however deep it is nested."""
        is_code = fault.file is not None and Path(fault.file) in self.project.kernel_files
        path = Path(fault.file or "") if is_code else fault.place.document
        for name in fault.place.path[:-1]:
            here = self.page
            nodes = here.opened.document.diagram.nodes if isinstance(here, DiagramPage) else {}
            if name in nodes and (graph := nodes[name].graph):
                self.descend(name, "graph", graph)
        if page := self.open(path):
            page.reveal(fault)

    def follow_rename(self, old: Path, new: Path) -> None:
        for page in self.pages:
            page.set_trail(tuple(s._replace(path=new) if s.path == old else s for s in page.trail))
        self._label()
        self.target_changed.emit()

    def _make(self, path: Path) -> Page:
        project = self.project
        if path.suffix == ".py":
            if path.parent == project.root / "kernels":
                return KernelPage(project, project.open_text(path))
            return KernelPage(project, OpenText(path, storage.read_bytes(path), project))
        Document.new(path)
        if path not in project.texts:
            with contextlib.suppress(DocumentError):  # its text can still be repaired
                opened = project.open(path)
                kind = ApplicationPage if opened.document.kind == "app" else DiagramPage
                return kind(project, opened)
        text = project.open_text(path)
        page = TextPage(project, text)
        text.state_changed.connect(page.target_changed)
        page.target_changed.connect(lambda: self._reopen_repaired(page))
        return page

    def _add(self, page: Page) -> Page:
        page.descended.connect(self.descend)
        page.ascended.connect(self.ascend)
        page.target_changed.connect(self.target_changed)
        page.message.connect(self.message)
        self.page_added.emit(page)
        close = tool_button("close", "Close tab", lambda: self.close_page(page), size=12)
        close.setParent(self)  # PySide 6.8 would delete a button that only the tab bar holds
        self.tabBar().setTabButton(self.addTab(page, ""), QTabBar.ButtonPosition.RightSide, close)
        self._draw_icons()
        self._label()
        return page

    def _reopen_repaired(self, page: TextPage) -> None:
        path = page.file.path
        if page in self.pages and not page.file.modified:
            with contextlib.suppress(DocumentError):
                storage.read(path)
                self.close_page(page)
                self.project.forget(path)
                self.open(path)

    def _default_trail(self, page: Page) -> tuple[Crumb, ...]:
        """A program to preview a graph with, if the graph has no samples of its own."""
        if not isinstance(page, DiagramPage):
            return ()
        graph = page.opened.document
        if any(not entry.sample for entry in graph.section("inputs").values()):
            for path, document in self.project.documents().items():
                nodes = kind_of(path) == "program" and uses.nodes_using(
                    document, "graph", graph.name
                )
                if nodes:
                    return (Crumb(path, nodes[0]),)
        return ()

    def _kernel_file(self, reference: str) -> Path:
        name = reference.removeprefix(PREFIX)
        if not reference.startswith(PREFIX) and (kernel := find_kernel(name)):
            return Path(kernel.file)
        files = self.project.kernel_files if reference.startswith(PREFIX) else []
        defining = [f for f in files if name in (defined_kernels(storage.read_bytes(f)) or ())]
        if found := defining or [file for file in files if file.stem == name]:
            return found[0]
        raise PixloomError(f"there is no kernel {reference!r} to open")

    def _forget_deleted(self) -> None:
        """Drop deleted files with no edits and no tab, so that Save all doesn't recreate them."""
        for file in self.project.files:
            if file.missing and not file.has_edits() and self.page_of(file.path) is None:
                self.project.forget(file.path)

    def _draw_icons(self) -> None:
        for position, page in enumerate(self.pages):
            self.setTabIcon(position, theme.icon(KINDS[level_of(page.file.path)][1]))

    def _label(self) -> None:
        for position, page in enumerate(self.pages):
            path = page.file.path
            text = plain_label(path.name.removesuffix(".json")) + " •" * page.file.modified
            if self.tabText(position) != text:
                self.setTabText(position, text)
                self.setTabToolTip(position, plain_tip(str(path)))
