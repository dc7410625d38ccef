"""Connects the stage with the document: its handles and markers follow it, and edit it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QCursor

from pixloom.app.canvas.descriptions import shape_numbers
from pixloom.app.chain.kernel_page import KernelPage
from pixloom.app.chain.page import DiagramPage
from pixloom.app.chain.tabs import Tabs
from pixloom.app.previews.models import handles
from pixloom.app.previews.models.outlines import Outlines
from pixloom.app.previews.protocol.messages import Picture
from pixloom.app.previews.protocol.stage import Region, Setting
from pixloom.app.previews.widgets.histogram import Marker
from pixloom.app.previews.widgets.layers import holds_shapes
from pixloom.app.previews.widgets.pane import PreviewPane
from pixloom.app.previews.widgets.panes import Panes
from pixloom.app.previews.widgets.tools import PosedShape
from pixloom.app.widgets.controls import plain_label, popup_menu
from pixloom.app.window.region_menu import DrawnRegion, in_frame
from pixloom.runtime.documents import edits
from pixloom.runtime.language.parameters import Parameter
from pixloom.runtime.language.shape_values import parse_shape
from pixloom.runtime.language.shapes import SHAPES, Pose, Shape, held_shapes, with_article

S = TypeVar("S", bound=Setting)


def _as_json(region: Region, shape: Shape) -> Any:
    value = edits.as_json(shape)
    parameter = Parameter(region.name, "shape", shape=type(shape))
    return shape_numbers(parameter, value) if region.is_variable else value


def _outlines(picture: Picture) -> Outlines:
    return Outlines(picture.array, held_shapes(picture.type.columns or ())[0])


class PictureEditing(QObject):
    message = Signal(str)

    def __init__(self, tabs: Tabs, panes: Panes) -> None:
        super().__init__(tabs)
        self._tabs, self._panes = tabs, panes
        self._handled: list[Region] = []
        """The regions that have handles, in the order of those."""
        panes.stage.handles.edited.connect(
            lambda n, *edit: self._set_region(self._handled[n], *edit)
        )
        panes.stage.histogram.edited.connect(self._set)
        panes.tools.drawn.connect(self._offer)
        tabs.project.edited.connect(self.follow)
        tabs.target_changed.connect(self.follow)

    def follow(self) -> None:
        """Handles take their values from the document, and so never lag behind the mouse."""
        stage, pane = self._panes.contents.stage, self._panes.stage
        regions = self._present(stage.regions if stage else ())
        posed = {n: shape for n, region in enumerate(regions) if (shape := self._posed(region))}
        self._handled = [regions[number] for number in posed]
        pane.handles.show(list(posed.values()))
        values = [
            (level, self._value(level)) for level in self._present(stage.levels if stage else ())
        ]
        pane.histogram.mark([Marker(*pair) for pair in values if isinstance(pair[1], int | float)])
        if (hint := "" if posed else self._hint(regions)) != pane.hint:
            pane.hint = hint
            pane.point_at(None)
        for each in self._panes.all:
            each.sketch.parts = self._parts_on(each)

    def _present(self, settings: tuple[S, ...]) -> list[S]:
        """Those that an edit of this document can change. The stage may be older than it."""
        if not isinstance(page := self._tabs.page, DiagramPage):
            return list(settings) if isinstance(page, KernelPage) else []
        overridden = page.canvas.drawing.results.overrides if page.target.nodes else {}
        return [
            setting
            for setting in settings
            if setting.keys[:2] in page.opened.document.blocks
            and not (setting.keys[0] == "variables" and setting.keys[1] in overridden)
        ]

    def _value(self, setting: Setting) -> Any:
        if isinstance(page := self._tabs.page, KernelPage):
            return page.params.get(setting.name, setting.default)
        value: Any = page.opened.document.tree if isinstance(page, DiagramPage) else None
        for key in setting.keys:
            value = value.get(key) if isinstance(value, Mapping) else None
        return setting.default if value is None else value

    def _pose(self, name: str, drawn: Shape = None) -> Pose | None:
        """The first part's, which a kernel uses, or that of the part that a shape was drawn on."""
        if (picture := self._panes.pictures.get(name)) is None:
            return None
        row = None
        if drawn is not None:
            middle = Outlines.of_one(drawn).bounds.reshape(2, 2).mean(0)
            row = _outlines(picture).row_around(complex(*middle))
        return handles.first_pose(picture.array[row:])

    def _frame(self, region: Region, drawn: Shape = None) -> Pose | None:
        return self._pose(region.pose, drawn) if region.pose else handles.IMAGE_FRAME

    def _posed(self, region: Region) -> PosedShape | None:
        try:
            shape = parse_shape(SHAPES[region.shape], self._value(region))
        except ValueError:  # it isn't given, or validation reports it
            return None
        frame = self._frame(region) if region.is_used else None
        return PosedShape(shape, frame) if frame and all(field != () for field in shape) else None

    def _hint(self, regions: list[Region]) -> str:
        if lost := [region.pose for region in regions if self._frame(region) is None]:
            return f"{lost[0]} has found nothing here, so the region has no place"
        shapes = [with_article(name) for name in dict.fromkeys(r.shape for r in regions)]
        return f"Draw {' or '.join(shapes)} for it with the tools above" if shapes else ""

    def _poses_on(self, pane: PreviewPane, drawn: Shape = None) -> dict[str, Pose]:
        """The parts that were found in a pane's image, by the names of their pictures."""
        names = [
            n for n in self._panes.contents.poses if pane.lies_under(self._panes.pictures.get(n))
        ]
        return {name: pose for name in names if (pose := self._pose(name, drawn))}

    def _parts_on(self, pane: PreviewPane) -> Outlines | None:
        names = list(self._poses_on(pane))
        return _outlines(self._panes.pictures[names[-1]]) if names else None

    def _set(self, setting: Setting, value: Any, drag: object = None) -> None:
        is_whole = isinstance(value, float) and value.is_integer()
        self._set_all({setting: int(value) if is_whole else value}, drag)

    def _set_all(self, values: Mapping[Setting, Any], drag: object = None) -> None:
        """None gives a parameter its default."""
        if isinstance(page := self._tabs.page, KernelPage):
            params = page.params | {setting.name: value for setting, value in values.items()}
            page.try_values({name: value for name, value in params.items() if value is not None})
        elif isinstance(page, DiagramPage):
            edited = edits.put_all(page.opened.document, {s.keys: v for s, v in values.items()})
            label = f"Set {next(iter(values)).name}"
            with nullcontext() if drag is None else page.canvas.drawing.lagging():
                page.canvas.prompts.attempt(page.canvas.editing.set, label, edited, drag)

    def _set_region(self, region: Region, shape: Shape, drag: object = None) -> None:
        self._set(region, _as_json(region, shape), drag)

    def _redraw(self, region: Region, shape: Shape) -> None:
        """A node's optional shapes of other kinds are alternatives, so they go."""
        others = [
            other
            for other in self._handled
            if other.shape != region.shape and other.default is None and not other.is_variable
        ]
        self._set_all({region: _as_json(region, shape), **dict.fromkeys(others)})

    def _offer(self, pane: PreviewPane, drawn: Shape) -> None:
        """The selected node takes the region if it lacks one. Otherwise a menu asks what for."""
        page, picture, stage = self._tabs.page, pane.picture, self._panes.contents.stage
        menu, is_staged = popup_menu(pane), pane.lies_under(self._panes.stage.picture)
        regions = self._present(stage.regions) if stage and is_staged else []
        alike = [region for region in regions if SHAPES[region.shape] is type(drawn)]
        for region in alike or regions:
            kind, frame = SHAPES[region.shape], self._frame(region, drawn)
            if frame and handles.converted(drawn, kind) is not None:
                take = partial(self._redraw, region, in_frame(drawn, kind, frame, pane.view.scale))
                menu.addAction(plain_label(f"Make it the {region.name} of {region.keys[1]}"), take)
        if len(menu.actions()) == 1 and not (self._handled and isinstance(page, DiagramPage)):
            menu.actions()[0].trigger()
            menu.clear()
        elif isinstance(page, DiagramPage) and picture and picture.source:
            pictures = self._panes.pictures
            poses = {
                pictures[name].source: pose for name, pose in self._poses_on(pane, drawn).items()
            }
            results = map(pictures.get, stage.results if stage else ())
            table = next(
                (p.source for p in results if p and holds_shapes(p) and pane.lies_under(p)), ""
            )
            DrawnRegion(page.canvas, picture, drawn, pane.view.scale, poses, table).fill(menu)
        elif menu.isEmpty():
            self.message.emit("Open a graph or a program to use a region.")
        if menu.isEmpty():
            menu.deleteLater()
            pane.sketch.cancel()
        else:
            menu.aboutToHide.connect(pane.sketch.cancel)
            menu.popup(QCursor.pos())
