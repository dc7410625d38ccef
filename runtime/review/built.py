"""The results that a build gives on the samples, under its emulator if it needs one."""

from __future__ import annotations

import contextlib
import csv
import itertools
import json
import math
import tempfile
import threading
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.batch.items import Item
from pixloom.runtime.documents import edits
from pixloom.runtime.emit import build
from pixloom.runtime.emit.emittable import of_document
from pixloom.runtime.emit.log import Log
from pixloom.runtime.errors import MediaError, RunError
from pixloom.runtime.ir.dtypes import boolean
from pixloom.runtime.ir.tensors import Column, TensorType
from pixloom.runtime.media import tables
from pixloom.runtime.model.pixel_sizes import metres_path
from pixloom.runtime.review.decoded import DecodedSample
from pixloom.runtime.review.results import (
    Output,
    SampleResult,
    Table,
    Tensors,
    output_of,
    sample_name,
)
from pixloom.runtime.review.samples import Samples


def results(
    samples: Samples, items: Sequence[Item], target: str, log: Log, stop: threading.Event
) -> Iterator[SampleResult]:
    """Builds once, for the first item that can be read. Raises EmitError or CompileError."""
    program = samples.program
    document = program.document
    section, key = ("inputs", "sample") if document.kind == "graph" else ("inlets", "path")
    first = next((item for item in items if _is_readable(samples, item)), None)
    if first is None:  # there is nothing to build for, and a run in Python says why
        yield from samples.map(lambda result: result, items, stop)
        return
    for name, files in first.files.items():
        document = edits.put(document, (section, name, key), str(files[0]))
    emittable = of_document(document, program.workspace, program.options.settings)
    (library,) = emittable.libraries()
    kinds = {entry.name: entry.tensor.type for entry in library.outputs}
    inlets = [entry.name for entry in library.inputs]
    log(f"{target}: compiling")
    with build.runnable(emittable, target, log) as run:
        for item in itertools.takewhile(lambda _: not stop.is_set(), items):
            try:
                for sequence in _sequences(samples.decoded.of(item)):
                    with tempfile.TemporaryDirectory(prefix="pixloom-") as folder:
                        yield from _run(
                            run, Path(folder), sequence, inlets, library.measured, kinds
                        )
            except (MediaError, RunError) as error:
                yield SampleResult(sample_name(item), failure=str(error))


def _is_readable(samples: Samples, item: Item) -> bool:
    with contextlib.suppress(MediaError):
        return next(samples.decoded.of(item), None) is not None
    return False


def _sequences(frames: Iterable[DecodedSample]) -> Iterator[Iterator[DecodedSample]]:
    """The frames through which state runs, each of which takes one call of the executable."""
    starts = 0

    def number(sample: DecodedSample) -> int:
        nonlocal starts
        starts += not sample.follows
        return starts

    return (group for _, group in itertools.groupby(frames, number))


def _run(
    run: build.Run,
    folder: Path,
    sequence: Iterable[DecodedSample],
    inlets: Sequence[str],
    measured: Iterable[str],
    kinds: Mapping[str, TensorType],
) -> Iterator[SampleResult]:
    """Frames travel as `.npy`, which every target reads."""
    given = {name: f"inlet{number}.npy" for number, name in enumerate(inlets)}
    names, first = [], None
    for name, frames, _ in sequence:
        names.append(name)
        first = first or frames
        for inlet, file in given.items():
            with (folder / file).open("ab") as stream:
                np.save(stream, frames[inlet].array)
    assert first is not None
    arguments = []
    for inlet in measured:
        size = ",".join(map(repr, first[inlet].geometry.calibrated_size))
        arguments += ["--set", f"{metres_path(inlet)}={size}"]
    got = {
        name: f"outlet{number}.{'csv' if any(c.is_list for c in kind.columns or ()) else 'npy'}"
        for number, (name, kind) in enumerate(kinds.items())
    }
    done = run([*arguments, *given.values(), *got.values()], folder)
    if done.returncode:
        raise RunError(f"the build ends with status {done.returncode}: {done.stderr.strip()}")
    with contextlib.ExitStack() as stack:
        readers = {
            name: stack.enter_context(
                contextlib.closing(_outputs(folder / got[name], kind, len(names)))
            )
            for name, kind in kinds.items()
        }
        for number, name in enumerate(names):
            shown = [Tensors([f.array], f.type) for f in first.values() if f.type and not number]
            yield SampleResult(
                name, {key: next(each) for key, each in readers.items()}, None, shown
            )


def _outputs(path: Path, kind: TensorType, frames: int) -> Generator[Output, None, None]:
    """An outlet's result for each frame."""
    if kind.item:
        for frame in range(frames):
            pattern = f"{path.stem}-{f'{frame:06}-' * (frames > 1)}*.npy"
            yield Tensors(list(map(np.load, sorted(path.parent.glob(pattern)))), kind)
    elif path.suffix == ".npy":
        with path.open("rb") as file:
            for _ in range(frames):
                yield output_of(np.load(file), kind)
    else:
        columns = kind.columns or ()
        rows: list[list[list[Any]]] = [[] for _ in range(frames)]
        csv.field_size_limit(max(path.stat().st_size, csv.field_size_limit()))
        with path.open(encoding="utf-8", errors="replace", newline="") as text:
            for row in itertools.islice(csv.reader(text), 1, None):
                cells = list(map(_cell, row[-len(columns) :], columns))
                rows[int(row[0]) if frames > 1 else 0].append(cells)
        yield from (Table.of_rows([column.name for column in columns], each) for each in rows)


def _cell(text: str, column: Column) -> Any:
    if column.items is not None:
        return json.loads(text.replace("nan", "NaN").replace("inf", "Infinity"))
    if column.is_list or column.labels is not None:
        return tables.from_inert(text)
    if column.dtype.is_float:
        return float(text) if text else math.nan
    return bool(int(text)) if column.dtype is boolean else int(text)
