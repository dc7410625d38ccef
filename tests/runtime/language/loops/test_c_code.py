"""What a loop kernel's C looks like: shared functions, narrow types, and no needless checks."""

import re
import shutil
import subprocess

import pytest

from pixloom.runtime.compiler.planner import plan
from pixloom.runtime.compiler.printing.phases import BASE_HEADER, print_plan, support_file
from tests.loops import kernel_source
from tests.runtime.language.loops.test_features import HELPERS, PROGRAMS, SRC
from tests.support import load_kernel, write_kernels

TWO_KERNELS = """
@px.loop
def _find(line, wanted):
    for i, value in enumerate(line):
        if value == wanted:
            return i
    return -1

@px.loop
def first(src: px.Image[px.u8]) -> px.Scalar[px.s32]:
    assert src[0, 0] != 7, "a fault of its own"
    return _find(src[src[0, 0]], src[1, 1])

@px.loop
def second(image: px.Image[px.u8]) -> px.Scalar[px.s32]:
    return _find(image[image[2, 2]], image[3, 3]) + _find(image[image[4, 4]], image[5, 5])

@px.kernel
def own(src: px.Image[px.u8]) -> px.Scalar[px.s32]:
    return first(src) + second(src)
"""


def _code(folder, source):
    write_kernels(folder, source)
    graph = load_kernel("workspace:own", {"src": SRC}, None, folder, backend="reference")
    graph.run({"src": SRC.clip(0, 6)})
    code = print_plan(plan(graph.model.job(graph.flat.outputs)))
    return "\n".join(phase.struct + phase.text for phase in code.values())


def test_kernels_share_a_function(tmp_path):
    code = _code(tmp_path, TWO_KERNELS)
    assert len(re.findall(r"PX_FUNCTION find", code)) == 1
    assert len(re.findall(r"PX_TRY\(\d+, find_loop", code)) == 3


def test_what_loops_and_conditions_show_needs_no_check(tmp_path):
    body = """
        edges, run = px.zeros_like(src), 0
        for y in range(1, src.height - 1):
            x = 0
            while x < src.width:
                for dx in (-1, 1):
                    if 0 <= x + dx < src.width and src[y - 1, x + dx] > src[y + 1, x]:
                        edges[y, x] += 1
                x += 2
        return edges"""
    code = _code(tmp_path, kernel_source(body, result="px.Image[px.u8]"))
    assert "px_outside" not in code
    assert "overflows" not in code
    assert re.search(r"int32_t x\d*_ = 0;\s+while", code)
    assert not re.search(r"int64_t \w+_\b", code)


def test_an_inner_loop_has_no_way_out(tmp_path):
    body = """
        total = 0
        while total < n:
            for x in range(n):
                total += src[n, 2 * x + 1] + 1
        return total"""
    inner = re.search(
        r"PX_(?:LEFT_OVER|LAST_FEW)\(x_.*?\n {8}}", _code(tmp_path, kernel_source(body)), re.DOTALL
    )
    assert "src_[" in inner[0]
    assert "return" not in inner[0]


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
@pytest.mark.parametrize("name", PROGRAMS)
def test_gcc_has_no_warning(tmp_path, name):
    (tmp_path / "own.c").write_text(
        support_file(BASE_HEADER) + _code(tmp_path, kernel_source(PROGRAMS[name], HELPERS))
    )
    flags = [
        "-std=c11",
        "-Wall",
        "-Wextra",
        "-Wshadow",
        "-pedantic",
        "-Wno-unused-function",
        "-Werror",
    ]
    done = subprocess.run(
        ["gcc", "-fsyntax-only", *flags, "own.c"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr


def test_a_reduction_inside_a_parallel_loop_has_memory_on_each_thread(tmp_path):
    body = """
        sums = px.empty(len(src), px.s32)
        for y in px.rows(len(src)):
            total = 0
            for x in px.parallel(range(src.width)):
                total += src[y, x]
            sums[y] = total
        return sums[n]"""
    assert "PX_OWN" in _code(tmp_path, kernel_source(body))


@pytest.mark.parametrize(
    ("loop", "operation"),
    [
        ("for x in range(src.width): total += src[0, x] * src[1, x]", "v_add_products_s32"),
        ("for x in range(src.width): total += px.popcount(src[0, x] ^ 5)", "v_popcount_u8"),
        ("for x in range(src.width): sums[x] += src[0, x]", "v_add_saturating_u16"),
        ("for x in range(src.width - 6): sums[x] = src[1, x + src[0, 0]] // 2", "v_store"),
        ("for x in range(src.width):\n if src[0, x] > total: total = src[0, x]", "v_max_u8"),
        ("while total < src.width and not src[0, total]: total += 1", "V_STOP_AT"),
        ("for x in range(src.width):\n if src[0, x] > 5: total = total * 3 % 7 + x", "V_STOP_AT"),
    ],
)
def test_a_plain_inner_loop_runs_in_vectors(tmp_path, loop, operation):
    body = f"total, sums = 0, px.zeros(src.width, px.u16)\n{loop}\nreturn total + sums[n]"
    assert operation in _code(tmp_path, kernel_source(body))


def test_a_loop_whose_turns_wait_for_each_other_stays_plain(tmp_path):
    body = """
        sums = px.zeros(src.width, px.u16)
        for x in range(1, src.width):
            sums[x] = sums[x - 1] + src[0, x]
        return sums[n]"""
    assert "PX_VECTOR" not in _code(tmp_path, kernel_source(body))
