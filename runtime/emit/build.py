"""Build: compiles emitted sources for each target, checks the results, and reports their sizes."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple

from pixloom.runtime.emit import board, footprint, linking, onnx_glue, web
from pixloom.runtime.emit.c_form import c_files
from pixloom.runtime.emit.check import ReferenceCheck
from pixloom.runtime.emit.compiling import BuildFolder, encoded, in_build_folder
from pixloom.runtime.emit.emission import report_callbacks, write
from pixloom.runtime.emit.emittable import Emittable
from pixloom.runtime.emit.emulators import emulator_command, run_built
from pixloom.runtime.emit.folder import EmitError, Folder
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.log import Log
from pixloom.runtime.emit.onnx_calls import networks_of
from pixloom.runtime.targets import TARGETS, Target

Run = Callable[[Sequence[str], Path], CompletedProcess[str]]
"""Runs an executable with these arguments, in this working folder."""


class _Built(NamedTuple):
    products: list[bytes]
    """In the order of `_products`."""
    objects: list[list[bytes]]
    """Those of each library."""


def build(
    emittable: Emittable,
    out: Path,
    targets: Sequence[str],
    check: bool,
    taps: Sequence[str],
    log: Log,
) -> None:
    """Emit the C into `out`, and leave each target's product beside it.

    With `check`, a product is left only if it gives the reference's results. A target that fails
    doesn't keep the others from being built.
    """
    sources, failures = Build(emittable, out, targets, check, taps, log), []
    for name in dict.fromkeys(targets):
        try:
            sources.make(name)
        except EmitError as error:
            failures.append(str(error))
    for library, memory in zip(sources.libraries, sources.needs, strict=True):
        log(f"{library.stem}: {memory}")
    if failures:
        raise EmitError("\n".join(failures))


class Build:
    """What all targets share: the emitted sources, and the reference's results for a check."""

    def __init__(
        self,
        emittable: Emittable,
        out: Path,
        targets: Sequence[str],
        check: bool,
        taps: Sequence[str],
        log: Log,
    ) -> None:
        self._emittable, self._folder, self._log = emittable, Folder(out), log
        self.libraries = libraries = emittable.libraries(taps, targets)
        chosen = [TARGETS[name] for name in targets]
        for target in chosen if check else ():
            emulator_command(target)
        # Only a library can call back into its user's code, so it alone may do without a `main`.
        only_libraries = not check and all(target.is_library for target in chosen)
        has_callbacks = any(library.callbacks for library in libraries)
        needs_main = not (only_libraries and has_callbacks)
        self._files = c_files(emittable, libraries, executable=needs_main)
        for target in chosen:
            _require_runtime(target, libraries, is_run=check)
            for product in _products(target, emittable.name, libraries):
                self._folder.require_free_for_build(product)
        write(self._folder, encoded(self._files), log)
        report_callbacks(libraries, log, has_glue=True)
        self.reference = ReferenceCheck(emittable, libraries, log) if check else None
        self.needs = [footprint.memory_needs(library) for library in libraries]

    def make(self, name: str) -> None:
        """Build one of the targets, check it and report on it."""
        target, log = TARGETS[name], self._log
        log(f"{name}: compiling")
        built = in_build_folder(self._files, log, partial(self._checked, name))
        products = _products(target, self._emittable.name, self.libraries)
        for product, content in zip(products, built.products, strict=True):
            is_executable = product == products[0] and not target.is_library
            self._folder.write_build(product, content, executable=is_executable)
            log(f"{name}: {self._folder.root / product} ({len(content):,} bytes)")
        for library, objects, memory in zip(self.libraries, built.objects, self.needs, strict=True):
            for line in footprint.report(target, library, objects, memory):
                log(f"{name}: {library.stem}: {line}")

    def _checked(self, name: str, work: BuildFolder) -> _Built:
        target, libraries = TARGETS[name], self.libraries
        product, objects = _compile(work, target, libraries)
        if self.reference and target.is_microcontroller:
            board.check(work, name, product, libraries, self.reference)
        elif self.reference:
            run = partial(run_built, target, _startable(work, target, product))
            self.reference.run(run, work.root, name)
        products = [product.read_bytes()]
        if target.system == "wasi":
            page = web.page(work, target, self._emittable.name, libraries, [o for (o,) in objects])
            products += [web.launcher().encode(), page.encode()]
        if _links_runtime(target, libraries):
            products.append((work.root / onnx_glue.SHARED_LIBRARY).read_bytes())
        return _Built(products, [[(work.root / o).read_bytes() for o in own] for own in objects])


