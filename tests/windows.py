"""Tells a test that can't run on Windows from one that fails there."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

_NOT_FOUND, _NO_RIGHT_TO_LINK = 2, 1314

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
"""For a test that wouldn't just fail: on Windows, sending SIGINT ends the process at once."""


def lacks_posix(failure):
    """Whether the test's own code, and not Pixloom's, asked for what only POSIX systems have."""
    files = [Path(entry.path) for entry in failure.traceback]
    ours = [f for f in files if f.is_relative_to(ROOT) and not f.is_relative_to(ROOT / ".venv")]
    if not ours or not ours[-1].is_relative_to(ROOT / "tests"):
        return False
    error, code = failure.value, getattr(failure.value, "winerror", None)
    if files[-1] == Path(subprocess.__file__):  # gcc, make or sh; preexec_fn; a signal
        return code == _NOT_FOUND or isinstance(error, ValueError)
    if isinstance(error, AttributeError):  # os.fork, signal.SIGKILL
        return getattr(error.obj, "__name__", "") in ("os", "signal")
    return code == _NO_RIGHT_TO_LINK or "cannot find context for 'fork'" in str(error)
