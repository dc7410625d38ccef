"""`pixloom [WORKSPACE | FILE]`: the editor, or with no display a headless run of the example."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from pixloom.app import system_packages
from pixloom.app.user_data.example import FIRST_DOCUMENT, example_workspace
from pixloom.runtime import collector
from pixloom.runtime.errors import PixloomError


def _require_libraries(platform: str) -> None:
    """Qt would fail to import, or abort, and name at most one of them."""
    if missing := system_packages.missing_qt_libraries(platform):
        raise PixloomError(
            f"the editor needs system libraries that are missing: {', '.join(missing)}\n"
            + system_packages.install_advice(missing.values())
        )


def edit(
    path: Annotated[
        Path | None, typer.Argument(exists=True, help="A workspace folder, or a file in one.")
    ] = None,
) -> None:
    """Open the editor. The word `edit` can be left out."""
    if platform := system_packages.qt_platform():
        _require_libraries(platform)
        with collector.paused():
            from pixloom.app.launch import launch  # Qt loads only here

        raise typer.Exit(launch(path))
    if path is not None:
        raise PixloomError("the editor needs a display; to run a document, use `pixloom run`")
    from pixloom.app.cli.run import run  # and the batch engine only here

    folder = example_workspace()
    print("There is no display, so the example runs headless. Its result:", flush=True)
    run(folder / FIRST_DOCUMENT, folder / "out")