@contextmanager
def runnable(emittable: Emittable, name: str, log: Log) -> Iterator[Run]:
    """The executable that a check runs for a target, for as long as the context lasts.

    Raises EmitError if the target has none, or if its emulator is missing.
    """
    target, libraries = TARGETS[name], emittable.libraries()
    if target.is_microcontroller:
        raise EmitError(f"{name} has no executable that reads files; use build --check for it")
    emulator_command(target)
    _require_runtime(target, libraries, is_run=True)
    with tempfile.TemporaryDirectory(prefix="pixloom-", ignore_cleanup_errors=True) as kept:

        def make(work: BuildFolder) -> str:
            started = _startable(work, target, _compile(work, target, libraries)[0])
            for file in [*work.root.glob("built.*"), *work.root.glob(onnx_glue.SHARED_LIBRARY)]:
                file.rename(Path(kept, file.name))
            return started.name

        file = in_build_folder(c_files(emittable, libraries, executable=True), log, make)
        yield partial(run_built, target, Path(kept, file))


def _links_runtime(target: Target, libraries: Sequence[DocumentLibrary]) -> bool:
    return not target.triple and bool(onnx_glue.sources(libraries))


def _require_runtime(target: Target, libraries: Sequence[DocumentLibrary], is_run: bool) -> None:
    """Raise EmitError unless the target can have ONNX Runtime, or does without."""
    if _links_runtime(target, libraries):
        onnx_glue.header_folder()
        onnx_glue.shared_library()
    elif is_run or not target.is_library:
        for network in (n for library in libraries for n in networks_of(library)):
            raise EmitError(
                f"{network.callback.name}: {network.model.name} can't become C and needs ONNX "
                f"Runtime, which Build has only for the target host. For {target.title}, emit the "
                f"C and run make with that system's compiler and {onnx_glue.ROOT_VARIABLE}"
            )


def _products(target: Target, name: str, libraries: Sequence[DocumentLibrary]) -> list[str]:
    companions = [web.LAUNCHER, web.PAGE] * (target.system == "wasi")
    companions += [onnx_glue.SHARED_LIBRARY] * _links_runtime(target, libraries)
    return [pattern.format(name) for pattern in (target.product, *companions)]


def _compile(
    work: BuildFolder, target: Target, libraries: Sequence[DocumentLibrary]
) -> tuple[Path, list[list[str]]]:
    """The product, and the objects of each library."""
    objects = linking.compile_libraries(work, target, [f"{each.stem}.c" for each in libraries])
    names = [name for own in objects for name in own]
    if not target.is_library:
        glue = linking.compile_glue(work, target, onnx_glue.sources(libraries))
        return linking.link_executable(work, target, [*names, *glue]), objects
    needed = footprint.needed_symbols([(work.root / name).read_bytes() for name in names])
    # A 32-bit processor leaves 64-bit division and the like to the compiler's own library.
    if faults := [n for n in needed if not (target.is_microcontroller and n.startswith("__"))]:
        raise EmitError(f"the bare library would need {', '.join(faults)}; this is Pixloom's fault")
    return linking.archive(work, names), objects


def _startable(work: BuildFolder, target: Target, product: Path) -> Path:
    """The file that the target's emulator is given."""
    if target.checked_as:
        return linking.link_executable(work, TARGETS[target.checked_as], [product.name])
    if target.system == "wasi":
        launcher = work.root / web.LAUNCHER.format(product.stem)
        launcher.write_text(web.launcher(), encoding="utf-8")
        return launcher
    return product
