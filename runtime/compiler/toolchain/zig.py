"""The bundled C compiler: clang, as the `ziglang` wheel ships it."""

from __future__ import annotations

import functools
import importlib.util
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

from pixloom.runtime.errors import CompileError

EXPORT = "PX_EXPORT"
LIBRARY_SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")

X86_FLAGS = ("-mprefer-vector-width=512", "-mno-gather", "-mno-scatter", "-mno-sse4a")
"""For the loops of loop kernels, which the C compiler vectorises."""
IS_X86 = platform.machine() in ("x86_64", "AMD64")
_TRIPLES = {"linux": "x86_64-linux-gnu", "win32": "x86_64-windows-gnu"}
_CALLS_CLANG = IS_X86 and sys.platform in _TRIPLES
"""`zig cc` adds 13 ms to clang and the linker, and doesn't run under Wine 8. Here both need so few
flags that we give them."""


def code_flags(system: str, is_x86: bool) -> tuple[str, ...]:
    """For a shared library on a system, as `sys.platform` names it. The caller adds the CPU."""
    exported = "__declspec(dllexport)" if system == "win32" else ""
    return (
        "-O3", "-g0", "-std=c11", "-fPIC", "-ffreestanding", "-fno-math-errno", "-ffp-contract=off",
        "-fno-stack-protector", "-fno-slp-vectorize", *(X86_FLAGS if is_x86 else ()),
        f"-D{EXPORT}={exported}",
    )  # fmt: skip


def link_flags(system: str, is_x86: bool, folder: Path) -> tuple[str, ...]:
    """For a link in this folder, where it leaves the files that the flags name.

    A library links no C library, as zig would first build one, which takes 44 s for Windows. The
    few functions that it calls, such as `memcpy`, come from the one that Python has loaded.
    """
    if system == "win32":
        return ("-shared", "-nostdlib", *_write_windows_parts(is_x86, folder))
    return ("-shared", "-nostdlib", *["-Wl,-undefined,dynamic_lookup"] * (system == "darwin"))


def _write_windows_parts(is_x86: bool, folder: Path) -> list[str]:
    for name, content in _windows_parts(is_x86).items():
        (folder / name).write_bytes(content)
    return list(_windows_parts(is_x86))


_WINDOWS_IMPORTS = {
    "ucrtbase": "floor floorf memcpy memmove memset rint rintf sqrt sqrtf",
    "kernel32": "CloseHandle CreateEventW CreateThread SetConsoleCtrlHandler SetEvent "
    "WaitForSingleObject",
}


@functools.cache
def _windows_parts(is_x86: bool) -> dict[str, bytes]:
    """The start-up code and the import libraries, which zig would make anew for every link."""
    processor, machine = ("x86_64", "i386:x86-64") if is_x86 else ("aarch64", "arm64")
    startup = str(files("pixloom.resources") / "c" / "windows_startup.c")
    commands = {"startup.o": ["clang", f"--target={processor}-windows-gnu", "-c", startup, "-o"]}
    with tempfile.TemporaryDirectory(prefix="pixloom-") as name:
        folder = Path(name)
        for dll, functions in _WINDOWS_IMPORTS.items():
            (folder / f"{dll}.def").write_text(f"LIBRARY {dll}.dll\nEXPORTS {functions}", "ascii")
            commands[f"{dll}.a"] = ["dlltool", "-m", machine, "-d", f"{dll}.def", "-l"]
        for part, command in commands.items():
            run_zig([*command, part], folder, folder, folder)
        return {part: (folder / part).read_bytes() for part in commands}


NO_INTRINSICS = ("-D__X86INTRIN_H", "-D__IMMINTRIN_H")
"""`windows.h` includes these headers, which take 0.4 s to parse. Their guards keep them out."""

_LEVELS = {"x86-64-v2": "SSE42", "x86-64-v3": "AVX2", "x86-64-v4": "AVX512_SKX"}
"""What `PIXLOOM_CPU` may say, and NumPy's name for what such a CPU has."""


def cpu_flag() -> str:
    """This CPU, or the level that `PIXLOOM_CPU` names if this CPU has all of that."""
    level = os.environ.get("PIXLOOM_CPU")
    if level and level not in _LEVELS:
        raise CompileError(f"PIXLOOM_CPU is {level!r}, and must be one of {', '.join(_LEVELS)}")
    held = level and __cpu_features__.get(_LEVELS[level])
    return f"-mcpu={level.replace('-', '_') if level and held else 'native'}"


@functools.cache
def _own_flags() -> tuple[str, ...]:
    return (*code_flags(sys.platform, IS_X86), cpu_flag())


