"""The compiler's commands that make a target's objects, archive and executable."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from importlib.resources import files as package_files
from pathlib import Path

from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.emit import onnx_glue, support_kernels
from pixloom.runtime.emit.c_form import EXECUTABLE_SOURCE
from pixloom.runtime.emit.compiling import BuildFolder
from pixloom.runtime.errors import CompileError
from pixloom.runtime.targets import X86_LEVELS, Target

_COMMON = (
    "-g0", "-std=c11", "-ffp-contract=off", "-fno-math-errno", "-fno-slp-vectorize",
)  # fmt: skip
_SYSTEM_FLAGS = {
    "linux": ("-static",),
    "wasi": ("-DPX_THREADS=0",),
    # A section for each function lets a firmware's linker drop the unused ones.
    "freestanding": (
        "-ffreestanding", "-fno-stack-protector", "-ffunction-sections", "-fdata-sections",
        "-fno-unwind-tables", "-fstack-size-section",
    ),
}  # fmt: skip
_LINK_FLAGS = {
    "": ("-pthread",),
    "linux": ("-pthread",),
    "wasi": ("-Wl,-z,stack-size=1048576",),
}


def resource(name: str) -> str:
    """The path of a file that is installed with Pixloom."""
    return str(package_files("pixloom.resources") / name)


def target_flags(target: Target) -> list[str]:
    is_x86 = target.triple.startswith("x86_64") if target.triple else zig.IS_X86
    return [
        *(["-target", target.triple] if target.triple else []),
        f"-mcpu={target.cpu}",
        *zig.X86_FLAGS * is_x86,
        *_SYSTEM_FLAGS.get(target.system, ()),
    ]


def compile_command(target: Target, source: str, output: str, *flags: str) -> list[str]:
    common = [*_COMMON, target.optimisation, *target_flags(target)]
    return ["cc", *common, *flags, "-c", source, "-o", output]


def compile_libraries(work: BuildFolder, target: Target, sources: Sequence[str]) -> list[list[str]]:
    """The objects of each source: one, or one for each level of CPU."""
    levels: dict[str, list[str]] = {"o": ["-DPX_LEVELS"] * target.has_levels}
    for level, flags in enumerate(X86_LEVELS[1:] * target.has_levels, 1):
        levels[f"{level}.o"] = [f"-DPX_LEVEL={level}", *flags.split()]
    objects = [[f"{Path(source).stem}.{suffix}" for suffix in levels] for source in sources]
    work.zig_in_parallel(
        [
            compile_command(target, source, name, *flags)
            for source, names in zip(sources, objects, strict=True)
            for name, flags in zip(names, levels.values(), strict=True)
        ],
        shared=sources == [support_kernels.SOURCE],
    )
    return objects


def archive(work: BuildFolder, objects: Sequence[str]) -> Path:
    work.zig("ar", "rcsD", "built.a", *objects)
    return work.root / "built.a"


def link(work: BuildFolder, target: Target, inputs: Sequence[str], output: str) -> Path:
    work.zig(
        "cc", "-O2", "-s", *target_flags(target), *inputs, *_LINK_FLAGS.get(target.system, ()),
        "-o", output, waiting="building the target's C library, which only the first build does",
    )  # fmt: skip
    return work.root / output


def compile_glue(work: BuildFolder, target: Target, sources: Sequence[str]) -> list[str]:
    """What to link for ONNX Runtime. The executable looks for that library in its own folder."""
    if not sources:
        return []
    headers = "-idirafter", str(onnx_glue.header_folder())
    work.zig_in_parallel([compile_command(target, s, f"{s}.o", *headers) for s in sources])
    shutil.copyfile(onnx_glue.shared_library(), work.root / onnx_glue.SHARED_LIBRARY)
    return [*(f"{s}.o" for s in sources), onnx_glue.SHARED_LIBRARY, "-Wl,-rpath,$ORIGIN"]


def link_executable(work: BuildFolder, target: Target, libraries: Sequence[str]) -> Path:
    """From the folder's `main.c`, and its programs' libraries as objects or as an archive."""
    png = ["-lpng"] * (not target.triple and _has_libpng(work))
    has_kernels = (work.root / support_kernels.SOURCE).exists()
    kernels = compile_libraries(work, target, [support_kernels.SOURCE] * has_kernels)
    work.zig(*compile_command(target, "main.c", "main.o"))
    # The same code as in the folder, but from where it is installed, so that zig's cache knows it.
    shared = resource(f"c/{EXECUTABLE_SOURCE}"), "pixloom_executable.o"
    work.zig(*compile_command(target, *shared, "-O2", f"-DPX_PNG={len(png)}"), cached=True)
    objects = ["main.o", shared[1], *(name for names in kernels for name in names)]
    output = "built.wasm" if target.system == "wasi" else "built.exe"
    return link(work, target, [*objects, *libraries, *png], output)


def _has_libpng(work: BuildFolder) -> bool:
    (work.root / "probe.c").write_text("#include <png.h>\n", encoding="utf-8")
    try:
        work.zig("cc", "-c", "probe.c")
    except CompileError:
        return False
    return True
