"""The numbers that a search varies: their ranges, and the edits that put values into documents."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.language.shapes import is_shape
from pixloom.runtime.limits import MAX_TUNED
from pixloom.runtime.model.flat import FlatModel
from pixloom.runtime.model.flatten import flatten
from pixloom.runtime.model.settings import SettingError, full_path, present_value
from pixloom.runtime.model.typed import Model
from pixloom.runtime.review.expectations import is_number
from pixloom.runtime.review.results import columns_of

_WIDE = 300
"""A range is searched by its logarithm if its ends have a greater ratio, with 1 in place of 0."""
_UNBOUNDED = 1e9
"""A bound past this comes from the element type, and says nothing about useful values."""
_MOST_PARTS = 32
"""Of a longer list, only so many numbers are offered."""
_REACH = 20
"""With no bound, the range ends at this multiple or fraction of the present value."""
_PLACING, _MOVE = {"x", "y", "x1", "y1", "x2", "y2", "left", "top", "angle"}, 45
"""These fields of a shape have no natural zero, and reach so many pixels or degrees each way."""


@dataclass(frozen=True)
class Tunable:
    """One number: a variable, a parameter, or an item or a field of one."""

    name: str
    path: str
    part: int | str | None
    low: float
    high: float
    step: int | None
    """1 for whole numbers, and 2 for odd ones."""
    present: float
    is_compiled: bool = False
    """Each of its values compiles, so it can be swept but not searched."""

    @property
    def _offset(self) -> float | None:
        """What is added before the logarithm is taken, or None on a linear scale."""
        if self.low > 0 and self.high > _WIDE * self.low:
            return 0
        return 1 if self.low == 0 and self.high > _WIDE else None

    def place_of(self, value: float) -> float:
        """From 0 at the low end to 1 at the high one."""
        ends = value, self.low, self.high
        offset = self._offset
        at, low, high = ends if offset is None else (math.log(end + offset) for end in ends)
        return (at - low) / (high - low)

    def value_at(self, place: float) -> float:
        """Rounded, so that it reads well in a document."""
        if (offset := self._offset) is None:
            value, scale = self.low + place * (self.high - self.low), self.high - self.low
        else:
            ratio = (self.high + offset) / (self.low + offset)
            scale = (self.low + offset) * ratio**place
            value = scale - offset
        if self.step:
            return int(self.low + self.step * round((value - self.low) / self.step))
        return min(max(round(value, 3 - math.floor(math.log10(scale))), self.low), self.high)


def choose(model: Model, wanted: Sequence[str]) -> list[Tunable]:
    """Each is `NAME` or `NAME=LOW:HIGH`. Raises SettingError."""
    if len(wanted) > MAX_TUNED:
        raise SettingError(f"a search varies at most {MAX_TUNED} numbers")
    chosen = [named(model, text) for text in wanted]
    for each in (each for each in chosen if each.is_compiled):
        raise SettingError(f"{each.name} is no tunable: it is compiled in")
    if len({(each.path, each.part) for each in chosen}) < len(chosen):
        raise SettingError("one number is named twice")
    return chosen


def every(model: Model) -> Iterator[Tunable]:
    """The numbers that can be varied. Those of the nodes that lead to a table come first.

    A zero with no range of its own may reach from 0 to 1.
    """
    flat = model.flat
    measuring = set(model.upstream(flat.outputs[outlet] for outlet in columns_of(model)))
    nodes = sorted(flat.nodes.values(), key=lambda node: node.name not in measuring)
    parameters = (f"{node.name}.{key}" for node in nodes for key in node.params)
    for path in filter(flat.settable.__contains__, (*flat.values, *parameters)):
        value = present_value(flat, path)
        parts = getattr(value, "_fields", range(len(value))) if isinstance(value, tuple) else ()
        for name in [f"{path}[{part}]" for part in parts[:_MOST_PARTS]] or [path]:
            for text in (name, f"{name}=0:1"):
                with contextlib.suppress(SettingError):
                    yield named(model, text)
                    break


def named(model: Model, text: str) -> Tunable:
    """From `NAME` or `NAME=LOW:HIGH`. Raises SettingError."""
    name, _, span = text.partition("=")
    found = re.fullmatch(r"(.+)\[(\w+)\]", name)
    path = full_path(model.flat, found[1] if found else name)
    value = present_value(model.flat, path)
    if value is None:
        raise SettingError(f"{name} has no value to start from; give it one")
    is_compiled = path not in model.tunables
    parameter = model.tunables.get(path) or model.flat.settable[path]
    owner, _, key = path.rpartition(".")
    node = model.flat.nodes.get(owner)
    if is_compiled and path not in model.flat.values and not (node and key in node.params):
        raise SettingError(f"{name} is no tunable: a wire brings it")
    if is_compiled and parameter.kind == "choice":
        raise SettingError(f"{name} is no tunable: it is compiled in")
    part: int | str | None = None
    if isinstance(value, tuple):
        parts = getattr(value, "_fields", range(len(value)))
        part = next((each for each in parts if found and str(each) == found[2]), None)
        if part is None:
            listed = " or ".join(f"'{path}[{each}]'" for each in parts[:5])
            raise SettingError(f"{path} has several numbers; name one, as in {listed}")
        value = value[part] if isinstance(part, int) else getattr(value, part)
    if not is_number(value) or parameter.kind == "choice" or (found and part is None):
        raise SettingError(f"{name} is no number, so it has no range to search")
    low, high = (-math.inf, math.inf) if parameter.shape else parameter.bounds
    kind = parameter.dtype
    is_whole = isinstance(kind, DType) and kind.is_integer and not parameter.shape
    if span:
        try:
            least, most = map(float, span.split(":"))
        except ValueError:
            raise SettingError(f"{name}: {span!r} is no range such as 0.5:2") from None
        if not (low <= least < most <= high and math.isfinite(most - least)):
            raise SettingError(f"{name}: a range must rise, from {low:g} at least to {high:g}")
        low, high = least, most
    elif part in _PLACING:
        low, high = value - _MOVE, value + _MOVE
    elif max(-low, high) > _UNBOUNDED:
        if not (reach := max(_REACH * abs(value), 1000 * is_whole)):
            raise SettingError(f"{name} has no range of its own; give it one, as in {name}=0:100")
        low = low if low >= -_UNBOUNDED else value / _REACH if value > 0 else -reach
        high = high if high <= _UNBOUNDED else reach
    step = None
    if is_whole:
        step, low = 1 + parameter.odd, math.ceil(low) | parameter.odd
        high = low + (high - low) // step * step
    if low >= high:
        raise SettingError(f"{name}: its range has no two values")
    return Tunable(name, path, part, low, high, step, value, is_compiled)


def values_of(
    flat: FlatModel, tunables: Sequence[Tunable], numbers: Sequence[float]
) -> dict[str, Any]:
    """The whole value of each path, with these numbers in it."""
    values: dict[str, Any] = {}
    for each, number in zip(tunables, numbers, strict=True):
        whole = values.get(each.path, present_value(flat, each.path))
        if each.part is None:
            values[each.path] = number
        elif is_shape(type(whole)):
            values[each.path] = whole._replace(**{str(each.part): number})
        else:
            values[each.path] = tuple(number if i == each.part else v for i, v in enumerate(whole))
    return values


Changes = dict[Path, dict[tuple[str, ...], Any]]
"""For each document, the JSON value to put at each path of keys."""


def edited(document: Document, workspace: Workspace, values: Mapping[str, Any]) -> list[Document]:
    """The documents that hold these values, with them put in. Nothing is saved."""
    return list(_applied(workspace, changes_for(document, workspace, values)).values())


def changes_for(document: Document, workspace: Workspace, values: Mapping[str, Any]) -> Changes:
    """Where these values go.

    Raises EditError if that would change other values too, as in a graph that is used twice.
    """
    flat = flatten(document, workspace)
    graphs = {graph.name: graph.document for graph in flat.subgraphs[1:]}
    changes: Changes = {}
    for path, value in values.items():
        owner, _, key = path.rpartition(".")
        parent, _, node = owner.rpartition(".")
        holder = graphs.get(parent, document)
        keys = ("nodes", node, "params", key) if owner else ("variables", key, "value")
        changes.setdefault(holder.path, {})[keys] = edits.as_json(value)
    changed = {graph.document.path: graph.document for graph in flat.subgraphs}
    changed |= _applied(workspace, changes)
    after = flatten(changed[document.path], Workspace(workspace.root, changed, workspace.trusted))
    wanted = flatten(document, workspace, values)
    if after.faults or _numbers(after) != _numbers(wanted):
        raise edits.EditError(
            "the values can't be saved without changing others, as in a graph that is used "
            "twice; make each a variable of its graph, and tune that"
        )
    return changes


def _applied(workspace: Workspace, changes: Changes) -> dict[Path, Document]:
    return {path: edits.put_all(workspace.open(path), each) for path, each in changes.items()}


def _numbers(flat: FlatModel) -> list[str]:
    parameters = [repr(node.params) for node in flat.nodes.values()]
    return parameters + [repr(np.asarray(each.value)) for each in flat.values.values()]
