"""What the editor remembers about its user: the theme, the layout, and workspaces."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

from pixloom.app.user_data.example import data_folder

_MOST_RECENT = 10


def workspace_key(root: Path) -> str:
    return hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:24]


def _settings() -> QSettings:
    return QSettings(str(data_folder() / "editor.ini"), QSettings.Format.IniFormat)


def recall(key: str) -> Any:
    return _settings().value(key)


def recall_list(key: str) -> list[str]:
    items: Any = _settings().value(key, [], list)
    return [item for item in items or () if isinstance(item, str)]


def remember(key: str, value: object) -> None:
    _settings().setValue(key, value)


def recent_workspaces() -> list[Path]:
    """The workspaces that were opened and still exist, the latest first."""
    return [path for path in map(Path, recall_list("recent")) if path.is_dir()]


def note_visit(root: Path) -> None:
    before = recall_list("recent")
    if before[:1] != [str(root)]:  # writing waits for the disk, and this is part of the start
        remember("recent", list(dict.fromkeys([str(root), *before]))[:_MOST_RECENT])


def is_trusted(root: Path) -> bool:
    """Whether the workspace's kernels may run. The example's are our own."""
    is_example = root.resolve() == (data_folder() / "example").resolve()
    return is_example or recall(f"{workspace_key(root)}/trusted") == "yes"


def trust(root: Path) -> None:
    remember(f"{workspace_key(root)}/trusted", "yes")
