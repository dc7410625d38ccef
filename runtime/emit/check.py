"""`build --check`: runs an executable on its own inlets, and compares it with the reference."""

from __future__ import annotations

import contextlib
import csv
import io
import itertools
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.emit import samples
from pixloom.runtime.emit.emittable import Emittable
from pixloom.runtime.emit.folder import EmitError
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.log import Log, reminding
from pixloom.runtime.errors import RunError
from pixloom.runtime.execution.graph import Graph
from pixloom.runtime.ir.tensors import NDArray, TensorType, type_of
from pixloom.runtime.library.library import TensorEntry
from pixloom.runtime.media import tables
from pixloom.runtime.media.conversion import convert
from pixloom.runtime.media.display import display_frame
from pixloom.runtime.model.inputs import inlet_of
from pixloom.runtime.model.pixel_sizes import metres_path


def _unconverted(
    library: DocumentLibrary, entry: TensorEntry, numbers: Sequence[int], frames: list[NDArray]
) -> list[NDArray]:
    """The frames as their file has them, so that the build's conversion is checked too.

    They travel as `.npy`. Where that loses something, such as a PGM's maxval, they stay converted.
    """
    inlet = inlet_of(library.document.sources[entry.name])
    if not inlet.read_as or not samples.sample_file(library, entry):
        return frames
    stored = list(samples.read_frames(library, entry, numbers, converted=False))
    with contextlib.suppress(ValueError, RunError):
        converted = (convert(array, type_of(array), inlet) for array in stored)
        if not any(map(difference, converted, frames)):
            return stored
    return frames


def difference(actual: NDArray, expected: NDArray) -> str | None:
    """How two results differ, if any bit does. All NaNs count as equal."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"is {actual.dtype} {actual.shape}, and should be {expected.dtype} {expected.shape}"
    for name in actual.dtype.names or ():
        if message := difference(actual[name], expected[name]):
            return f"in its column {name} {message}"
    if actual.dtype.names:
        return None
    wrong = actual != expected
    if actual.dtype.kind == "f":
        wrong |= np.signbit(actual) != np.signbit(expected)
        wrong &= ~(np.isnan(actual) & np.isnan(expected))
    if not wrong.any():
        return None
    at = tuple(map(int, np.unravel_index(np.argmax(wrong), actual.shape)))
    return (
        f"differs in {np.count_nonzero(wrong):,} of {wrong.size:,} elements; at {at} it is "
        f"{actual[at]}, and should be {expected[at]}"
    )


def _save_frames(path: Path, frames: Sequence[NDArray]) -> None:
    with path.open("wb") as file:
        for frame in frames:
            np.save(file, frame)


def _save_csv(path: Path, frames: Sequence[NDArray]) -> None:
    rows = (row for frame in frames for row in tables.cells(frame))
    tables.save(path, "csv", frames[0].dtype.names or (), rows)


def csv_differences(path: Path, frames: Sequence[NDArray]) -> list[str]:
    """For tables with lists, which npy can't hold. CSV has every digit of their numbers."""
    names, wanted = frames[0].dtype.names or (), path.with_suffix(".expected")
    _save_csv(wanted, frames)
    sides = []
    for each in (path, wanted):
        text = each.read_bytes().decode(errors="replace")
        csv.field_size_limit(max(len(text), csv.field_size_limit()))
        sides.append([row[-len(names) :] for row in csv.reader(io.StringIO(text, newline=""))])
    pairs = enumerate(itertools.zip_longest(*sides))
    wrong = (
        f"has {a!s:.200} in row {n}, and should have {b!s:.200}" for n, (a, b) in pairs if a != b
    )
    return list(itertools.islice(wrong, 1))


def file_type(result: NDArray) -> str:
    return "csv" if isinstance(result, np.ndarray) and result.dtype.hasobject else "npy"


def _sequence_differences(path: Path, frames: Sequence[NDArray]) -> list[str]:
    """For an outlet whose arrays went to numbered files."""
    files = sorted(path.parent.glob(f"{path.stem}-*{path.suffix}"))
    arrays = [array for frame in frames for array in frame]
    if len(files) != len(arrays):
        return [f"has {len(files)} arrays, and should have {len(arrays)}"]
    found = enumerate(map(difference, map(np.load, files), arrays))
    return list(itertools.islice((f"in array {n} {text}" for n, text in found if text), 1))


