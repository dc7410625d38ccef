"""Compiles a library for this process, in units that are cached apart and built side by side."""

from __future__ import annotations

import contextlib
import ctypes
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

from pixloom.runtime import collector
from pixloom.runtime.compiler.plan.phases import Group
from pixloom.runtime.compiler.toolchain import cache, zig
from pixloom.runtime.cores import available_cores
from pixloom.runtime.ir.job import Job, Tensor
from pixloom.runtime.library.binding import Context, Interface, TensorForm
from pixloom.runtime.library.c_frame import Code
from pixloom.runtime.library.c_source import EXPORTS, HEADERS, INCLUDE, print_loadable, print_phases
from pixloom.runtime.library.exports import Runtime, model_in
from pixloom.runtime.library.library import Library, TensorEntry, job_library
from pixloom.runtime.library.units import SMALL_UNIT, PhaseUnit, phase_units

_UNOPTIMISED = ("-Xclang", "-O0", "-DPX_VECTOR=0")
"""For the code around the phases. It compiles in a quarter of the time, and adds a fraction of a
microsecond to a run."""

_RUNTIME = cache.Unit(f'#include "{EXPORTS}"\n', (*HEADERS, EXPORTS), _UNOPTIMISED, True)
"""The same for every graph."""

_STARTING = 0.003
"""The seconds in which a thread writes a unit's files and starts a compiler."""

_addresses: dict[Path, dict[str, int]] = {}
"""For each cache, the phases and row functions that this process has loaded, by their text."""


class Loaded(NamedTuple):
    library: Library
    code: Code
    new_context: Callable[[int], Context]
    """Takes the number of threads. Contexts share the code, and nothing that a run changes."""


def load(job: Job, inputs: Mapping[str, Tensor]) -> Loaded:
    """A job's library in this process, with its phases and its constants linked in."""
    addresses = _addresses.setdefault(cache.folder(), {})
    with _preparing() as planned:
        with collector.paused():
            library = job_library(job, inputs, "loaded")
            code = print_phases(library, zig.EXPORT)
        planned()
        frame = functools.cache(collector.paused()(lambda: print_loadable(library, code)))
        parts = phase_units(code.values(), available_cores())
        if not all(map(cache.find, _units(parts, library, code, frame))):
            # After an edit, most of the code is in memory already.
            parts = phase_units(code.values(), available_cores(), addresses)
        built = _build(_units(parts, library, code, frame))
    _link(list(zip(parts, built, strict=False)), addresses)
    functions = [addresses[phase.struct + phase.text] for phase in code.values()]
    constants = [data.content for member in library.family for data in member.constants.values()]
    model, interface = model_in(built[-1], 0), describe(library)
    new_context = functools.partial(
        Context, _runtime(), model, interface, code=functions, constants=constants
    )
    return Loaded(library, code, new_context)


def load_sizes(library: Library, threads: int) -> Context:
    """A context that can be measured but not run, for which no phase is compiled."""
    code = print_phases(library)
    with _preparing() as planned:
        planned()
        shared = cache.load(_frame_unit(library, code, print_loadable(library, code)))
    return Context(_runtime(), model_in(shared, 0), describe(library), threads)


@contextlib.contextmanager
def _preparing() -> Iterator[Callable[[], object]]:
    """While Python plans, another core compiles what a new cache lacks and all graphs need.

    Call what it gives once the plan is made. That waits for a header that is begun, and leaves the
    others to a later load. A compiler that fails here fails again where its work is needed.
    """
    with ThreadPoolExecutor(1) as helper:
        if not _runtime.cache_info().currsize and cache.find(_RUNTIME) is None:
            _started(helper, _RUNTIME)
        kinds = filter(cache.lacks_header, [_unit(), _unit()._replace(flags=_UNOPTIMISED)])
        headers = [helper.submit(cache.precompile, unit) for unit in kinds]
        yield lambda: wait([header for header in headers if not header.cancel()])


def _units(
    parts: list[PhaseUnit], library: Library, code: Code, frame: Callable[[], str]
) -> Iterator[cache.Unit]:
    """One for each part. The last has the frame, or else one more has.

    The frame is printed last, so that the parts can be compiling by then.
    """
    if len(parts) == 1 and parts[0].size <= SMALL_UNIT and len(parts[0].phases) == len(code):
        yield _unit(parts[0].text, frame())
    else:
        yield from (_unit(part.text) for part in parts)
        yield _frame_unit(library, code, frame())


def _link(units: list[tuple[PhaseUnit, ctypes.CDLL]], addresses: dict[str, int]) -> None:
    for part, shared in units:
        if part.rows:
            table = (ctypes.c_void_p * len(part.rows)).in_dll(shared, "pxl_rows")
            addresses.update(zip((row.whole for row in part.rows), table, strict=True))
    for part, shared in units:
        for row in part.borrowed:
            ctypes.c_void_p.in_dll(shared, row.name).value = addresses[row.whole]
        for phase in part.phases:
            function = ctypes.cast(shared[phase.name], ctypes.c_void_p)
            addresses[phase.struct + phase.text] = function.value or 0


def _unit(*texts: str) -> cache.Unit:
    return cache.Unit("\n".join([INCLUDE, *texts]), HEADERS)


def _frame_unit(library: Library, code: Code, frame: str) -> cache.Unit:
    structs = (phase.struct for phase in code.values())
    unit = _unit(*structs, frame)
    return unit if library.inner else unit._replace(flags=_UNOPTIMISED)  # it runs for each row


@functools.cache
def _runtime() -> Runtime:
    """One for the process, even if the cache moves, since it holds the thread pool."""
    return Runtime(cache.load(_RUNTIME))


def _started(pool: ThreadPoolExecutor, unit: cache.Unit) -> Future[ctypes.CDLL]:
    """Gives a thread the time to start its compiler. Beside busy Python code, it would wait several
    milliseconds for the interpreter after each call to the system."""
    future = pool.submit(cache.load, unit)
    wait([future], _STARTING)
    return future


def _build(units: Iterable[cache.Unit]) -> list[ctypes.CDLL]:
    # With one compiler more than there are cores, the frame doesn't wait for a whole part to end.
    with ThreadPoolExecutor(available_cores() + 1) as compilers:
        found = [cache.find(unit) or _started(compilers, unit) for unit in units]
        try:
            return [each.result() if isinstance(each, Future) else each for each in found]
        finally:
            compilers.shutdown(cancel_futures=True)


def describe(library: Library) -> Interface:
    """A library as the binding takes it."""
    hosts = library.callbacks.values()
    return Interface(
        [_tensor(entry) for entry in (*library.inputs, *library.arrays)],
        [_tensor(entry) for entry in (*library.outputs, *library.taps)],
        [TensorForm(s.name, s.dtype.numpy.name, 2, s.channels) for s in library.states],
        [(host.name, len(host.routine.inputs), len(host.routine.outputs)) for host in hosts],
        all(isinstance(phase, Group) for phase in (*library.compiled, *library.inner)),
    )


def _tensor(entry: TensorEntry) -> TensorForm:
    kind = entry.tensor.type
    return TensorForm(entry.name, kind.dtype.numpy.name, kind.rank, kind.channels)
