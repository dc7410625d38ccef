"""Digests of all that an output depends on, so that a change redoes only what it affects."""

from __future__ import annotations

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from pixloom import __version__
from pixloom.runtime.model.typed import Model


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=_plain).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def stamp(path: Path) -> tuple[Any, ...]:
    """What tells that an input changed, unread. No tool can put a file's ctime back."""
    try:
        status = path.stat()
    except OSError:
        return (str(path),)
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def recipes(model: Model) -> dict[str, str]:
    """For each outlet, a digest of the kernels, parameters and values on the way to it."""
    flat, found = model.flat, {}
    code = {file: _code(Path(file)) for file in {n.kernel.file for n in flat.nodes.values()}}
    steps = {
        name: digest(name, node.operation, code[node.kernel.file], node.params, node.inputs)
        for name, node in flat.nodes.items()
    }
    for outlet, tensor in flat.outputs.items():
        nodes = model.upstream([tensor])
        read = sorted({tensor, *(t for name in nodes for t in flat.nodes[name].inputs.values())})
        values = [
            (flat.values[t].parameter.dtype, flat.values[t].value) for t in read if t in flat.values
        ]
        found[outlet] = digest(__version__, tensor, [steps[name] for name in nodes], values)
    return found


def _code(file: Path) -> list[str]:
    """A kernel's file, and the neighbours that it names and so may import."""
    unseen = {path.stem: path for path in sorted(file.parent.glob("[!.]*.py")) if path != file}
    pending, digests = [file] if file.is_file() else [], []
    while pending:
        content = pending.pop().read_bytes()
        digests.append(hashlib.sha256(content).hexdigest())
        words = set(re.findall(r"\w+", content.decode(errors="replace")))
        pending += [unseen.pop(name) for name in sorted(words & unseen.keys())]
    return digests


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, Path):
        return file_digest(value) if value.is_file() else str(value)
    return str(value)
