"""Sets up what `scripts/start` or `scripts/test` needs: a Python, `.venv` and system packages.

    python3 scripts/environment.py start [ARGUMENT...]
    python3 scripts/environment.py test

It runs on Python 3.9 and later, so that it can install a Python that is new enough for Pixloom.
"""

from __future__ import annotations

import contextlib
import csv
import hashlib
import os
import runpy
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

if sys.platform == "win32":
    import msvcrt

    PROGRAMS, SITE_PACKAGES = "Scripts", "Lib/site-packages"

    def lock(file: BinaryIO) -> None:
        file.seek(1 << 30)  # past the end, since nobody else can read a locked byte
        while True:
            with contextlib.suppress(OSError):  # each try gives up after ten seconds
                return msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)

else:
    import fcntl

    PROGRAMS, SITE_PACKAGES = "bin", "lib/python*/site-packages"

    def lock(file: BinaryIO) -> None:
        fcntl.flock(file, fcntl.LOCK_EX)


ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / PROGRAMS / "python"
UNFINISHED = VENV / "unfinished"
"""Exists while pip runs. A pip that was killed may have left anything behind."""

system = SimpleNamespace(**runpy.run_path(str(ROOT / "app" / "system_packages.py")))
Package = system.Package

TEST_PROGRAMS = {
    "cmake": Package("cmake", "cmake"),
    "g++": Package("g++", "gcc-c++"),
    "gcc": Package("gcc", "gcc libasan libubsan"),
    "make": Package("make", "make"),
    "qemu-aarch64": Package("qemu-user", "qemu-user"),
    "readelf": Package("binutils", "binutils"),
}
TEST_FILES = {
    "include/png.h": Package("libpng-dev", "libpng-devel"),
    "share/fonts/*/*": Package("fonts-dejavu-core", "dejavu-sans-fonts"),
}
"""Patterns below /usr."""
ONNX_RUNTIME_HEADER = "include/onnxruntime/**/onnxruntime_c_api.h"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def output_of(*command: str | Path) -> str | None:
    """What a command prints, or None if it fails or can't be started."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError:
        return None
    return None if done.returncode else done.stdout.strip()


def install_system_packages(user: str, missing: Mapping[str, Any]) -> None:
    """Install the package of each missing thing, or else say how to. `user` is what needs them."""
    if not missing or sys.platform != "linux":
        return
    say(f"This system lacks what {user} needs: {', '.join(missing)}.")
    # Without a terminal, sudo must not wait for a password.
    sudo = [] if os.geteuid() == 0 else ["sudo"] if sys.stdin.isatty() else ["sudo", "-n"]
    commands = [[*sudo, *command] for command in system.install_commands(missing.values())]
    if shutil.which(commands[0][0]):
        for command in commands:
            say(f"Running: {' '.join(command)}")
            environment = {"DEBIAN_FRONTEND": "noninteractive", **os.environ}
            done = subprocess.run(command, stdout=sys.stderr, env=environment, check=False)
        if done.returncode == 0:  # one unreachable source fails the update, but not the install
            return
    say(f"They could not be installed. {system.install_advice(missing.values())}")


def missing_for_tests() -> dict[str, Any]:
    programs = {name: p for name, p in TEST_PROGRAMS.items() if not shutil.which(name)}
    files = {p.apt: p for pattern, p in TEST_FILES.items() if not any(Path("/usr").glob(pattern))}
    return programs | files | system.missing_qt_libraries("offscreen")


def install_onnx_runtime_header() -> None:
    """For the tests of the emitted glue. The wheel has ONNX Runtime's library, but no header."""
    prefix = VENV / "onnxruntime"
    if any(any(root.glob(ONNX_RUNTIME_HEADER)) for root in (prefix, Path("/usr"))):
        return
    if not shutil.which("micromamba"):
        say("Without micromamba or ONNX Runtime's C header, the tests of its glue are skipped.")
        return
    say(f"Installing ONNX Runtime's C header into {prefix} ...")
    create = ["micromamba", "create", "--yes", "--quiet", "--no-deps", "--prefix", str(prefix)]
    package = ["--channel", "conda-forge", "onnxruntime-cpp[version='>=1.16',build=*cpu]"]
    if subprocess.run([*create, *package], stdout=sys.stderr, check=False).returncode:
        say("That failed, so the tests of its glue are skipped.")


