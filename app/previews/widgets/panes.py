"""The stage and the panes, and what they share: viewpoint, wipe and selected rows."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from pixloom.app.previews.models.placing import Placing
from pixloom.app.previews.protocol.messages import Picture, Pictures
from pixloom.app.previews.widgets.image_view import Layer, Viewpoint
from pixloom.app.previews.widgets.layers import Layers, holds_shapes
from pixloom.app.previews.widgets.overlays import ImageOverlay, ShapeOverlay
from pixloom.app.previews.widgets.pane import PreviewPane, ask_to_save
from pixloom.app.previews.widgets.pane_bar import PaneBar
from pixloom.app.previews.widgets.pane_grid import PaneGrid, aspect_of
from pixloom.app.previews.widgets.pane_tools import PaneTools
from pixloom.app.previews.widgets.value_list import ValueList
from pixloom.app.widgets.controls import Caption
from pixloom.runtime.ir.tensors import NDArray

_STAGE = ""
"""The stage's name among the panes that have layers."""


class Panes(QWidget):
    unpinned = Signal(str)
    message = Signal(str)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.panes: dict[str, PreviewPane] = {}
        self.pictures: Mapping[str, Picture] = {}
        self.contents = Pictures({}, [], [])
        self.bar, self.viewpoint, self.values = PaneBar(), Viewpoint(self), ValueList()
        self.enlarge, self.frame_controls = self.bar.enlarge, self.bar.frames
        self.tools = PaneTools(self, self.bar)
        self.stage = self._connected(PreviewPane("", self.viewpoint, is_stage=True))
        self._folder, self._grid = folder, PaneGrid(self.stage, self.values)
        self._empty, self._layers, self._placing = Caption(muted=True), Layers(), Placing()
        self._arranged: object = None
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self._grid, 1)
        column.addWidget(self._empty, 1)
        self.viewpoint.changed.connect(self._follow_viewpoint)
        self.values.unpinned.connect(self.unpinned)
        self.values.save_wanted.connect(self._save)
        self.bar.fit.clicked.connect(self.fit)
        self.bar.actual_size.clicked.connect(self.actual_size)
        self.tools.message.connect(self.message)
        for button in (self.bar.link, self.bar.wipe, self.bar.histograms):
            button.toggled.connect(self._arrange)
        for choice in (self.bar.before, self.bar.after):
            choice.activated.connect(self._arrange)
        self._arrange()

    def sizeHint(self) -> QSize:
        return QSize(600, 320)

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 120)

    @property
    def all(self) -> list[PreviewPane]:
        return [self.stage, *self.panes.values()]

    def display(
        self, contents: Pictures, pictures: Mapping[str, Picture], pins: tuple[str, ...]
    ) -> None:
        """A pane with no picture keeps its place, so that a brief fault moves nothing."""
        self.contents, self.pictures, self.values.pins = contents, pictures, pins
        self._empty.setText("Inlets, outlets, pinned ports and the selected block show here.")
        in_panes, listed = self._placing.place(contents, pictures)
        if in_panes != list(self.panes):
            self._replace(in_panes)
        block = contents.stage.title if contents.stage else ""
        self.values.display({name: pictures.get(name) for name in listed}, block)
        for name, pane in self.panes.items():
            pane.close_button.setVisible(name in pins)
            if pane.picture is not pictures.get(name):
                pane.display(pictures.get(name))
        self._show_stage()
        self._show_layers()
        self.tools.work_on(self.all, pictures)
        kinds = [(pane, pane.picture and pane.picture.type) for pane in self.all]
        arranged = (
            kinds,
            len(self.values.lines),
            aspect_of(self.stage),
            contents.stage,
            self._placing.results,
        )
        if arranged != self._arranged:
            self._arranged = arranged
            self._list_wipe_choices()
            self._arrange()
        self._link()
        self._follow_before()

    def await_pictures(self) -> None:
        self._layers.clear()
        self._placing = Placing()
        self.stage.ruler.lay(None)
        self.display(Pictures({}, [], []), {}, ())
        self._empty.setText(
            "Compiling and running… What is compiled once is kept for the next time."
        )
        self.bar.zoom.setText("")
        self.bar.choose("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.tools.escape()
        else:
            super().keyPressEvent(event)

    def fit(self) -> None:
        for pane in self.all:
            pane.view.viewpoint.move()

    def actual_size(self) -> None:
        for pane in reversed(self._images()):  # the first one's size holds for a linked viewpoint
            pane.view.zoom_to(1 / self.devicePixelRatioF())

    @property
    def _stage_source(self) -> Layer | None:
        """The image that the stage's image was made from, if it lies over one."""
        return next((o.layer for o in self.stage.overlays if isinstance(o, ImageOverlay)), None)

    def _images(self) -> list[PreviewPane]:
        return [pane for pane in self.all if pane.view.layer]

    def _replace(self, names: list[str]) -> None:
        old, self.panes = self.panes, {}
        for name in names:
            is_new = name not in old
            self.panes[name] = (
                self._connected(PreviewPane(name, self.viewpoint)) if is_new else old.pop(name)
            )
        for pane in old.values():
            pane.setParent(None)
            pane.deleteLater()
        self._layers.keep_only([_STAGE, *names])

    def _connected(self, pane: PreviewPane) -> PreviewPane:
        self.tools.connect_pane(pane)
        pane.unpinned.connect(self.unpinned)
        pane.save_wanted.connect(self._save)
        pane.restyled.connect(self._follow_before)
        pane.layers.restyled.connect(self._show_layers)
        pane.table.rows_chosen.connect(partial(self._choose_rows, pane))
        pane.view.clicked.connect(partial(self._choose_object, pane))
        pane.view.hovered.connect(partial(self._point, pane))
        pane.view.painted.connect(self._show_zoom)
        return pane

    def _show_stage(self) -> None:
        stage, pane, pictures = self.contents.stage, self.stage, self.pictures
        # A result that a fault has taken leaves the image under it, on which to mend the fault.
        images = [stage.base, *stage.layers[:1]] if stage and stage.base else [""]
        name = next((n for n in images if n in pictures and pictures[n].type.is_image), images[0])
        is_own = stage is None or name in stage.results
        pane.rename(name, (stage.title + f", on {name}" * (not is_own)) if stage else "")
        compared = pictures.get(stage.histogram) if stage else None
        if not (stage and compared):
            pane.compared = None
        elif not (pane.compared and pane.compared.image is compared.array):
            pane.compared = Layer(stage.histogram, compared.array, compared.range, compared.type)
        if pane.picture is not pictures.get(name):
            pane.display(pictures.get(name))
        pane.show_histogram(self.bar.histograms.isChecked())

    def _show_layers(self) -> None:
        """The stage has its own layers. A table's shapes also show on the first image under it."""
        stage, pictures = self.contents.stage, self.pictures
        names = [n for n in stage.layers if n in pictures and n != self.stage.name] if stage else []
        overlays = self._layers.stack(
            _STAGE, {n: pictures[n] for n in names}, stage.labels if stage else {}
        )
        self.stage.show_overlays(overlays, stage.title if stage else "")
        tables = {n: pictures[n] for n in self.contents.names if holds_shapes(pictures.get(n))}
        for name, pane in self.panes.items():
            own = {n: tables.pop(n) for n in list(tables) if pane.lies_under(tables[n])}
            if own or pane.overlays:
                pane.show_overlays(self._layers.stack(name, own, {}))

    def _choose_rows(self, table: PreviewPane, rows: NDArray) -> None:
        self._layers.select(table.name, rows)
        for pane in self.all:
            for overlay in pane.overlays:
                if (
                    isinstance(overlay, ShapeOverlay)
                    and overlay.name == table.name
                    and len(rows) == 1
                ):
                    centre = overlay.outlines.bounds[rows[0]].reshape(2, 2).mean(0)
                    if np.isfinite(centre).all():
                        pane.view.reveal(complex(*centre))
            pane.view.update()

    def _choose_object(self, pane: PreviewPane, at: complex) -> None:
        if self.bar.tool or pane.sketch.sketch:
            return
        shown = [overlay for overlay in reversed(pane.overlays) if overlay.style.is_visible]
        hits = ((overlay.table, overlay.row_at(at, pane.view.scale)) for overlay in shown)
        table, row = next((hit for hit in hits if hit[1] is not None), ("", None))
        if table and table not in self.panes and pane is self.stage:
            self._placing.opened = table
            self.display(self.contents, self.pictures, self.values.pins)
        for name in {overlay.table for overlay in pane.overlays if overlay.table}:
            rows = np.array([row] if name == table else [], int)
            self._layers.select(name, rows)
            if name in self.panes:
                self.panes[name].table.choose(rows)
        self._follow_viewpoint()

    def _save(self, name: str) -> None:
        if picture := self.pictures.get(name):
            stem = self._folder / re.sub(r"[./\\]", "_", name)
            ask_to_save(self, stem, picture, self.message.emit)

    def _list_wipe_choices(self) -> None:
        names = [n for n in self.contents.names if n in self.panes and self.panes[n].view.layer]
        for choice, usual in ((self.bar.before, names[:1]), (self.bar.after, names[-1:])):
            kept = choice.currentText() if self.bar.wipe.isChecked() else ""
            choice.clear()
            choice.addItems(names)
            choice.setCurrentText(kept if kept in names else "".join(usual))

    def _arrange(self) -> None:
        bar, has_stage = self.bar, bool(self.stage.name)
        bar.wipe.setEnabled(bar.after.count() > 1 or self._stage_source is not None)
        wiping = bar.wipe.isChecked() and bar.wipe.isEnabled() and not self._stage_source
        stage = self.contents.stage  # that of an inlet would only repeat its pane
        repeated = stage.base if stage and stage.base == stage.title and not stage.layers else None
        shown = [
            pane
            for name, pane in self.panes.items()
            if (name == bar.after.currentText() if wiping else name != repeated)
        ]
        is_empty = not (shown or has_stage or self.values.lines)
        self._grid.setVisible(not is_empty)
        self._empty.setVisible(is_empty)
        bar.before.setVisible(wiping)
        bar.after.setVisible(wiping)
        for pane in self.all:
            if pane is not self.stage and pane not in shown:
                pane.hide()
            pane.show_histogram(bar.histograms.isChecked())
            pane.view.before = None
        results = [pane for pane in shown if pane.name in self._placing.results]
        others = [pane for pane in shown if pane not in results]
        self._grid.arrange(results, others, has_stage and not wiping, not wiping)
        self._link()
        self._follow_before()
        self._follow_viewpoint()

    def _link(self) -> None:
        """Images of the first one's proportions share its viewpoint. A crop has its own."""
        aspects = {pane: aspect for pane in self.all if (aspect := aspect_of(pane))}
        first = next(iter(aspects.values()), 1)
        for pane, aspect in aspects.items():
            view, fits = pane.view, math.isclose(aspect, first, rel_tol=0.02)
            if fits and self.bar.link.isChecked():
                view.viewpoint = self.viewpoint
            elif view.viewpoint is self.viewpoint:
                view.viewpoint = Viewpoint(view)
                view.viewpoint.changed.connect(view.update)
                if fits:
                    view.viewpoint.move(self.viewpoint.zoom, self.viewpoint.centre)

    def _follow_before(self) -> None:
        boxes = self.bar.before, self.bar.after
        before, after = (self.panes.get(box.currentText()) for box in boxes)
        if before and after and not self.bar.before.isHidden():
            after.view.before = before.view.layer
            after.view.update()
        self.stage.view.before = self._stage_source if self.bar.wipe.isChecked() else None

    def _follow_viewpoint(self) -> None:
        for pane in self.all:
            pane.view.update()

    def _show_zoom(self) -> None:
        """Show the zoom of the stage, or else of the last pane, which holds the result."""
        shown = [pane for pane in self._images() if pane.isVisible()]
        for pane in [self.stage] if self.stage in shown else shown[-1:]:
            self.bar.zoom.setText(f"{pane.view.scale * self.devicePixelRatioF():.0%}")

    def _point(self, at: PreviewPane, cursor: QPointF | None) -> None:
        for pane in self.all:
            pane.point_at(cursor if pane.view.viewpoint is at.view.viewpoint else None)
