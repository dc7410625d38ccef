"""Runs a graph, a program or an application on its inlets' files, and writes its outlets."""

from __future__ import annotations

import threading
import time

from pixloom.runtime.batch import application
from pixloom.runtime.batch.batch import Batch
from pixloom.runtime.batch.folder import OutputFolder
from pixloom.runtime.batch.report import Report, Watcher
from pixloom.runtime.batch.request import Program, Request
from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, PixloomError, Place
from pixloom.runtime.model.settings import SettingError


def run_batch(
    document: Document,
    workspace: Workspace,
    request: Request,
    watcher: Watcher,
    stop: threading.Event,
) -> Report:
    """Make what the output folder lacks, until `stop` is set.

    What keeps the run from starting is raised, and whatever goes wrong later is in the report.
    """
    start, report, display = time.monotonic(), Report(), None
    if isinstance(document.body, schema.Application):
        programs = application.programs(document, workspace, request)
        display = document.body.display
    else:
        programs = [Program(document, workspace, request)]
        if not document.sinks:
            message = "there is nothing to write; add an outlet or an output"
            raise DocumentError([Diagnostic(Place(document.path), message)])
    inputs = [document.path, *(path for program in programs for path in program.inputs)]
    with OutputFolder(request.out, inputs, request.overwrite) as folder:
        try:
            batches = [Batch(program, folder, report, stop) for program in programs]
            for batch in batches:
                batch.run(watcher)
            if display and not stop.is_set():
                application.write_display(display, batches, folder)
                report.outputs.append(application.DISPLAY)
        except SettingError:
            raise
        except PixloomError as error:
            report.errors.append(str(error))
    ends_so = all(program.is_live for program in programs) and not report.counts["missing"]
    report.stopped = stop.is_set() and not ends_so
    report.seconds = round(time.monotonic() - start, 3)
    return report
