"""Keeps the layers of all panes: their styles, what they have drawn, and the selected rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pixloom.app.previews.models.colouring import LAYER_COLOURS, LayerStyle
from pixloom.app.previews.protocol.messages import Picture
from pixloom.app.previews.widgets.area_overlay import AreaOverlay
from pixloom.app.previews.widgets.overlays import ImageOverlay, Overlay, ShapeOverlay
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language.shapes import Point, Polygon, held_shapes

_AREA_OPACITY, _IMAGE_OPACITY = 0.35, 0.6


def holds_shapes(picture: Picture | None) -> bool:
    return picture is not None and bool(held_shapes(picture.type.columns or ()))


class Layers:
    def __init__(self) -> None:
        self._styles: dict[tuple[str, type], LayerStyle] = {}
        self._overlays: dict[str, dict[str, Overlay]] = {}
        """By their pane and then their picture, since a pane's tiles are for its own zoom."""

    def clear(self) -> None:
        self._styles, self._overlays = {}, {}

    def keep_only(self, panes: Sequence[str]) -> None:
        self._overlays = {pane: self._overlays[pane] for pane in panes if pane in self._overlays}

    def stack(
        self, pane: str, pictures: Mapping[str, Picture], labels: Mapping[str, str]
    ) -> list[Overlay]:
        """A pane's layers. `labels` names the label image of each table that has one."""
        old, made = self._overlays.get(pane, {}), dict[str, Overlay]()
        for name in sorted(pictures, key=lambda name: not holds_shapes(pictures[name])):
            picture, known = pictures[name], old.get(name)
            tables = (made.get(table) for table, image in labels.items() if image == name)
            shapes = next((table for table in tables if isinstance(table, ShapeOverlay)), None)
            beside = [o for n, o in (old | made).items() if n in pictures and n != name]
            if known and known.picture is picture and getattr(known, "shapes", None) is shapes:
                made[name] = known
            elif holds_shapes(picture):
                made[name] = ShapeOverlay(name, picture, self._style(name, ShapeOverlay, beside))
            elif picture.is_mask or picture.type.labels:
                made[name] = AreaOverlay(
                    name, picture, self._style(name, AreaOverlay, beside), shapes
                )
            else:
                made[name] = ImageOverlay(name, picture, self._style(name, ImageOverlay, beside))
            if shapes and Point in shapes.held and Polygon not in shapes.held:
                shapes.usual_shape = "point"  # the labels show the objects better than boxes do
        self._overlays[pane] = made
        return [made[name] for name in pictures]

    def select(self, table: str, rows: NDArray) -> None:
        for overlays in self._overlays.values():
            for overlay in overlays.values():
                if overlay.table == table:
                    overlay.select(rows)

    def _style(self, name: str, kind: type, beside: Sequence[Overlay]) -> LayerStyle:
        """A layer keeps its colour, unless one beside it has that and another is free."""
        taken = [overlay.style.colour for overlay in beside]
        colour, style = min(LAYER_COLOURS, key=taken.count), self._styles.get((name, kind))
        if style is None:
            opacity = {AreaOverlay: _AREA_OPACITY, ImageOverlay: _IMAGE_OPACITY}.get(kind, 1)
            self._styles[name, kind] = LayerStyle(colour, opacity, kind is not ImageOverlay)
        elif style.colour in taken and colour not in taken:
            self._styles[name, kind] = replace(style, colour=colour)
        return self._styles[name, kind]
