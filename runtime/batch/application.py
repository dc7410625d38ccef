"""What an application adds to its programs: their share of the options, and the display frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pixloom.runtime.batch.batch import Batch
from pixloom.runtime.batch.fingerprint import digest, stamp
from pixloom.runtime.batch.folder import OutputFolder, Target, partial_in, staged
from pixloom.runtime.batch.request import Program, Request
from pixloom.runtime.batch.worker import Worker
from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import DocumentError
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media import outlets
from pixloom.runtime.media.display import compose
from pixloom.runtime.model.shares import share, share_settings
from pixloom.runtime.model.validation import display_faults, programs_of

DISPLAY = "display.png"


def programs(document: Document, workspace: Workspace, request: Request) -> list[Program]:
    """A name in `--in` or `--set` may start with a program's, or else goes to all that have it."""
    documents, faults = programs_of(document, workspace)
    if faults:
        raise DocumentError(faults)
    settings = share_settings(request.settings, documents, workspace)
    inlets = share(request.inlets, "inlet", {n: each.sources for n, each in documents.items()})
    found = [
        Program(each, workspace, replace(request, inlets=inlets[n], settings=settings[n]), f"{n}/")
        for n, each in documents.items()
    ]
    if faults := display_faults(document, {p.document.name: p.model for p in found}):
        raise DocumentError(faults)
    return found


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
