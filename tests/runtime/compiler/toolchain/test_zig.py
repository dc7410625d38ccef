"""Libraries for other systems link with no C library, which zig would take long to build."""

import ctypes

import pytest

from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.errors import CompileError

NEEDS_HELPERS = """
PX_EXPORT float use(char *to, const char *from, long count, float x)
{
    volatile char large_frame[20000];
    large_frame[count] = 1;
    __builtin_memcpy(to, from, count);
    return __builtin_floorf(x);
}
"""


@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
@pytest.mark.parametrize(
    ("system", "target", "magic"),
    [("win32", "windows-gnu", b"MZ"), ("darwin", "macos", b"\xcf\xfa\xed\xfe")],
)
def test_a_library_compiles_nothing_but_its_own_source(tmp_path, processor, system, target, magic):
    (tmp_path / "unit.c").write_text(NEEDS_HELPERS)
    is_x86 = processor == "x86_64"
    flags = [*zig.code_flags(system, is_x86), *zig.link_flags(system, is_x86, tmp_path)]
    command = ["cc", *flags, f"--target={processor}-{target}", "unit.c", "-o", "unit.dll"]
    zig.run_zig(command, tmp_path, tmp_path / "cache", tmp_path / "cache")
    assert (tmp_path / "unit.dll").read_bytes().startswith(magic)
    objects = {path.stem for path in (tmp_path / "cache").rglob("*.o*")}
    assert objects == {"unit"}


def test_a_source_may_use_the_headers_of_the_system(tmp_path):
    source = '#include <stdlib.h>\nPX_EXPORT long number(void) { return strtol("42", 0, 10); }'
    (tmp_path / "unit.c").write_text(source)
    zig.compile_library(tmp_path, "unit.c", "unit.so", system_headers=True)
    assert ctypes.CDLL(str(tmp_path / "unit.so")).number() == 42


def test_a_process_can_be_held_to_a_level(monkeypatch):
    monkeypatch.setattr(zig, "__cpu_features__", {"SSE42": True, "AVX2": True})
    flags = {
        "": "native",
        "x86-64-v2": "x86_64_v2",
        "x86-64-v3": "x86_64_v3",
        "x86-64-v4": "native",
    }
    for level, cpu in flags.items():
        monkeypatch.setenv("PIXLOOM_CPU", level)
        assert zig.cpu_flag() == f"-mcpu={cpu}"
    monkeypatch.setenv("PIXLOOM_CPU", "avx2")
    with pytest.raises(CompileError, match="must be one of x86-64-v2"):
        zig.cpu_flag()
