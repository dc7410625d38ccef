"""Loads Qt.py, through which NodeGraphQt reaches Qt, without most of its cost.

Qt.py copies some hundred classes from every Qt module, and PySide6 builds each class when it is
first named. Its configuration hook can shorten that list, so here each is fetched when it is used.
"""

from __future__ import annotations

import functools
import importlib
import sys
from types import SimpleNamespace
from typing import Any

_MODULES = ("QtCore", "QtGui", "QtSvg", "QtWidgets")
_HOOK = "QtSiteConfig"


def _no_members(members: dict[str, list[str]]) -> None:
    members.clear()
    members.update({name: [] for name in _MODULES})


def _no_font_wrapper(members: dict[str, dict[str, Any]]) -> None:
    """NodeGraphQt doesn't use it, and making it has PySide6 parse all its signatures."""
    members["PySide6"].pop("QFont", None)


def load_lazily() -> None:
    if "Qt" in sys.modules:
        return
    hook: Any = SimpleNamespace(
        update_members=_no_members, update_compatibility_members=_no_font_wrapper
    )
    sys.modules[_HOOK] = hook
    try:
        shim = importlib.import_module("Qt")
    finally:
        del sys.modules[_HOOK]
    for name in _MODULES:
        real = importlib.import_module(f"PySide6.{name}")
        vars(getattr(shim, name))["__getattr__"] = functools.partial(getattr, real)
