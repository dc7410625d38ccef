"""Emit: writes a kernel or a document into a folder, in one of the forms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from pixloom.runtime.emit import onnx_calls
from pixloom.runtime.emit.c_form import c_files
from pixloom.runtime.emit.compiling import encoded
from pixloom.runtime.emit.emittable import Emittable
from pixloom.runtime.emit.folder import EmitError, Folder
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.log import Log
from pixloom.runtime.emit.python_form import python_files
from pixloom.runtime.library.names import package_name
from pixloom.runtime.model import archive
from pixloom.runtime.model.settings import SettingError


def emit(emittable: Emittable, out: Path, form: str, taps: Sequence[str], log: Log) -> None:
    """Raises DocumentError or EmitError, and then has changed nothing."""
    if form == "model":
        write(Folder(out), _models(emittable, taps), log)
        return
    libraries = emittable.libraries(taps)
    if form == "python":
        # The package has its own record, so that several can share a folder on Python's path.
        package = out / package_name(emittable.name)
        if package.is_symlink():  # the document chose this name, so it must not lead out of `out`
            raise EmitError(f"{package} is a link, and Emit writes through none inside its folder")
        write(Folder(package), python_files(libraries, log), log)
    else:
        executable = emittable.kind in ("program", "app")
        write(Folder(out), encoded(c_files(emittable, libraries, executable)), log)
    report_callbacks(libraries, log, has_glue=form != "python")


def _models(emittable: Emittable, taps: Sequence[str]) -> dict[str, bytes]:
    if emittable.settings or taps:
        raise SettingError(
            "a model keeps the document's values and every tensor; pass --set when you run it"
        )
    return {p.name + archive.SUFFIX: archive.pack(p, emittable.workspace) for p in emittable.parts}


def write(folder: Folder, files: Mapping[str, bytes], log: Log) -> None:
    changes = folder.write_sources(files)
    counts = f"{len(changes.written)} written, {len(files) - len(changes.written)} unchanged"
    log(f"{folder.root}: {len(files)} file{'s' * (len(files) > 1)} ({counts})")
    for name in changes.removed:
        log(f"removed {name}, which an earlier emit left")
    for name in changes.kept:
        log(f"kept {name}: it is no longer emitted, but it was edited")


def report_callbacks(libraries: Sequence[DocumentLibrary], log: Log, has_glue: bool) -> None:
    for library in libraries:
        glued = {n.callback.name: n.model.name for n in onnx_calls.networks_of(library) if has_glue}
        for name, model in glued.items():
            source = onnx_calls.SOURCE.format(library.stem)
            log(f"{name}: {model} can't become C, so {source} runs it on ONNX Runtime")
        for callback in (each for each in library.callbacks.values() if each.name not in glued):
            log(
                f"{callback.name}: {callback.routine.name} is a host kernel and can't become C; "
                f"the caller supplies it as the callback {callback.field}"
            )
