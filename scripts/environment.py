"""Creates `.venv`, and installs Qt's system libraries. `start` and `test` call it."""

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# A library that Qt loads, and its package for apt and for dnf.
QT_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
}


def install_python_packages(extras: str) -> None:
    """Install, unless this `pyproject.toml` has been installed with these extras."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed{extras.strip('[]')}"
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing Pixloom into {VENV} ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    subprocess.run(pip, cwd=ROOT, stdout=sys.stderr, check=True)
    # An editable install leaves the source without bytecode, which every start would then compile.
    sources = ["app", "kernels", "runtime"]
    subprocess.run([PYTHON, "-m", "compileall", "-q", *sources], cwd=ROOT, check=True)
    stamp.write_text(digest)


def is_missing(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return True
    return False


def install_qt_libraries() -> None:
    missing = [name for name in QT_LIBRARIES if is_missing(name)] if sys.platform == "linux" else []
    if not missing:
        return
    apt, dnf = (" ".join(QT_LIBRARIES[name][i] for name in missing) for i in (0, 1))
    if shutil.which("apt-get"):
        command = f"apt-get update -qq && apt-get install -y -qq {apt}"
    elif shutil.which("dnf"):
        command = f"dnf install -y {dnf}"
    else:
        print(f"The editor needs these system libraries: {' '.join(missing)}", file=sys.stderr)
        return
    if os.geteuid() or subprocess.run(command, shell=True, stdout=sys.stderr).returncode:
        print(f"The editor needs system libraries. Run:\n  sudo sh -c '{command}'", file=sys.stderr)


if __name__ == "__main__":
    try:
        install_python_packages("".join(sys.argv[1:]))
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; the cause is above.")
    install_qt_libraries()
