"""Emits, compiles and runs C for the tests."""

import subprocess

import numpy as np
import pytest

from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.emit.emission import emit
from pixloom.runtime.emit.emittable import of_document
from pixloom.runtime.emit.emulators import emulator_command
from pixloom.runtime.emit.folder import EmitError
from pixloom.runtime.targets import TARGETS

STRICT = ["-std=c11", "-Wall", "-Wextra", "-Werror"]
SANITISED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def run(*command, cwd=None, status=0, **options):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, check=False, **options
    )
    assert done.returncode == status, done.stderr[:6000].decode(errors="replace")
    return done


def subject_of(path, settings=None):
    workspace = Workspace(path.parent)
    return of_document(workspace.open(path), workspace, settings or {})


def emit_file(path, out, form="c", taps=()):
    """Gives the report."""
    lines = []
    emit(subject_of(path), out, form, taps, lines.append)
    return "\n".join(lines)


def load_frames(path):
    """Each of the arrays that follow each other in a file."""
    frames = []
    with path.open("rb") as file:
        while file.peek(1):
            frames.append(np.load(file))
    return frames


def needs_emulator(target):
    try:
        emulator_command(TARGETS[target])
    except EmitError as error:
        pytest.skip(str(error))