def opens_editor(arguments: Sequence[str]) -> bool:
    """Whether `pixloom` takes these arguments for the editor, and not for another command."""
    if not arguments or arguments[0] == "edit":
        return True
    is_command = (ROOT / "app" / "cli" / f"{arguments[0]}.py").is_file()
    return not is_command and Path(arguments[0]).exists()


def supported_version(python: str | Path) -> str | None:
    """Such as "3.11", if this Python is new enough."""
    code = "import sys; assert sys.version_info >= (3, 11); print('%d.%d' % sys.version_info[:2])"
    return output_of(python, "-c", code)


def base_python() -> str:
    """A Python that is new enough and can make an environment. Debian ships that part apart."""
    names = [sys.executable, "python3.14", "python3.13", "python3.12", "python3.11"]

    def usable() -> str | None:
        new_enough = filter(supported_version, names)
        found = (name for name in new_enough if output_of(name, "-m", "ensurepip", "--version"))
        return next(found, None)

    if python := usable():
        return python
    name = f"python{next(filter(None, map(supported_version, names)), '3.11')}"
    install_system_packages("Pixloom", {f"{name} with venv": Package(f"{name}-venv", name)})
    return usable() or sys.exit(
        "Pixloom needs Python 3.11 or later, with its venv module. If you have one that isn't on "
        "the PATH, set PYTHON to it."
    )


def site_packages() -> list[Path]:
    return sorted(VENV.glob(f"{SITE_PACKAGES}/*"))


def fingerprint() -> str:
    """Changes when the requirements do, the clone moves, or a package or a program goes."""
    present = [p for p in (*site_packages(), *sorted(VENV.glob(f"{PROGRAMS}/*"))) if p.exists()]
    names = [str(path) for path in present if path.name != "__pycache__"]
    return hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + repr(names).encode()).hexdigest()


def is_whole() -> bool:
    """Whether every installed package has its files. pip looks only for their metadata."""
    for info in (path for path in site_packages() if path.suffix == ".dist-info"):
        if not (info / "RECORD").is_file():
            return False
        rows = csv.reader((info / "RECORD").read_text(encoding="utf-8").splitlines())
        if not all((info.parent / row[0]).exists() for row in rows if not row[0].endswith(".pyc")):
            return False
    return True


def is_repairable() -> bool:
    """Whether pip can bring the environment up to date, which keeps what its user added."""
    has_pip = supported_version(PYTHON) and output_of(PYTHON, "-m", "pip", "--version")
    return bool(has_pip) and not UNFINISHED.exists() and is_whole()


def install_python_packages(for_tests: bool) -> None:
    stamps = [VENV / "installed", *[VENV / "installed-for-tests"] * for_tests]
    if stamps[-1].is_file() and stamps[-1].read_text() == fingerprint():
        return
    if not is_repairable():
        python = base_python()
        say(f"{VENV} is incomplete; making it anew." if VENV.exists() else f"Making {VENV}.")
        subprocess.run([python, "-m", "venv", "--clear", VENV], check=True)
    say(f"Installing Pixloom into {VENV} ...")
    UNFINISHED.touch()
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", "." + "[dev]" * for_tests]
    done = subprocess.run(pip, cwd=ROOT, stdout=sys.stderr, check=False)
    if done.returncode >= 0:
        UNFINISHED.unlink()
    done.check_returncode()
    # An editable install leaves the source without bytecode, which every start would then compile.
    sources = ["app", "kernels", "runtime"]
    subprocess.run([PYTHON, "-m", "compileall", "-qq", *sources], cwd=ROOT, check=False)
    for stamp in stamps:
        stamp.write_text(fingerprint())


def main(command: str, *arguments: str) -> None:
    with Path(__file__).open("rb") as file:  # two commands must not make the environment at once
        lock(file)
        if command == "test":
            install_system_packages("the test suite", missing_for_tests())
        elif opens_editor(arguments) and (platform := system.qt_platform()):
            install_system_packages("the editor", system.missing_qt_libraries(platform))
        try:
            install_python_packages(for_tests=command == "test")
        except subprocess.CalledProcessError:
            sys.exit("The installation failed; the cause is above.")
        if command == "test":
            install_onnx_runtime_header()


if __name__ == "__main__":
    main(*sys.argv[1:])
