"""Installs a wheel or a git URL into a new environment, and uses it away from the checkout.

python .ci/check_install.py dist/pixloom-*.whl
"""

import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

OWN_MODULES = ("app.py", "kernels/__init__.py", "resources.py", "runtime.py")
"""A user's own, named like our source folders. Nothing may import them."""
WITNESS = """
import pathlib

import pixloom as px

@px.host
def witness(src: px.Image[px.u8]) -> px.Image[px.u8]:
    pathlib.Path(__file__).with_suffix(".ran").touch()
    return src
"""
PATIENCE = 120


def check(requirement: str, folder: Path) -> None:
    venv.create(folder / "venv", with_pip=True, symlinks=True)
    python, pixloom = (folder / "venv" / "bin" / name for name in ("python", "pixloom"))
    subprocess.run([python, "-m", "pip", "install", "--quiet", requirement], check=True)

    own, example = folder / "own", folder / "home" / "example"
    for name in OWN_MODULES:
        (own / name).parent.mkdir(parents=True, exist_ok=True)
        (own / name).write_text(f"import os; print('{name} was imported'); os._exit(9)\n")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "PYTHONPATH"):
        os.environ.pop(name, None)
    os.environ.update(PIXLOOM_HOME=str(folder / "home"), PIXLOOM_CACHE=str(folder / "cache"))
    os.chdir(own)

    program = example / "edges.program.json"
    for command in (
        [pixloom],
        [python, "-m", "pixloom", "run", example / "upsample.app.json", "--out", "results"],
        [pixloom, "emit", program, "--out", "emitted"],
        ["make", "--silent", "-C", "emitted"],
        [pixloom, "build", program, "--out", "built", "--target", "host", "--check"],
    ):
        subprocess.run(command, check=True)

    # The kernel's tab previews it in a worker, so its mark shows that window and worker are up.
    kernel = example / "kernels" / "witness.py"
    kernel.write_text(WITNESS)
    editor = subprocess.Popen([pixloom, kernel], env={**os.environ, "QT_QPA_PLATFORM": "offscreen"})
    end = time.monotonic() + PATIENCE
    try:
        while not kernel.with_suffix(".ran").exists():
            if editor.poll() is not None or time.monotonic() > end:
                sys.exit("The editor showed no preview.")
            time.sleep(0.1)
    finally:
        editor.kill()
        editor.wait()
    print(f"{requirement} works on Python {sys.version.split()[0]}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        check(sys.argv[1], Path(scratch))
