"""`build --check` for a microcontroller: runs the library in a firmware on an emulated board.

The firmware is `resources/board/firmware.c`, which describes the two files that it uses.
"""

from __future__ import annotations

import io
import math
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.emit import elf, linking
from pixloom.runtime.emit.check import ReferenceCheck
from pixloom.runtime.emit.compiling import BuildFolder
from pixloom.runtime.emit.emulators import run_built
from pixloom.runtime.emit.folder import EmitError
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.log import Log, reminding
from pixloom.runtime.ir.sequences import read_sequence
from pixloom.runtime.ir.tables import read_table
from pixloom.runtime.ir.tensors import TensorType, plain_columns
from pixloom.runtime.library.library import FAULT_VALUES
from pixloom.runtime.model.pixel_sizes import metres_path
from pixloom.runtime.targets import TARGETS

_SCRATCH_TOO_SMALL = -5
_RAM_BYTES, _FLASH_BYTES = 16 << 20, 4 << 20
"""As `resources/board/mps2.ld` lays them out."""
_FIRMWARE_BYTES = 16 << 10
"""More than the firmware's own code takes."""


class NoRoomError(EmitError):
    """The emulated board has too little memory for a check."""

    def __init__(self, what: str, needed: int, memory: str, present: int, advice: str) -> None:
        super().__init__(
            f"{what} needs {needed:,} bytes of {memory}, and the emulated board has {present:,}; "
            f"{advice}. Without --check, it is built for a board of your own"
        )


def check(
    work: BuildFolder,
    name: str,
    archive: Path,
    libraries: Sequence[DocumentLibrary],
    reference: ReferenceCheck,
) -> None:
    """Says what matched, and how much stack it took. Raises EmitError if anything doesn't match."""
    target, results, stack = TARGETS[name], dict[str, list[Any]](), 0
    source, script = (linking.resource(f"board/{file}") for file in ("firmware.c", "mps2.ld"))
    for library in libraries:
        what = f"{name}: {library.stem}"
        flash = elf.code_size((work.root / f"{library.stem}.o").read_bytes())
        if flash > (room := _FLASH_BYTES - _FIRMWARE_BYTES):
            raise NoRoomError(what, flash, "flash", room, "check a smaller program")
        own = ("-I.", f"-DLIBRARY={library.stem}", f'-DHEADER="{work.root / library.stem}.h"')
        work.zig(*linking.compile_command(target, source, "pixloom_firmware.o", *own))
        inputs = ["pixloom_firmware.o", archive.name, "-T", script]
        firmware = linking.link(work, target, inputs, "firmware.elf")
        (work.root / "job.bin").write_bytes(b"".join(_job(library, reference)))
        with reminding(reference.log, "the build is still running"):
            done = run_built(target, firmware, [], work.root)
        if done.returncode:
            raise EmitError(f"{name}: the board ends with status {done.returncode}\n{done.stderr}")
        answer = io.BytesIO((work.root / "results.bin").read_bytes())
        for _ in range(reference.count):
            stack = max(stack, _stack_of_frame(answer, what, reference.log))
            for entry in library.outputs:
                frames = results.setdefault(f"{library.document.name}.{entry.name}", [])
                frames.append(_result(answer, entry.tensor.type))
    reference.compare(results, work.root, name)
    reference.log(f"{name}: those frames took {stack:,} bytes of stack")


def _stack_of_frame(answer: io.BytesIO, what: str, log: Log) -> int:
    """Reads the outcomes up to a frame's success. Raises EmitError if there is none."""
    grown, grown_to = "", 0
    while True:
        status, stack, is_repeated, ram = struct.unpack("<3i4xq", answer.read(24))
        if status == _SCRATCH_TOO_SMALL:
            raise NoRoomError(what, ram, "RAM", _RAM_BYTES, grown or "check it with smaller images")
        if not status:
            if grown:
                took = f"these frames took {grown_to:,} bytes of RAM, more than the report gives"
                log(f"{what}: {took}; {grown}")
            return int(stack)
        fault = _fault(answer)
        if not is_repeated:
            raise EmitError(f"{what} fails at {fault}")
        grown, grown_to = f"all tables had to grow, since one was full at {fault}", ram


def _job(library: DocumentLibrary, reference: ReferenceCheck) -> Iterator[bytes]:
    part = library.document.name
    paths = [variable.path for variable in library.variables]
    sizes = reference.pixel_sizes[part]
    yield struct.pack("<2i", len(sizes), reference.count)
    for name, size in sizes.items():
        yield struct.pack("<i2d", paths.index(metres_path(name)), *size)
    for number in range(reference.count):
        given = [reference.converted[part][entry.name] for entry in library.inputs]
        frames = [each[number % len(each)] for each in given]
        kinds = [entry.tensor.type for entry in library.inputs]
        for frame, kind in zip(frames, kinds, strict=True):
            yield struct.pack("<4i", *(*frame.shape[: kind.rank], 0, 0, 0, 0)[:4])
        for frame, kind in zip(frames, kinds, strict=True):
            yield frame.astype(kind.dtype.numpy).tobytes()


def _result(answer: io.BytesIO, kind: TensorType) -> Any:
    shape = kind.shape(struct.unpack("<4i", answer.read(16))[: kind.rank])
    content = answer.read(math.prod(shape) * kind.dtype.size)
    array = np.frombuffer(content, kind.dtype.numpy).reshape(shape)
    if item := kind.item:
        return read_sequence(array, (item.dtype.numpy.name, item.rank, item.channels))
    return array if kind.columns is None else read_table(array, plain_columns(kind.columns))


def _fault(answer: io.BytesIO) -> str:
    values = np.frombuffer(answer.read(8 * FAULT_VALUES))
    where, message = _text(answer), _text(answer)
    for value in values:
        message = message.replace("{}", f"{value:.10g}", 1)
    return f"{where}: {message}"


def _text(answer: io.BytesIO) -> str:
    return answer.read(int.from_bytes(answer.read(4), "little")).decode(errors="replace")
