"""Takes PySide6's hook for `from __feature__ import ...` out of Python's imports.

The hook reads the source of every module that is imported after PySide6, to see whether it uses Qt.
That delays the editor's start, and nothing here selects a feature.
"""

from __future__ import annotations

import builtins

import PySide6.QtCore  # noqa: F401  # it installs the hook


def drop_feature_hook() -> None:
    names = vars(builtins)
    if names["__import__"].__name__ == "__feature_import__" and "__orig_import__" in names:
        names["__import__"] = names["__orig_import__"]
