"""Overrides of variables and parameters by path, as `--set` and the Python API give them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import RunError, unknown
from pixloom.runtime.model.flat import FlatModel
from pixloom.runtime.model.flatten import flatten


class SettingError(RunError):
    """A setting names nothing that can be set."""


def full_path(flat: FlatModel, name: str) -> str:
    """The path that a name means. A variable of a nested graph may go by its name alone."""
    if name in flat.settable:
        return name
    nested = [path for path in flat.values if path.endswith("." + name)]
    if len(nested) > 1:
        raise SettingError(f"{name!r} is ambiguous; write {' or '.join(map(repr, nested[:4]))}")
    if not nested:
        raise SettingError(unknown("variable or parameter", name, flat.settable))
    return nested[0]


def flatten_with(
    document: Document, workspace: Workspace, settings: Mapping[str, Any]
) -> FlatModel:
    """The flat model with settings applied. Raises SettingError for a name that it lacks."""
    flat = flatten(document, workspace)
    if not settings:
        return flat
    try:
        paths = {full_path(flat, name): value for name, value in settings.items()}
    except SettingError:
        if flat.faults:  # a fault may have hidden the name, and is the better message
            return flat
        raise
    return flatten(document, workspace, paths)
