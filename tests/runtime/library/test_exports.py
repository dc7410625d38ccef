"""The runtime's C: its thread pool, its structs as Python declares them, and other systems."""

import ctypes
import os
from pathlib import Path

import pytest

from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.cores import MOST_THREADS
from pixloom.runtime.ir.dtypes import BY_NUMPY
from pixloom.runtime.library import exports
from pixloom.runtime.library.c_source import EXPORTS
from pixloom.runtime.library.c_tables import dtype_name
from pixloom.runtime.library.library import FAULT_VALUES
from pixloom.runtime.limits import MAX_SIDE
from tests.emitted import STRICT, run
from tests.support import ROOT

SUPPORT = ROOT / "resources" / "c"


def test_the_pool_runs_each_band_once_for_any_callers(tmp_path):
    driver = Path(__file__).with_name("threads_driver.c")
    flags = ["-O1", "-Wall", "-Wextra", "-Werror", "-fsanitize=thread", "-pthread", f"-I{SUPPORT}"]
    run("gcc", *flags, driver, cwd=tmp_path)
    # The sanitiser can't map itself at every random address, and containers may insist on those.
    fixed = ["setarch", "-R"] if os.system("setarch -R true 2>/dev/null") == 0 else []
    run(*fixed, tmp_path / "a.out")


def test_python_declares_what_the_c_defines(tmp_path):
    facts = {
        "PX_MAX_WORKERS": MOST_THREADS, "PX_MAX_SIDE": MAX_SIDE, "PX_FAULT_VALUES": FAULT_VALUES,
        "PXL_CALLBACK": exports.CALLBACK, "PXL_INTERRUPTED": exports.INTERRUPTED,
    }  # fmt: skip
    facts |= {
        dtype_name(BY_NUMPY[kind]): i for i, kind in enumerate(exports.DTYPES) if kind is not None
    }
    for name, struct in {
        "px_fault": exports.FaultStruct, "px_buffer": exports.BufferStruct,
        "px_operand": exports.OperandStruct, "px_state": exports.StateStruct,
        "pxl_run_state": exports.RunStruct,
    }.items():  # fmt: skip
        facts[f"sizeof({name})"] = ctypes.sizeof(struct)
        facts |= {f"offsetof({name}, {f})": getattr(struct, f).offset for f, _ in struct._fields_}
    lines = [f'_Static_assert({fact} == {value}, "{fact}");' for fact, value in facts.items()]
    (tmp_path / "facts.c").write_text("\n".join([f'#include "{EXPORTS}"', *lines, ""]))
    run("gcc", *STRICT, "-Wconversion", "-fsyntax-only", f"-I{SUPPORT}", tmp_path / "facts.c")


@pytest.mark.parametrize(
    ("system", "target"), [("win32", "x86_64-windows-gnu"), ("darwin", "aarch64-macos")]
)
def test_the_runtime_links_for_other_systems(tmp_path, system, target):
    flags = ["cc", "-target", target, *zig.code_flags(system, False), "-Xclang", "-O0"]
    for step in (
        ["-Wall", "-Wextra", "-Werror", "-c", str(SUPPORT / EXPORTS), "-o", "unit.o"],
        [*zig.link_flags(system, "x86" in target, tmp_path), "unit.o", "-o", "runtime.dll"],
    ):
        zig.run_zig([*flags, *step], tmp_path, tmp_path, tmp_path)
    assert b"pxl_resume" in (tmp_path / "runtime.dll").read_bytes()
