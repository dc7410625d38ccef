"""F1: finds out what the user is looking at, and opens help on it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from pixloom.app.canvas.descriptions import Description
from pixloom.app.canvas.templates import BlockTemplate
from pixloom.app.chain.kernel_page import KernelPage
from pixloom.app.chain.page import DiagramPage
from pixloom.app.chain.tabs import Tabs
from pixloom.app.palette.palettes import Palettes

if TYPE_CHECKING:
    from pixloom.app.help.window import HelpWindow


class HelpCommand(QObject):
    def __init__(self, tabs: Tabs, palettes: Palettes) -> None:
        super().__init__(tabs)
        self._tabs, self._palettes = tabs, palettes
        self.window: HelpWindow | None = None

    def run(self) -> None:
        """The palette's entry in use, or else the selected node, or else the tab's kernel."""
        page = self._tabs.page
        if template := self._palettes.pointed_at():
            self.explain_template(template)
        elif isinstance(page, DiagramPage):
            names = [b.name for b in page.canvas.selected_blocks() if b.section == "nodes"]
            wiring = page.canvas.drawing.wiring
            kernel = wiring.document.diagram.nodes[names[0]].kernel if names else None
            self._explain(kernel, wiring.nodes[names[0]] if names else None)
        else:
            self._explain(None, page.described if isinstance(page, KernelPage) else None)

    def explain_template(self, template: object) -> None:
        assert isinstance(template, BlockTemplate)
        self._explain(template.entry.get("kernel"), template.described)

    def close(self) -> None:
        if self.window:
            self.window.close()

    def _explain(self, kernel: str | None, described: Description | None) -> None:
        from pixloom.app.help.window import HelpWindow  # most starts never need it

        project = self._tabs.project
        self.window = self.window or HelpWindow(self._tabs.window(), project)
        self.window.explain(project.kernels.get(kernel or "", described))
