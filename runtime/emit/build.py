"""Build: compiles a subject's emitted sources for a target, with the bundled compiler."""

from __future__ import annotations

import platform
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files as package_files
from pathlib import Path

from pixloom.runtime.compiler import toolchain
from pixloom.runtime.documents.schema import Target
from pixloom.runtime.emit import elf
from pixloom.runtime.emit.c_form import EXECUTABLE_SOURCES, c_files
from pixloom.runtime.emit.check import Trial, scratch_report
from pixloom.runtime.emit.compiling import Bench, on_bench
from pixloom.runtime.emit.emission import encoded, report_callbacks, write
from pixloom.runtime.emit.folder import EmitError, Folder
from pixloom.runtime.emit.library import Library
from pixloom.runtime.emit.log import Log
from pixloom.runtime.emit.subject import Subject
from pixloom.runtime.errors import CompileError

_COMMON = (
    "-g0", "-std=c11", "-ffp-contract=off", "-fno-math-errno", "-fno-slp-vectorize",
    *toolchain.CLANG_FLAGS,
)  # fmt: skip
_A53 = "-mcpu=cortex_a53"
_X86 = toolchain.X86_FLAGS if platform.machine() in ("x86_64", "AMD64") else ()


@dataclass(frozen=True)
class _Machine:
    product: str
    """The file's name, with `{}` for the subject's."""
    flags: tuple[str, ...]
    emulated: bool = True


_MACHINES: dict[Target, _Machine] = {
    "host": _Machine("{}", ("-mcpu=native", *_X86), emulated=False),
    "a53-linux": _Machine("{}.elf", ("-target", "aarch64-linux-musl", _A53, "-static")),
    "a53-bare": _Machine(
        "lib{}.a",
        ("-target", "aarch64-freestanding", _A53, "-ffreestanding", "-fno-stack-protector"),
    ),
}


def build(
    subject: Subject,
    out: Path,
    targets: Sequence[Target],
    check: bool,
    taps: Sequence[str],
    log: Log,
) -> None:
    """Emit the C into `out`, and leave each target's product beside it.

    With `check`, a product is left only if it gives the reference's results.
    """
    libraries = subject.libraries(taps)
    on_arm = check and any(_MACHINES[target].emulated for target in targets)
    emulator = _emulator() if on_arm else []
    hosted = any(library.callbacks for library in libraries)
    runnable = check or not hosted or any(target != "a53-bare" for target in targets)
    files = c_files(subject, libraries, runnable)
    folder = Folder(out)
    products = {target: _MACHINES[target].product.format(subject.name) for target in targets}
    for product in products.values():
        folder.require_free_for_build(product)
    write(folder, encoded(files), log)
    report_callbacks(libraries, log)
    trial = Trial(subject, libraries, log) if check else None

    def make(target: Target, work: Bench) -> tuple[bytes, int]:
        built, size = _compile(work, target, libraries)
        if trial:
            runs = _link(work, "a53-linux", [built.name]) if target == "a53-bare" else built
            trial.run([*emulator * _MACHINES[target].emulated, str(runs)], work.root, target)
        return built.read_bytes(), size

    for target, product in products.items():
        log(f"{target}: compiling")
        content, size = on_bench(files, log, partial(make, target))
        folder.write_build(product, content, target != "a53-bare")
        log(f"{target}: {out / product} ({len(content):,} bytes), code size {size:,} bytes")
    for library in libraries:
        log(scratch_report(library))


def _emulator() -> list[str]:
    if path := shutil.which("qemu-aarch64") or shutil.which("qemu-aarch64-static"):
        return [path, "-cpu", "cortex-a53"]
    raise EmitError(
        "--check runs an ARM build under qemu-aarch64, which is missing; install the package "
        "qemu-user (on Debian or Ubuntu: apt install qemu-user)"
    )


def _objects(
    work: Bench, sources: Sequence[str], flags: Sequence[str], keep: bool = False
) -> list[str]:
    objects = {source: f"{Path(source).stem}.o" for source in sources}
    commands = [("cc", *_COMMON, *flags, "-c", c, "-o", o) for c, o in objects.items()]
    work.side_by_side(commands, keep)
    return list(objects.values())


def _compile(work: Bench, target: Target, libraries: Sequence[Library]) -> tuple[Path, int]:
    """The product, and the bytes of code and constants in its libraries."""
    sources = [f"{library.stem}.c" for library in libraries]
    objects = _objects(work, sources, ("-O3", *_MACHINES[target].flags))
    contents = [(work.root / name).read_bytes() for name in objects]
    size = sum(map(elf.code_size, contents))
    if target != "a53-bare":
        return _link(work, target, objects), size
    if needed := sorted({name for content in contents for name in elf.undefined_symbols(content)}):
        raise EmitError(f"the bare library would need {', '.join(needed)}; this is Pixloom's fault")
    work.zig("ar", "rcsD", "built.a", *objects)
    return work.root / "built.a", size


def _link(work: Bench, target: Target, parts: Sequence[str]) -> Path:
    machine = _MACHINES[target]
    png = ["-lpng"] * (not machine.emulated and _has_libpng(work))
    flags = ["-O2", *machine.flags, f"-DPX_PNG={len(png)}"]
    # The same text as in the folder, but from where it is installed, so that it compiles once.
    support = [str(package_files("pixloom.resources") / "c" / name) for name in EXECUTABLE_SOURCES]
    objects = [*_objects(work, ["main.c"], flags), *_objects(work, support, flags, keep=True)]
    work.zig(
        "cc", "-O2", "-s", *machine.flags, *objects, *parts, *png, "-pthread", "-o", "built.exe",
        waiting="building the target's C library, which only the first build does",
    )  # fmt: skip
    return work.root / "built.exe"


def _has_libpng(work: Bench) -> bool:
    (work.root / "probe.c").write_text("#include <png.h>\n", encoding="utf-8")
    try:
        work.zig("cc", "-c", "probe.c")
    except CompileError:
        return False
    return True
