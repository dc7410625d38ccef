"""Runs a graph, a program or an application on its inlets' files, and writes its outlets."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Sequence

from pixloom.runtime.batch import application
from pixloom.runtime.batch.batch import Batch
from pixloom.runtime.batch.folder import OutputFolder
from pixloom.runtime.batch.options import RunOptions
from pixloom.runtime.batch.origins import Origin
from pixloom.runtime.batch.program import BatchProgram
from pixloom.runtime.batch.report import Report, Watcher
from pixloom.runtime.batch.table import mark_outdated
from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, MediaError, PixloomError, Place
from pixloom.runtime.media import tables
from pixloom.runtime.media.listing import JOURNAL
from pixloom.runtime.model.settings import SettingError


def run_batch(
    document: Document,
    workspace: Workspace,
    options: RunOptions,
    watcher: Watcher,
    stop: threading.Event,
    summarise: Callable[[Sequence[Batch], OutputFolder], str] | None = None,
) -> Report:
    """Make what the output folder lacks, until `stop` is set.

    A wrong call, a faulty document and an input that can't be found are raised. All else that goes
    wrong is in the report, and so is a question that the user has to answer first. `summarise`
    may write one more file from the results, and returns its path below the folder.
    """
    start, report = time.monotonic(), Report()
    programs = _prepared_programs(document, workspace, options)
    if question := next(filter(None, (each.sequence_question for each in programs)), None):
        return Report(errors=[question], question="sequence")
    inputs = [document.path, *(path for program in programs for path in program.read_files)]
    with OutputFolder(options.out, inputs, options.overwrite) as folder:
        try:
            batches = [Batch(program, folder, report, stop) for program in programs]
            messages = (conflict.message for batch in batches for conflict in batch.conflicts)
            if not options.overwrite and (message := next(filter(None, messages), None)):
                return Report(errors=[message], question="overwrite")
            for batch in batches:
                batch.claim_outlets()
            for batch in batches:
                batch.run(watcher)
            body = document.body
            if isinstance(body, schema.Application) and body.display and not stop.is_set():
                application.write_display(body.display, batches, folder)
                report.outputs.append(application.DISPLAY)
            if summarise:
                report.outputs.append(summarise(batches, folder))
        except SettingError:
            raise
        except PixloomError as error:
            report.errors.append(str(error))
    # Stopping is the usual way to end a camera's recording.
    is_recording = all(program.is_live for program in programs) and not report.counts["missing"]
    report.stopped = stop.is_set() and not is_recording
    report.seconds = round(time.monotonic() - start, 3)
    return report


def _prepared_programs(
    document: Document, workspace: Workspace, options: RunOptions
) -> list[BatchProgram]:
    if document.kind == "app":
        programs = application.programs(document, workspace, options)
    else:
        programs = [BatchProgram(document, workspace, options)]
    try:
        for program in programs:
            program.prepare()
    except (DocumentError, MediaError):
        _mark_tables_outdated(programs, options)
        raise
    if document.kind == "app":
        application.check_display(document, programs)
    elif not document.sinks:
        message = "there is nothing to write; add an outlet or an output"
        raise DocumentError([Diagnostic(Place(document.path), message)])
    if options.rate and not any(program.origin.sequences for program in programs):
        raise SettingError("--rate makes a folder or a glob one sequence, and no inlet is one")
    return programs


def _mark_tables_outdated(programs: Sequence[BatchProgram], options: RunOptions) -> None:
    """The run can't start, so earlier tables of the same inputs mustn't pass for its result."""
    if not os.path.lexists(options.out / JOURNAL):
        return
    inputs = [path for program in programs for path in program.paths.values()]
    # The reason why the run can't start matters more than a fault in the folder.
    with contextlib.suppress(MediaError), OutputFolder(options.out, inputs, False) as folder:
        for program in programs:
            for name in (program.prefix + outlet for outlet in program.document.sinks):
                stored = folder.journal.origin(name)
                if stored and program.origin.is_same_as(Origin(*stored)):
                    for file_type in tables.TYPES:
                        mark_outdated(folder, name, file_type)
