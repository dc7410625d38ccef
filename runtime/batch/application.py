"""What an application adds to its programs: their share of the options, and the display frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pixloom.runtime.batch.batch import Batch
from pixloom.runtime.batch.fingerprint import digest
from pixloom.runtime.batch.folder import OutputFolder, partial_in, staged
from pixloom.runtime.batch.options import RunOptions
from pixloom.runtime.batch.program import BatchProgram
from pixloom.runtime.batch.worker import BatchWorker
from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import DocumentError
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.media import outlets
from pixloom.runtime.media.display import display_frame
from pixloom.runtime.media.reader import Frame
from pixloom.runtime.model.routing import route, route_settings
from pixloom.runtime.model.validation import display_faults, programs_of

DISPLAY = "display.png"


def programs(document: Document, workspace: Workspace, options: RunOptions) -> list[BatchProgram]:
    """A name in `--in` or `--set` may start with a program's, or else goes to all that have it."""
    documents, faults = programs_of(document, workspace)
    if faults:
        raise DocumentError(faults)
    settings = route_settings(options.settings, documents, workspace)
    # Later names win, so `PROGRAM.INLET` goes after a plain `INLET`.
    given = dict(sorted(options.inlets.items(), key=lambda pair: "." in pair[0]))
    inlets = route(given, "inlet", {name: each.sources for name, each in documents.items()})
    return [
        BatchProgram(
            each,
            workspace,
            replace(options, inlets=inlets[name], settings=settings[name]),
            f"{name}/",
        )
        for name, each in documents.items()
    ]


def check_display(document: Document, programs: Sequence[BatchProgram]) -> None:
    if faults := display_faults(document, {each.document.name: each.model for each in programs}):
        raise DocumentError(faults)


def write_display(display: schema.Display, batches: Sequence[Batch], folder: OutputFolder) -> None:
    """The panes show the first frame of each program's first item that succeeded."""
    shown = {pane.show.rpartition(".")[0] for pane in display.panes}
    firsts = [
        (batch, item)
        for batch in batches
        if batch.program.document.name in shown and (item := batch.first_good_item)
    ]
    slot, key = digest(DISPLAY), digest(display, [batch.keys_of(item) for batch, item in firsts])
    if folder.present(slot, [key]) and not any(batch.program.is_live for batch in batches):
        return
    images: dict[str, tuple[NDArray, TensorType]] = {}
    for batch, item in firsts:
        program, document = batch.program, batch.program.document
        worker = BatchWorker(document, program.workspace, batch.setup, 1, program.libraries)
        first = worker.first_frame(item)
        images |= {f"{document.name}.{name}": image for name, image in first.items()}
    partial = partial_in(folder.staging)
    with outlets.writing(folder.root / DISPLAY):
        outlets.append(partial, "png", Frame(display_frame(display, images)))
        file = staged(partial, DISPLAY)
    folder.place(file, slot, key)
