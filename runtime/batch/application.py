"""What an application adds to its programs: their share of the options, and the display frame."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from pixloom.runtime.batch.batch import Batch
from pixloom.runtime.batch.fingerprint import digest, stamp
from pixloom.runtime.batch.folder import OutputFolder, Target, partial_in, staged
from pixloom.runtime.batch.request import Program, Request
from pixloom.runtime.batch.worker import Worker
from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import DocumentError, unknown
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media import outlets
from pixloom.runtime.media.display import compose
from pixloom.runtime.model.flatten import flatten
from pixloom.runtime.model.settings import SettingError
from pixloom.runtime.model.validation import display_faults, programs_of

DISPLAY = "display.png"
T = TypeVar("T")


def programs(document: Document, workspace: Workspace, request: Request) -> list[Program]:
    """A name in `--in` or `--set` may start with a program's, or else goes to all that have it."""
    documents, faults = programs_of(document, workspace)
    flats = {name: flatten(program, workspace) for name, program in documents.items()}
    if faults := faults + [fault for flat in flats.values() for fault in flat.faults]:
        raise DocumentError(faults)

    def can_set(program: str, name: str) -> bool:
        flat = flats[program]
        return name in flat.settable or any(path.endswith(f".{name}") for path in flat.values)

    inlets = _share(request.inlets, "inlet", documents, lambda p, n: n in documents[p].sources)
    settings = _share(request.settings, "variable or parameter", documents, can_set)
    found = [
        Program(each, workspace, replace(request, inlets=inlets[n], settings=settings[n]), f"{n}/")
        for n, each in documents.items()
    ]
    if faults := display_faults(document, {p.document.name: p.model for p in found}):
        raise DocumentError(faults)
    return found


def _share(
    given: Mapping[str, T],
    what: str,
    documents: Mapping[str, Document],
    has: Callable[[str, str], bool],
) -> dict[str, dict[str, T]]:
    shares: dict[str, dict[str, T]] = {program: {} for program in documents}
    for name, value in given.items():
        own = {p: name.removeprefix(f"{p}.") for p in documents if name.startswith(f"{p}.")}
        takers = {p: local for p, local in own.items() if has(p, local)}
        if not (takers := takers or {p: name for p in documents if has(p, name)}):
            known = [f"{p}.{inlet}" for p, each in documents.items() for inlet in each.sources]
            raise SettingError(unknown(what, name, known if what == "inlet" else ()))
        for program, local in takers.items():
            shares[program][local] = value
    return shares


def write_display(display: schema.Display, batches: Sequence[Batch], folder: OutputFolder) -> None:
    """The panes show the first frame of each program's first sound task."""
    shown = {pane.show.rpartition(".")[0] for pane in display.panes}
    firsts = [
        (batch.program, batch.order, task)
        for batch in batches
        if batch.program.document.name in shown and (task := batch.first_sound_task)
    ]
    sources = [
        (program.targets(task), program.inlets, [stamp(files[0]) for files in task.files.values()])
        for program, _, task in firsts
    ]
    target = Target(digest(DISPLAY), digest(display, sources))
    if folder.present(target) and not any(batch.program.is_live for batch in batches):
        return
    images: dict[str, NDArray] = {}
    for program, order, task in firsts:
        arrays = Worker(program.document, program.workspace, order, 1).first_frame(task)
        images |= {f"{program.document.name}.{name}": array for name, array in arrays.items()}
    partial = partial_in(folder.staging)
    with outlets.writing(folder.root / DISPLAY):
        outlets.append(partial, "png", compose(display, images))
        file = staged(partial, DISPLAY)
    folder.place(file, target)