def _compiler() -> tuple[str, ...]:
    """The command for a source that needs no headers but clang's own."""
    if not _CALLS_CLANG:
        return ("cc", *_own_flags(), "-nostdlib")
    *flags, cpu = _own_flags()
    headers = ("-nostdinc", "-isystem", str(executable().with_name("lib") / "include"))
    march = "-march=" + cpu.removeprefix("-mcpu=").replace("_", "-")
    target = f"--target={_TRIPLES[sys.platform]}"
    return ("clang", "--no-default-config", target, *headers, march, *flags)


@functools.cache
def executable() -> Path:
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise CompileError("the C compiler is missing; run: pip install ziglang")
    return Path(spec.origin).with_name("zig.exe" if sys.platform == "win32" else "zig")


@functools.cache
def identity() -> str:
    """What compiled code depends on besides its source: the compiler, its flags and the CPU."""
    cpu = [platform.machine(), platform.node()]
    if sys.platform == "linux":
        with Path("/proc/cpuinfo").open(encoding="utf-8") as info:
            first = iter(info.readline, "\n")
            cpu = [
                line for line in first if line.startswith(("model", "flags", "Features", "CPU "))
            ]
    return repr((executable().stat().st_size, _own_flags(), cpu, _CALLS_CLANG))


def run_zig(arguments: Sequence[str], folder: Path, local_cache: Path, global_cache: Path) -> None:
    """zig keeps its results in the local cache, and a target's C library in the global one."""
    caches = {"ZIG_LOCAL_CACHE_DIR": str(local_cache), "ZIG_GLOBAL_CACHE_DIR": str(global_cache)}
    try:
        done = subprocess.run(
            [executable(), *arguments], cwd=folder, env=os.environ | caches,
            stdin=subprocess.DEVNULL,
            capture_output=True, check=False, encoding="utf-8", errors="replace",
        )  # fmt: skip
    except OSError as error:
        raise CompileError(f"the C compiler can't be started: {error}") from None
    if done.returncode:
        raise CompileError(f"the C compiler failed:\n{done.stderr[:4000]}")


def compile_library(
    folder: Path, source: str, output: str, flags: Sequence[str] = (), system_headers: bool = False
) -> None:
    """Compile a file in a scratch folder to a library for this process. `flags` come last.

    `-nostdlib` hides the system's headers, so a source that needs them is linked in a second step.
    """
    if _CALLS_CLANG and sys.platform == "win32":
        headers = executable().with_name("lib") / "libc" / "include" / "any-windows-any"
        command = [*_compiler(), "-isystem", str(headers), *NO_INTRINSICS * system_headers, *flags]
        run_zig([*command, "-c", source, "-o", "unit.o"], folder, folder, folder)
        link = ["lld-link", "-lldmingw", "-dll", "-entry:DllMainCRTStartup", "-noimplib"]
        inputs = ["unit.o", *_write_windows_parts(IS_X86, folder)]
        run_zig([*link, *inputs, f"-out:{output}"], folder, folder, folder)
        return
    if _CALLS_CLANG and not system_headers:
        run_zig([*_compiler(), *flags, "-c", source, "-o", "unit.o"], folder, folder, folder)
        link = ["ld.lld", "-shared", "-znow", "--eh-frame-hdr", "--threads=1"]
        run_zig([*link, "unit.o", "-o", output], folder, folder, folder)
        return
    if system_headers:
        command = ["cc", *_own_flags(), *NO_INTRINSICS, *flags, "-c", source, "-o", "unit.o"]
        run_zig(command, folder, folder, folder)
        source = "unit.o"
    links = link_flags(sys.platform, IS_X86, folder)
    command = ["cc", *_own_flags(), *links, source, "-o", output, *flags]
    run_zig(command, folder, folder, folder)


def precompile(folder: Path, header: Path, flags: Sequence[str] = ()) -> bytes:
    """A header as clang has parsed it, with its text. zig needs the file to stay where it is."""
    embedded = ("-Xclang", "-fmodules-embed-all-files")
    command = [*_compiler(), "-x", "c-header", str(header), "-o", "header.pch"]
    run_zig([*command, f"-I{header.parent}", *embedded, *flags], folder, folder, folder)
    return (folder / "header.pch").read_bytes()


def header_flags(precompiled: Path) -> tuple[str, ...]:
    """The caller vouches that it was made from the same files, with the same flags."""
    return ("-Xclang", "-include-pch", "-Xclang", str(precompiled), "-Xclang", "-fno-validate-pch")
