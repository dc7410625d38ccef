"""What Python compiles for a library, and when."""

import sys

import cv2
import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.compiler.printing import loops, phases
from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.emit.c_source import print_source
from pixloom.runtime.library import loader, units
from pixloom.runtime.library.c_source import print_models
from tests.emitted import STRICT, run, subject_of
from tests.support import EXAMPLE, noise, opencv_edges, photo, run_kernel, write, write_kernels

GREY = {"image": {"dtype": "u8", "channels": 1}}


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    """The sources that reach the compiler, with a cache that starts empty."""
    sources, original = [], zig.compile_library

    def record(folder, source, *arguments):
        sources.append((folder / source).read_text("utf-8"))
        original(folder, source, *arguments)

    monkeypatch.setenv("PIXLOOM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(zig, "compile_library", record)
    return sources


def library_of(path):
    return subject_of(path).libraries()[0]


def test_python_runs_the_text_that_emit_writes(compiled):
    px.load(EXAMPLE / "edges.graph.json").run({"image": photo()})
    loaded = "\n".join(compiled).replace("loaded_", "edges_").replace("PX_EXPORT int", "static int")
    emitted = print_source(library_of(EXAMPLE / "edges.graph.json"))
    phase = emitted[emitted.index("_args;") + 7 : emitted.index("#ifdef PX_LEVEL")]
    frame = emitted[emitted.index("/* Sets every size") : emitted.index("/* ---- The descr")]
    for function in phase.strip().split("\n}\n\n"):  # several compilers may share them
        assert function in loaded
    # Only the places of the variables differ: Python's context has none that the job doesn't use.
    assert {line for line in frame.splitlines() if "variables." not in line} <= {
        *loaded.split("\n")
    }


def test_another_value_of_a_variable_or_a_constant_compiles_nothing(tmp_path, compiled):
    write_kernels(
        tmp_path,
        """
        @px.kernel
        def look(src: px.Image[px.u8], table: px.Tensor[px.u8]) -> px.Image[px.u8]:
            return table[src]
        """,
    )
    image, counts = noise((9, 11)), []
    for seed in range(2):
        table, level = noise(256, seed=seed), 100 + seed
        path = write(
            tmp_path, "a.graph.json", inputs=GREY,
            variables={"level": {"dtype": "u8", "value": level}},
            constants={"table": {"dtype": "u8", "value": [0, 255, *table[2:].tolist()]}},
            nodes={
                "look": {"kernel": "workspace:look", "in": {"src": "image", "table": "table"}},
                "cut": {"kernel": "threshold", "in": {"src": "look.dst", "level": "level"}},
            },
            outputs={"mask": {"from": "cut.dst"}},
        )  # fmt: skip
        table[:2] = 0, 255
        mask = px.load(path).run({"image": image})["mask"]
        np.testing.assert_array_equal(mask, (table[image] > level) * 255)
        counts.append(len(compiled))
    assert counts[0] == counts[1] > 0


def test_an_edit_compiles_only_the_phases_that_it_changes(example, compiled):
    for size in (3, 5):
        path = write(
            example, "a.graph.json", inputs={"image": {}},
            nodes={
                "find": {"graph": "edges", "in": {"image": "image"}},
                "turn": {"kernel": "transpose", "in": {"src": "find.edges"}},
                "soft": {"kernel": "box_blur", "params": {"size": size}, "in": {"src": "turn.dst"}},
            },
            outputs={"edges": {"from": "find.edges"}, "blurred": {"from": "soft.dst"}},
        )  # fmt: skip
        compiled.clear()
        edges = px.load(path).run({"image": photo()})["edges"]
        np.testing.assert_array_equal(edges, opencv_edges(photo()))
        assert any("gradient_row" in source for source in compiled) == (size == 3)
        assert any("soft_row" in source for source in compiled)


def test_the_c_of_a_chain_of_crops_grows_in_step_with_it(tmp_path):
    def length(count):
        sources = ["image", *(f"n{i}.dst" for i in range(count))]
        nodes = {f"n{i}": {"kernel": "crop", "in": {"src": sources[i]}} for i in range(count)}
        outputs = {"rest": {"from": sources[-1]}}
        path = write(tmp_path, "a.graph.json", inputs=GREY, nodes=nodes, outputs=outputs)
        return len(print_source(library_of(path)))

    assert length(60) < 3.3 * length(20)


def test_several_libraries_share_one_file(tmp_path):
    first, second = (library_of(EXAMPLE / "edges.graph.json") for _ in range(2))
    second.stem = "again"
    (tmp_path / "both.c").write_text(print_models([first, second]))
    run("gcc", *STRICT, "-c", f"-I{EXAMPLE.parent / 'c'}", "both.c", cwd=tmp_path)
    names = run("nm", "-g", "--defined-only", "-j", tmp_path / "both.o").stdout.split()
    assert names == [b"again_model", b"edges_model"]


def test_graphs_that_differ_only_in_another_compilers_share(tmp_path, monkeypatch):
    """Their phase functions are the same text, and each must still call its own rows."""
    monkeypatch.setattr(loader, "available_cores", lambda: 2)
    monkeypatch.setattr(units, "_LARGE_UNIT", 100)
    image, graphs = noise((9, 70)), {}
    for kernel in ("erode", "dilate"):
        nodes = {"n": {"kernel": kernel, "params": {"size": 3}, "in": {"src": "image"}}}
        ends = {"inputs": {"image": {}}, "outputs": {"out": {"from": "n.dst"}}}
        graphs[kernel] = px.load(write(tmp_path, f"{kernel}.graph.json", nodes=nodes, **ends))
        graphs[kernel].run({"image": image})
    for kernel, graph in graphs.items():
        expected = getattr(cv2, kernel)(image, np.ones((3, 3)))
        np.testing.assert_array_equal(graph.run({"image": image})["out"], expected)


def test_an_edit_compiles_only_the_rows_that_it_changes(compiled, tmp_path):
    image = noise((9, 70))
    for kernel in ("erode", "dilate", "dilate"):
        nodes = {
            "blur": {"kernel": "box_blur", "params": {"size": 3}, "in": {"src": "image"}},
            "last": {"kernel": kernel, "params": {"size": 3}, "in": {"src": "blur.dst"}},
        }
        ends = {"inputs": {"image": {}}, "outputs": {"out": {"from": "last.dst"}}}
        found = px.load(write(tmp_path, "g.graph.json", nodes=nodes, **ends)).run({"image": image})
        blurred = cv2.blur(image, (3, 3), borderType=cv2.BORDER_REPLICATE)
        np.testing.assert_array_equal(found["out"], getattr(cv2, kernel)(blurred, None))
    assert "".join(compiled).count("PX_ROW_FUNCTION blur2_row(") == 1
    assert "".join(compiled).count("PX_ROW_FUNCTION last_row(") == 2


TWO_PARALLEL_LOOPS = """
    @px.loop
    def row_sum(src, y):
        total = 0
        for x in range(src.width):
            total += src[y, x] * {}
        return total

    @px.loop
    def sums(src: px.Image[px.u8]) -> px.Tensor[px.s64]:
        dst = px.zeros(src.height, px.s64)
        for y in px.rows(src.height):
            dst[y] = row_sum(src, y)
        for y in px.rows(src.height):
            dst[y] += 10 * row_sum(src, y)
        dst[0] += 100 * row_sum(src, 0)
        return dst
"""


def test_the_bands_of_a_loop_kernel_are_compiled_apart(tmp_path, monkeypatch, compiled):
    """The two kernels' band functions have the same text, and differ in what those call."""
    monkeypatch.setattr(loader, "available_cores", lambda: 3)
    monkeypatch.setattr(units, "_LARGE_UNIT", 100)
    image = noise((400, 300))
    for factor in (2, 3):
        (folder := tmp_path / str(factor)).mkdir()
        write_kernels(folder, TWO_PARALLEL_LOOPS.format(factor))
        found = run_kernel("workspace:sums", {"src": image}, folder=folder, threads=2)["dst"]
        np.testing.assert_array_equal(found, image.sum(1, int) * factor * [111, *[11] * 399])
    assert sum("_task(" in source and "PX_LOOP_FUNCTION" not in source for source in compiled) == 4


def test_a_large_function_is_compiled_once_for_all_units(tmp_path, monkeypatch, compiled):
    """The two kernels differ only in that function, which their other units reach by a pointer."""
    monkeypatch.setattr(loader, "available_cores", lambda: 3)
    monkeypatch.setattr(units, "_LARGE_UNIT", 100)
    monkeypatch.setattr(phases, "_LARGE_FUNCTION", 1)
    image = noise((400, 300))
    for factor in (6, 7):
        (folder := tmp_path / str(factor)).mkdir()
        write_kernels(folder, TWO_PARALLEL_LOOPS.format(factor))
        found = run_kernel("workspace:sums", {"src": image}, folder=folder, threads=2)["dst"]
        np.testing.assert_array_equal(found, image.sum(1, int) * factor * [111, *[11] * 399])
    assert sum("PX_FUNCTION row_sum_" in source for source in compiled) == 2
    assert any("(*row_sum_" in source for source in compiled)


def test_a_loop_kernel_is_printed_once_for_all_jobs(tmp_path, monkeypatch):
    write_kernels(tmp_path, TWO_PARALLEL_LOOPS.format(5))
    nodes = {"sums": {"kernel": "workspace:sums", "in": {"src": "image"}}}
    nodes["dark"] = {"kernel": "invert", "in": {"src": "image"}}
    path = write(
        tmp_path, "g.graph.json", inputs=GREY, nodes=nodes, outputs={"a": {"from": "sums.dst"}}
    )
    image = noise((5, 9))
    first = px.load(path).run({"image": image})
    monkeypatch.delattr(loops, "_FunctionWriter")
    second = px.load(path, taps=["dark.dst"]).run({"image": image})
    np.testing.assert_array_equal(second["a"], first["a"])


NESTED = """
    @px.loop
    def spots(src: px.Image[px.u8]) -> px.Table:
        found = px.table(1, x=px.f32)
        found.append(x=src[0, 0])
        return found

    @px.loop
    def shifted(src: px.Image[px.u8], spots: px.Table) -> px.Scalar[px.f32]:
        return px.first(spots).x + src[0, 1]

    @px.kernel
    def doubled(spots: px.Table) -> px.Scalar[px.f32]:
        return 2 * px.first(spots).x
"""
SECOND_PROCESS = """
import sys, numpy, pixloom
from pixloom.runtime.compiler.printing import loops
from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.language.loops import tracing
if sys.argv[2] == "warm":
    del loops._FunctionWriter, zig.compile_library, tracing._parse
found = pixloom.load(sys.argv[1]).run({"image": numpy.uint8([[3, 4]])})
assert (found["a"], found["b"]) == (7, 6)
"""


@pytest.mark.long
def test_a_second_process_parses_prints_and_compiles_nothing(tmp_path):
    """Two traces share the routine that reads a table's first row, and must do so again."""
    write_kernels(tmp_path, NESTED)
    nodes = {
        "spots": {"kernel": "workspace:spots", "in": {"src": "image"}},
        "a": {"kernel": "workspace:shifted", "in": {"src": "image", "spots": "spots.dst"}},
        "b": {"kernel": "workspace:doubled", "in": {"spots": "spots.dst"}},
    }
    outputs = {name: {"from": f"{name}.dst"} for name in "ab"}
    path = write(tmp_path, "g.graph.json", inputs=GREY, nodes=nodes, outputs=outputs)
    for cache in ("cold", "warm"):
        run(sys.executable, "-c", SECOND_PROCESS, path, cache)
