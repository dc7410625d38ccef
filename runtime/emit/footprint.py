"""What a library takes on its target: flash, RAM and stack."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from pixloom.runtime.emit import elf
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.samples import noise_dims, sample_file
from pixloom.runtime.media import inlets
from pixloom.runtime.model.inputs import inlet_of
from pixloom.runtime.targets import Target

_HELPER_STACK = 256
"""Bytes that are allowed for a function of the compiler's own library."""


@dataclass(frozen=True)
class MemoryNeeds:
    """In bytes, for inputs of one size, when each output has its own buffer."""

    where: str
    """Such as " at 640×480"."""
    scratch: int
    scratch_on_four: int
    buffers: int
    """The inputs, the outputs and the taps."""

    def __str__(self) -> str:
        return (
            f"scratch {self.scratch:,} bytes{self.where} on one thread, "
            f"and {self.scratch_on_four:,} on four"
        )


def memory_needs(library: DocumentLibrary) -> MemoryNeeds:
    """For the sizes that were fixed, or else for the inlets' own."""
    shapes = {entry.name: noise_dims(entry) for entry in library.inputs}
    for entry in library.inputs:
        if entry.name in library.fixed_shapes:
            shapes[entry.name] = library.fixed_shapes[entry.name]
        elif path := sample_file(library, entry):
            inlet = inlet_of(library.document.sources[entry.name])
            shapes[entry.name] = inlets.probe(path, inlet)[1]
        elif entry.tensor.type.is_image and not any(entry.fixed):
            shapes[entry.name] = (1080, 1920)
    one, four = (library.scratch_bytes(shapes, workers) for workers in (1, 4))
    sizes = [shapes[e.name][1::-1] for e in library.inputs if e.tensor.type.is_image]
    where = f" at {', '.join(dict.fromkeys(f'{w}×{h}' for w, h in sizes))}" * bool(sizes)
    return MemoryNeeds(where, one, four, sum(library.buffer_bytes(shapes).values()))


def needed_symbols(objects: Sequence[bytes]) -> list[str]:
    return sorted({name for content in objects for name in elf.undefined_symbols(content)})


def report(
    target: Target, library: DocumentLibrary, objects: Sequence[bytes], memory: MemoryNeeds
) -> list[str]:
    size = sum(map(elf.code_size, objects))
    if not target.is_library:
        return [f"code size {size:,} bytes"]
    code = elf.ObjectCode(objects[0])
    # A px_model starts with its version and two names, each in a pointer's room.
    context = code.word(f"{library.stem}_model", 3)
    lines = [
        f"flash: code size {size:,} bytes",
        f"RAM: {context + memory.scratch + memory.buffers:,} bytes{memory.where}: the context "
        f"{context:,}, scratch {memory.scratch:,}, inputs and outputs {memory.buffers:,}",
        f"stack: at most {_stack_bound(code, library):,} bytes",
    ]
    if needed := needed_symbols(objects):
        lines.append(f"needs {', '.join(needed)} from your compiler's library")
    return lines


def _stack_bound(code: elf.ObjectCode, library: DocumentLibrary) -> int:
    """The deepest phase, below all the functions that can lead to a phase.

    Those call each other through pointers, so all of them count. The runtime's own count once for
    each graph, since the graph of an `each` runs inside the outer one's call.
    """
    table = f"{library.stem}_code"
    entries = code.reachable(f"{library.stem}_run") | code.reachable(f"{library.stem}_model", table)
    around = sum(
        code.frames.get(name, 0) * (len(library.family) if name.startswith("px_") else 1)
        for name in entries
    )
    return around + code.deepest(table) + _HELPER_STACK
