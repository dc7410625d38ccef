"""Opens what `check` and `tune` are given: a program, a graph, an application or a model file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pixloom.runtime.batch import application
from pixloom.runtime.batch.options import RunOptions
from pixloom.runtime.documents.document import Document, kind_of
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, Place
from pixloom.runtime.execution.runner import Backend
from pixloom.runtime.model.archive import PackedWorkspace, open_file
from pixloom.runtime.model.settings import SettingError
from pixloom.runtime.model.validation import programs_of
from pixloom.runtime.review import expectations
from pixloom.runtime.review.checking import Review


@dataclass(frozen=True)
class Call:
    """What the command line says."""

    file: Path
    inlets: Mapping[str, Path] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    expected: Path | None = None
    """The expectations' file, if it isn't the one beside the program."""
    backend: Backend = "native"
    jobs: int | None = None


def one_program(call: Call, usage: str = "", keep: bool = False) -> Review:
    """An application is refused, with the `usage` for its programs. Raises as `Review` does."""
    document, workspace = open_file(call.file)
    if document.kind == "app":
        files = ", ".join(each.path.name for each in programs_of(document, workspace)[0].values())
        raise SettingError(
            f"{call.file.name} is an application, and each of its programs has samples of its own; "
            f"run `pixloom {usage}` for {files or 'a program'}"
        )
    return _review(call, document, workspace, keep)


def marked_programs(call: Call) -> tuple[list[Review], list[str]]:
    """The programs of which something is expected, and the names of an application's others."""
    document, workspace = open_file(call.file)
    if document.kind != "app":
        review = _review(call, document, workspace)
        review.require_marks()
        return [review], []
    if call.expected:
        raise SettingError("--expected is for one program, and an application may have several")
    reviews, unmarked = [], []
    options = RunOptions(Path(), call.inlets, call.settings)
    for program in application.programs(document, workspace, options):
        if any(expectations.read(expectations.path_for(program.document.path)).samples.values()):
            own = replace(call, inlets=program.options.inlets, settings=program.options.settings)
            reviews.append(_review(own, program.document, workspace))
        else:
            unmarked.append(program.document.name)
    if not reviews:
        message = "nothing is expected of its programs yet; run `pixloom check PROGRAM --accept`"
        raise DocumentError([Diagnostic(Place(document.path), message)])
    return reviews, unmarked


def _review(call: Call, document: Document, workspace: Workspace, keep: bool = False) -> Review:
    path = call.expected.absolute() if call.expected else expectations.path_for(document.path)
    owner = expectations.document_for(path)
    if kind_of(owner) not in ("graph", "program") or expectations.path_for(owner) != path:
        # So that a slip can't make --accept replace a document.
        raise SettingError(
            f"{path.name} isn't named like {expectations.path_for(document.path).name}"
        )
    if isinstance(workspace, PackedWorkspace) and not (call.inlets or path.exists()):
        raise SettingError(
            f"{call.file.name} is a model file, which holds no samples, and there is no {path}; "
            "pass its program's expectations with --expected"
        )
    return Review(
        document, workspace, call.inlets, call.settings, expected=expectations.read(path),
        backend=call.backend, jobs=call.jobs, keep=keep,
    )  # fmt: skip
