"""The compile cache, with real processes and the real compiler."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from pixloom.runtime.compiler.toolchain import cache, zig
from pixloom.runtime.errors import CompileError
from pixloom.runtime.library.c_source import HEADERS, INCLUDE
from tests.support import EXAMPLE, opencv_edges, photo

SCRIPT = (
    "import sys, numpy, pixloom; numpy.save(sys.argv[2], pixloom.load(sys.argv[1]).run()['edges'])"
)


@pytest.fixture
def start(tmp_path):
    def begin(name, cache=tmp_path / "cache"):
        command = [
            sys.executable,
            "-P",
            "-c",
            SCRIPT,
            EXAMPLE / "edges.program.json",
            tmp_path / name,
        ]
        (tmp_path / "work").mkdir(exist_ok=True)
        folders = {"PIXLOOM_CACHE": str(cache), "TMPDIR": str(tmp_path / "work")}
        return subprocess.Popen(command, env=os.environ | folders, start_new_session=True)

    return begin


def finishes(process):
    assert process.wait() == 0
    np.testing.assert_array_equal(np.load(process.args[-1]), opencv_edges(photo()))


@pytest.mark.long
def test_a_kill_during_a_compile_and_then_two_at_once(start, tmp_path):
    victim = start("killed.npy")
    while not list((tmp_path / "work").glob("*/unit.c")):
        assert victim.poll() is None
        time.sleep(0.002)
    os.killpg(victim.pid, signal.SIGKILL)
    victim.wait()
    for process in [start("a.npy"), start("b.npy")]:
        finishes(process)
    files = {file: file.stat().st_mtime_ns for file in (tmp_path / "cache").rglob("*.so")}
    finishes(start("c.npy"))
    assert files == {file: file.stat().st_mtime_ns for file in files}


@pytest.mark.long
def test_a_damaged_or_unwritable_cache_costs_a_recompile(start, tmp_path):
    finishes(start("a.npy"))
    for file in (tmp_path / "cache").rglob("*.so"):
        file.write_bytes(file.read_bytes()[:2000])
    finishes(start("b.npy"))
    finishes(start("c.npy", cache=tmp_path / "a.npy" / "below a file"))


@pytest.mark.skipif(sys.platform != "linux", reason="headers are precompiled only there")
def test_a_precompiled_header_is_used_until_it_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("PIXLOOM_CACHE", str(tmp_path))

    def unit(body):
        return cache.Unit(f"{INCLUDE}\nPX_EXPORT int f(int x) {{ return {body}; }}", HEADERS)

    assert cache.lacks_header(unit("x"))
    cache.precompile(unit("x"))
    assert not cache.lacks_header(unit("x"))
    commands, run_zig = [], zig.run_zig
    monkeypatch.setattr(zig, "run_zig", lambda *args: commands.append(args[0]) or run_zig(*args))
    assert cache.load(unit("PX_MAX(x, 3)")).f(1) == 3
    assert "-include-pch" in commands[0]
    with pytest.raises(CompileError, match="undeclared identifier 'y'"):
        cache.load(unit("PX_MAX(x, y)"))
    (header,) = tmp_path.glob("headers/*")
    header.write_bytes(header.read_bytes()[:2000])
    monkeypatch.setattr(cache, "_headers", {})  # as in a new process
    assert cache.load(unit("-x")).f(1) == -1
    assert cache.lacks_header(unit("x"))
