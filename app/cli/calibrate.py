"""`pixloom calibrate`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated

import typer

from pixloom.runtime.execution import calibration


def calibrate(
    boards: Annotated[
        list[Path], typer.Argument(help="Pictures of a chessboard: a folder, a video or files.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The camera's file, such as a.yml.")],
    plane: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A picture of the board lying where parts will be."),
    ] = None,
    square: Annotated[
        float | None, typer.Option(metavar="MM", help="A square's side, which --plane needs.")
    ] = None,
    corners: Annotated[
        str, typer.Option(metavar="9x6", help="Use only whole boards with these inner corners.")
    ] = "",
) -> None:
    """Solve for a camera's lens, and for millimetres on a plane, and save them for read_camera."""
    if not (size := re.fullmatch(r"(\d+)\s*[xX×]\s*(\d+)", corners or "0x0")):
        raise typer.BadParameter(f"{corners!r} isn't like 9x6", param_hint="--corners")
    if plane and square is None:
        raise typer.BadParameter("it needs --square, in millimetres", param_hint="--plane")
    if out.suffix.lower() not in (".yml", ".yaml"):  # so that a slip overwrites no picture
        raise typer.BadParameter(f"{out} doesn't end in .yml or .yaml", param_hint="--out")
    source = boards[0] if len(boards) == 1 else boards
    found = calibration.calibrate(source, square, plane, int(size[1]), int(size[2]))
    camera = found.camera
    camera.save(out)
    for view in found.views:
        print(f"{view.name}: {view.fault or f'{view.corners} corners, {view.error:.3f} px'}")
    used = sum(view.fault is None for view in found.views)
    print(f"focal length {camera.fx:.1f}, {camera.fy:.1f}; centre {camera.cx:.1f}, {camera.cy:.1f}")
    print(f"{out}: reprojection error {camera.error:.3f} px, over {used} pictures")
