"""A pipeline as something to emit, and the folder in which its builds are kept."""

from __future__ import annotations

import re
from pathlib import Path

from benchmarks.drawing import Frame, Pipeline
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.emit.emittable import Emittable, of_document
from pixloom.runtime.ir.tensors import type_of

BUILDS = Path(__file__).parent.parent / "build" / "benchmarks"


def emittable(pipeline: Pipeline, frame: Frame) -> Emittable:
    """Every library is called `pipeline`, so that one driver serves them all."""
    types = {name: type_of(array) for name, array in frame.items()}
    inputs = {name: {"dtype": str(t.dtype), "channels": t.channels} for name, t in types.items()}
    tree = dict(pipeline.document(frame).tree) | {"inputs": inputs}
    document = Document(BUILDS / "pipeline.graph.json", tree)
    return of_document(document, Workspace(BUILDS), {})


def folder_name(pipeline: Pipeline) -> str:
    return re.sub(r"\W+", "_", pipeline.name)
