"""Renames a document or a kernel, and makes all that uses it follow."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path
from typing import Any

from pixloom.app.chain.kernel_source import check_name, defined_kernels
from pixloom.app.project.levels import title_of
from pixloom.app.project.open_files import Change
from pixloom.app.project.project import Project
from pixloom.runtime.documents import storage, taps, uses
from pixloom.runtime.documents.document import kind_of
from pixloom.runtime.documents.edits import EditError
from pixloom.runtime.documents.workspace import PREFIX
from pixloom.runtime.review import expectations


def free_kernel_path(project: Project, name: str) -> Path:
    """Where a new kernel goes. Raises EditError."""
    check_name(name)
    path = project.root / "kernels" / f"{name}.py"
    if path.exists() or path in project.texts:
        raise EditError(f"kernels/{path.name} exists already")
    for file in project.kernel_files:
        if name in (defined_kernels(storage.read_bytes(file)) or ()):
            raise EditError(f"kernels/{file.name} has a kernel of that name already")
    return path


def rename(project: Project, path: Path, name: str) -> Path:
    """Rename a file. Its users change on disk too, so that the workspace stays consistent.

    Raises PixloomError or OSError.
    """
    old, kind = title_of(path), kind_of(path)
    if name == old:
        return path
    if kind is None:
        return _rename_kernel(project, path, name)
    target = project.free_path(name, kind)
    expected, moved = map(expectations.path_for, (path, target))
    if moved.exists() and expected.exists():
        raise EditError(f"{moved.name} exists already")
    project.move(path, target)
    if expected.exists():
        expected.rename(moved)
    if kind == "graph":
        project.rewrite(partial(uses.operation_renamed, key="graph", old=old, new=name), True)
    elif kind == "program":
        for follow in (uses.program_renamed, taps.program_renamed):
            project.rewrite(partial(follow, old=old, new=name), True)
    return target


def _rename_kernel(project: Project, path: Path, name: str) -> Path:
    """Rename the file, and the kernel in it that has the file's name."""
    target, old, file = free_kernel_path(project, name), path.stem, project.open_text(path)
    importing = re.compile(
        rf"^\s*from\s+\.(?:{re.escape(old)}\b|\s+import\b.*\b{re.escape(old)}\b)", re.M
    )
    for other in project.kernel_files:
        if importing.search(storage.read_bytes(other).decode(errors="replace")):
            raise EditError(f"kernels/{other.name} imports {old}; take that import out first")
    if file.conflict:
        raise EditError(f"{path.name} has changed on disk; choose a version to keep first")
    project.move(path, target)
    if old in (defined_kernels(file.source) or ()):
        file.replace_source(re.sub(rf"(?m)^def {old}\b", f"def {name}", file.source))
        file.save()
        change = partial(uses.operation_renamed, key="kernel", old=PREFIX + old, new=PREFIX + name)
        project.rewrite(change, on_disk=True)
    return target


def follow_kernel(project: Project, before: dict[str, Any], after: dict[str, Any]) -> list[Path]:
    """Follow a kernel whose code has renamed it, or one of its ports or parameters.

    Returns the documents that changed. They are left unsaved, since this is a guess.
    """
    name = PREFIX + after["name"]
    changes: list[Change] = []
    if before["name"] != after["name"]:
        old = PREFIX + before["name"]
        changes.append(partial(uses.operation_renamed, key="kernel", old=old, new=name))
    for part in ("inputs", "outputs", "parameters"):
        was, now = ([item["name"] for item in side[part]] for side in (before, after))
        pairs = [(a, b) for a, b in zip(was, now, strict=False) if a != b]
        if len(was) == len(now) and all(a not in now and b not in was for a, b in pairs):
            follow = uses.output_renamed if part == "outputs" else uses.input_renamed
            changes += [partial(follow, key="kernel", name=name, old=a, new=b) for a, b in pairs]
    return sorted({path for change in changes for path in project.rewrite(change)})
