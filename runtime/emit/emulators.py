"""Runs what was built for a target: on this machine if that can, or else under its emulator."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pixloom.runtime.compiler.toolchain import cache
from pixloom.runtime.emit.folder import EmitError
from pixloom.runtime.targets import Target

_NATIVE = {("linux", "x86_64"): "x86_64-linux-musl", ("win32", "AMD64"): "x86_64-windows-gnu"}


def emulator_command(target: Target) -> list[str]:
    """What goes before the built file. Raises EmitError if the emulator isn't installed."""
    if not target.emulator or target.triple == _NATIVE.get((sys.platform, platform.machine())):
        return []
    program, *options = target.emulator.command.split()
    if path := shutil.which(program) or shutil.which(f"{program}-static"):
        return [path, *options]
    package = target.emulator.package
    raise EmitError(
        f"a check runs this build under {program}, which is missing; install the package "
        f"{package} (on Debian or Ubuntu: apt install {package})"
    )


def run_built(
    target: Target, built: Path, arguments: Sequence[str], folder: Path
) -> subprocess.CompletedProcess[str]:
    """`folder` is its working folder."""
    emulator = emulator_command(target)
    settings = _wine_settings() if emulator and target.system == "windows" else {}
    return subprocess.run(
        [*emulator, str(built), *arguments], cwd=folder, env=os.environ | settings,
        stdin=subprocess.DEVNULL, capture_output=True, check=False, encoding="utf-8",
        errors="replace",
    )  # fmt: skip


def _wine_settings() -> dict[str, str]:
    """A Wine of Pixloom's own, which leaves the user's alone and opens no window."""
    prefix = cache.folder().with_name("wine").absolute()
    prefix.mkdir(parents=True, exist_ok=True)
    unwanted = "winedbg.exe,winemenubuilder.exe,mscoree,mshtml"
    return {
        "WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": f"{unwanted}=d",
        "DISPLAY": "",
    }  # fmt: skip
