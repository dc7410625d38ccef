"""The Results dock. Its view is imported when it is first opened, to keep the start quick."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QStackedWidget

from pixloom.app.chain.expected_names import ExpectedNames
from pixloom.app.chain.page import DiagramPage
from pixloom.app.chain.tabs import Tabs
from pixloom.app.window.preview_controller import PreviewController

if TYPE_CHECKING:
    from pixloom.app.review.controller import ResultsController
    from pixloom.app.review.messages import ReadBatch


class ResultsDock(QStackedWidget):
    wanted = Signal()
    """The dock should be shown."""
    message = Signal(str)

    def __init__(self, tabs: Tabs, previews: PreviewController) -> None:
        super().__init__()
        self.controller: ResultsController | None = None
        self._tabs, self._previews = tabs, previews
        self._names = ExpectedNames(tabs.project)
        self._names.failed.connect(self.message)

    def set_shown(self, is_shown: bool) -> None:
        if is_shown or self.controller:
            self._made().set_shown(is_shown)

    def run_again(self) -> None:
        if self.controller:
            self.controller.run_again()

    def show_batch(self, batch: ReadBatch) -> None:
        self._made().show_batch(batch)
        self.wanted.emit()

    def extend_menu(self, menu: QMenu, keys: Any) -> None:
        """Offer to vary the number that the tab's document has at these keys."""
        if isinstance(page := self._tabs.page, DiagramPage):
            own = (keys[1], keys[3]) if keys[0] == "nodes" else (keys[1],)
            path = ".".join((*page.target.nodes, *own))
            menu.addSeparator()
            menu.addAction("Sweep it", partial(self._vary, path, False))
            menu.addAction("Tune it", partial(self._vary, path, True))

    def shut_down(self) -> None:
        if self.controller:
            self.controller.close()

    def _vary(self, path: str, is_tuned: bool) -> None:
        self.wanted.emit()
        self._made().vary(path, is_tuned)

    def _made(self) -> ResultsController:
        if self.controller is None:
            from pixloom.app.review.controller import ResultsController

            self.controller = controller = ResultsController(self._tabs, self._names)
            controller.message.connect(self.message)
            controller.sample_opened.connect(lambda *place: self._previews.show_sample(*place))
            self._previews.panes.frame_controls.frame_chosen.connect(controller.follow_frame)
            self.addWidget(controller.view)
        return self.controller
