"""Decides which files the results view runs a program on, and describes them to the window."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from pixloom.app.review.messages import Listing
from pixloom.app.review.worker.rows import outlets_of
from pixloom.runtime.batch.program import BatchProgram
from pixloom.runtime.documents.document import Document
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.limits import MAX_REVIEWED_SAMPLES
from pixloom.runtime.media.inlets import is_camera
from pixloom.runtime.model.inputs import inlet_of
from pixloom.runtime.review.results import limits_of


def own_paths(document: Document) -> dict[str, Path]:
    paths = {name: inlet_of(entry).path for name, entry in document.sources.items()}
    return {name: document.locate(path) for name, path in paths.items() if path}


def check_paths(document: Document, paths: Mapping[str, Path]) -> None:
    for name in () if document.faults else document.sources:
        if name not in paths or is_camera(paths[name]):
            cause = "is a camera" if name in paths else "has no file"
            raise PixloomError(f"{name} {cause}. Choose a folder of samples for it.")


def check_count(samples: int) -> None:
    if samples > MAX_REVIEWED_SAMPLES:
        raise PixloomError(
            f"There are more than {MAX_REVIEWED_SAMPLES:,} samples, which is the most that this "
            "view lists. Choose a subfolder, or write a report with pixloom run --report."
        )


def listing_of(program: BatchProgram) -> Listing:
    own, pairing = own_paths(program.document), program.pairing
    paths = {name: path for name, path in program.paths.items() if path != own.get(name)}
    return Listing(
        len(pairing.items),
        outlets_of(program.model),
        limits_of(program.model),
        paths,
        is_chosen=bool(paths),
        is_in_order=not pairing.failures,
    )
