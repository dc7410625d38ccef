"""Where Emit writes when it is given no folder. The editor asks too, so this loads no compiler."""

from __future__ import annotations

from pathlib import Path

from pixloom.runtime.documents.schema import EmitSettings


def configured_folder(root: Path, name: str, settings: EmitSettings, form: str | None) -> Path:
    """The configuration's folder, by default `build/NAME` in the workspace.

    A form other than the configuration's goes beside that, so that neither removes the other.
    """
    folder = root / (settings.out or f"build/{name}")
    return folder if form in (None, settings.form) else folder.parent / f"{folder.name}-{form}"