class ReferenceCheck:
    """The inputs of one check, and what the reference gives for them."""

    def __init__(
        self, emittable: Emittable, libraries: Sequence[DocumentLibrary], log: Log
    ) -> None:
        self.log = log
        log("running the reference")
        with reminding(log, "looking for the frames with results"):
            self.numbers = numbers = samples.frame_numbers(emittable, libraries)
        self.count = len(numbers)
        sequences = [
            {entry.name: list(samples.read_frames(each, entry, numbers)) for entry in each.inputs}
            for each in libraries
        ]
        self.inputs = [
            _unconverted(library, entry, numbers, inputs[entry.name])
            for library, inputs in zip(libraries, sequences, strict=True)
            for entry in library.inputs
        ]
        self.converted = {
            library.document.name: inputs
            for library, inputs in zip(libraries, sequences, strict=True)
        }
        """By program and inlet, the frames as its library takes them."""
        self.pixel_sizes: dict[str, dict[str, tuple[float, float]]] = {}
        """By program and inlet, what a file said and its `.npy` can't."""
        self.expected: dict[str, list[NDArray]] = {}
        shown: list[dict[str, tuple[NDArray, TensorType]]] = [{} for _ in range(self.count)]
        for library, inputs in zip(libraries, sequences, strict=True):
            part, settings = library.document, emittable.settings_for(library.document)
            with Graph(part, emittable.workspace, backend="reference", settings=settings) as graph:
                graph.set_geometries(geometries := samples.geometries(library))
                self.pixel_sizes[part.name] = {
                    name: geometry.calibrated_size for name, geometry in geometries.items()
                }
                for number, images in enumerate(shown):
                    given = {name: frames[number % len(frames)] for name, frames in inputs.items()}
                    doing = f"the reference is at frame {number + 1} of {self.count} of {part.name}"
                    with reminding(log, doing):
                        results = graph.run(given)
                    arrays = {**given, **results}
                    for entry in (*library.inputs, *library.outputs):
                        images[f"{part.name}.{entry.name}"] = arrays[entry.name], entry.tensor.type
                    for entry in library.outputs:
                        key = f"{part.name}.{entry.name}"
                        self.expected.setdefault(key, []).append(results[entry.name])
        self.outlets = len(self.expected)
        self.empty = [n for n, each in self.expected.items() if all(map(samples.is_empty, each))]
        """The outlets whose results would also come from code that finds nothing."""
        if emittable.display:
            self.expected["the display"] = [display_frame(emittable.display, i) for i in shown]

    def run(
        self,
        executable: Callable[[Sequence[str], Path], subprocess.CompletedProcess[str]],
        folder: Path,
        target: str,
    ) -> None:
        """Says what matched. Raises EmitError if anything doesn't."""
        given = [folder / f"inlet{number}.npy" for number in range(len(self.inputs))]
        for path, frames in zip(given, self.inputs, strict=True):
            _save_frames(path, frames)
        got = self._files(folder)
        arguments = [path.name for path in (*given, *got.values())]
        if len(got) > self.outlets:
            arguments.insert(-1, "--display")
        for program, sizes in self.pixel_sizes.items():
            for name, (width, height) in sizes.items():
                arguments += ["--set", f"{program}.{metres_path(name)}={width!r},{height!r}"]
        with reminding(self.log, "the build is still running"):
            done = executable(arguments, folder)
        if done.returncode:
            raise EmitError(
                f"{target}: the build ends with status {done.returncode}\n{done.stderr}"
            )
        self._judge(got, target)

    def compare(self, results: Mapping[str, Sequence[Any]], folder: Path, target: str) -> None:
        """The same for each outlet's frames from a library, which has no display."""
        got = {name: path for name, path in self._files(folder).items() if name in results}
        for name, path in got.items():
            frames = results[name]
            if path.suffix == ".csv":
                _save_csv(path, frames)
            elif isinstance(frames[0], np.ndarray):
                _save_frames(path, frames)
            else:
                for number, array in enumerate(itertools.chain.from_iterable(frames)):
                    np.save(path.with_stem(f"{path.stem}-{number:06}"), array)
        self._judge(got, target)

    def _files(self, folder: Path) -> dict[str, Path]:
        return {
            name: folder / f"outlet{number}.{file_type(frames[0])}"
            for number, (name, frames) in enumerate(self.expected.items())
        }

    def _judge(self, got: Mapping[str, Path], target: str) -> None:
        if faults := self._faults(got):
            raise EmitError("\n".join(f"{target}: {fault}" for fault in faults))
        outlets = f"{self.outlets} outlet{'s' * (self.outlets > 1)}"
        outlets += " and the display" * (len(got) > self.outlets)
        span = f"{self.count} frame{'s' * (self.count > 1)}"
        doubt = ""
        if self.empty:
            proof = "proves little" + " about them" * (len(self.empty) < self.outlets)
            doubt = (
                f", but all results of {', '.join(self.empty)} are empty, so this {proof}; check "
                "with a sample in which there is something to find"
            )
        self.log(f"{target}: matches the reference in {outlets}, over {span}{doubt}")

    def _faults(self, got: Mapping[str, Path]) -> list[str]:
        faults = []
        for name in got:
            frames = self.expected[name]
            if got[name].suffix == ".csv":
                faults += [f"{name} {message}" for message in csv_differences(got[name], frames)]
                continue
            if not isinstance(frames[0], np.ndarray):
                faults += [f"{name} {text}" for text in _sequence_differences(got[name], frames)]
                continue
            with got[name].open("rb") as file:
                for number, expected in zip(self.numbers, frames, strict=True):
                    if message := difference(np.load(file), expected):
                        faults.append(f"{name}{f' of frame {number}' * (self.count > 1)} {message}")
                        break
        return faults
