"""The stage: the large pane that shows the selected block's result, and what can be set on it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Setting:
    """A parameter that is set on the picture. The window reads its value from the document."""

    name: str
    keys: tuple[str, ...]
    """Where the document has its value: in a node, or in the variable that feeds it."""
    default: Any = field(hash=False)
    """Its JSON value where the document has none."""


@dataclass(frozen=True)
class Region(Setting):
    """A shape parameter."""

    shape: str
    is_variable: bool
    """A variable holds a list of the numbers, where a parameter holds an object of the fields."""
    pose: str = ""
    """The picture whose first row is the frame that it is given in."""
    is_used: bool = True
    """False if the kernel ignores it, as it does a default whose place another shape takes."""


@dataclass(frozen=True)
class Level(Setting):
    """A parameter that is a pixel's value, of a kernel that gives a mask."""

    bounds: tuple[float, float]
    is_whole: bool


@dataclass(frozen=True)
class Stage:
    """Pictures are named as in `Pictures.pictures`, where a fault may leave one out."""

    title: str
    base: str
    """The image that all else lies over. Empty if there is none."""
    layers: tuple[str, ...] = ()
    """Images, masks, labels and tables of shapes, the lowest first."""
    results: tuple[str, ...] = ()
    """All that the block gives, whether or not it lies over the base."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """For a table with a `label` column, the label image that has its objects."""
    regions: tuple[Region, ...] = ()
    levels: tuple[Level, ...] = ()
    histogram: str = ""
    """The image whose values the levels are compared with."""
