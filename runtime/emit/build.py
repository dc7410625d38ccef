"""Build: compiles emitted sources for a target, with the bundled compiler."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files as package_files
from pathlib import Path

from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.documents import schema
from pixloom.runtime.emit import elf, support_kernels
from pixloom.runtime.emit.c_form import EXECUTABLE_SOURCE, c_files
from pixloom.runtime.emit.check import ReferenceCheck, scratch_report
from pixloom.runtime.emit.compiling import BuildFolder, in_build_folder
from pixloom.runtime.emit.emission import encoded, report_callbacks, write
from pixloom.runtime.emit.emittable import Emittable
from pixloom.runtime.emit.folder import EmitError, Folder
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.log import Log
from pixloom.runtime.errors import CompileError

_COMMON = (
    "-g0", "-std=c11", "-ffp-contract=off", "-fno-math-errno", "-fno-slp-vectorize",
)  # fmt: skip
_A53 = "-mcpu=cortex_a53"


@dataclass(frozen=True)
class _BuildTarget:
    product: str
    """The file's name, with `{}` for the name of what is built."""
    flags: tuple[str, ...]
    emulator: tuple[str, ...] = ()
    """The qemu command that runs it for a check. Only this machine's own build has none."""
    checked_as: schema.Target | None = None
    """For a library, the target whose executable it is linked into for a check."""

    @property
    def is_library(self) -> bool:
        return self.checked_as is not None


_TARGETS: dict[schema.Target, _BuildTarget] = {
    "host": _BuildTarget("{}", ("-mcpu=native", *(zig.X86_FLAGS * zig.IS_X86))),
    "a53-linux": _BuildTarget(
        "{}.elf",
        ("-target", "aarch64-linux-musl", _A53, "-static"),
        emulator=("qemu-aarch64", "-cpu", "cortex-a53"),
    ),
    "a53-bare": _BuildTarget(
        "lib{}.a",
        ("-target", "aarch64-freestanding", _A53, "-ffreestanding", "-fno-stack-protector"),
        emulator=("qemu-aarch64", "-cpu", "cortex-a53"),
        checked_as="a53-linux",
    ),
}


def build(
    emittable: Emittable,
    out: Path,
    targets: Sequence[schema.Target],
    check: bool,
    taps: Sequence[str],
    log: Log,
) -> None:
    """Emit the C into `out`, and leave each target's product beside it.

    With `check`, a product is left only if it gives the reference's results.
    """
    libraries = emittable.libraries(taps)
    chosen = {name: _TARGETS[name] for name in targets}
    emulators = {name: _emulator(target) for name, target in chosen.items() if check}
    # Only a library can call back into its user's code, so it alone may do without a `main`.
    only_libraries = not check and all(target.is_library for target in chosen.values())
    has_callbacks = any(library.callbacks for library in libraries)
    files = c_files(emittable, libraries, executable=not (only_libraries and has_callbacks))
    folder = Folder(out)
    products = {name: target.product.format(emittable.name) for name, target in chosen.items()}
    for product in products.values():
        folder.require_free_for_build(product)
    write(folder, encoded(files), log)
    report_callbacks(libraries, log)
    reference = ReferenceCheck(emittable, libraries, log) if check else None

    def make(name: schema.Target, work: BuildFolder) -> tuple[bytes, int]:
        target = chosen[name]
        built, size = _compile(work, target, libraries)
        if reference:
            runs = built
            if target.checked_as:
                runs = _link(work, _TARGETS[target.checked_as], [], [built.name])
            reference.run([*emulators[name], str(runs)], work.root, name)
        return built.read_bytes(), size

    for name, product in products.items():
        log(f"{name}: compiling")
        content, size = in_build_folder(files, log, partial(make, name))
        folder.write_build(product, content, executable=not chosen[name].is_library)
        log(f"{name}: {out / product} ({len(content):,} bytes), code size {size:,} bytes")
    for library in libraries:
        log(scratch_report(library))


def _emulator(target: _BuildTarget) -> list[str]:
    if not target.emulator:
        return []
    program, *options = target.emulator
    if path := shutil.which(program) or shutil.which(f"{program}-static"):
        return [path, *options]
    raise EmitError(
        f"--check runs this build under {program}, which is missing; install the package "
        "qemu-user (on Debian or Ubuntu: apt install qemu-user)"
    )


def _object_of(source: str) -> str:
    return f"{Path(source).stem}.o"


def _compile_command(source: str, *flags: str) -> tuple[str, ...]:
    return ("cc", *_COMMON, *flags, "-c", source, "-o", _object_of(source))


def _compile(
    work: BuildFolder, target: _BuildTarget, libraries: Sequence[DocumentLibrary]
) -> tuple[Path, int]:
    """The product, and the bytes of code and constants in its libraries."""
    sources = [f"{library.stem}.c" for library in libraries]
    objects = list(map(_object_of, sources))
    if target.is_library:
        work.zig_in_parallel([_compile_command(source, "-O3", *target.flags) for source in sources])
        built = _archive(work, objects)
    else:
        built = _link(work, target, sources, [])
    return built, sum(elf.code_size((work.root / name).read_bytes()) for name in objects)


def _archive(work: BuildFolder, objects: Sequence[str]) -> Path:
    contents = [(work.root / name).read_bytes() for name in objects]
    if needed := sorted({name for content in contents for name in elf.undefined_symbols(content)}):
        raise EmitError(f"the bare library would need {', '.join(needed)}; this is Pixloom's fault")
    work.zig("ar", "rcsD", "built.a", *objects)
    return work.root / "built.a"


def _link(
    work: BuildFolder, target: _BuildTarget, sources: Sequence[str], archives: Sequence[str]
) -> Path:
    """An executable, from its programs' libraries as sources or as archives."""
    png = ["-lpng"] * (not target.emulator and _has_libpng(work))
    own = [*sources, *(n for n in (support_kernels.SOURCE, "main.c") if (work.root / n).exists())]
    work.zig_in_parallel([_compile_command(source, "-O3", *target.flags) for source in own])
    # The same text as in the folder, but from where it is installed, so that zig's cache knows it.
    shared = str(package_files("pixloom.resources") / "c" / EXECUTABLE_SOURCE)
    work.zig(*_compile_command(shared, "-O2", *target.flags, f"-DPX_PNG={len(png)}"), cached=True)
    work.zig(
        "cc", "-O2", "-s", *target.flags, *map(_object_of, [*own, shared]), *archives, *png,
        "-pthread", "-o", "built.exe",
        waiting="building the target's C library, which only the first build does",
    )  # fmt: skip
    return work.root / "built.exe"


def _has_libpng(work: BuildFolder) -> bool:
    (work.root / "probe.c").write_text("#include <png.h>\n", encoding="utf-8")
    try:
        work.zig("cc", "-c", "probe.c")
    except CompileError:
        return False
    return True
