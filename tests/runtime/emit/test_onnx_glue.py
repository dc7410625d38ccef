"""The emitted glue, against the real ONNX Runtime."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.emit import build, onnx_glue
from pixloom.runtime.emit.folder import EmitError
from tests.emitted import SANITISED, STRICT, emit_file, run, subject_of
from tests.networks import onnx_runtime, save_onnx
from tests.support import ROOT, noise, samples

GRAY = noise((7, 9))
HALVES = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
GUARD = """
#include <stdlib.h>
void *__real_OrtGetApiBase(void);
void *__wrap_OrtGetApiBase(void)
{
    if (!getenv("ORT_DISABLE_TELEMETRY")) exit(3);
    return __real_OrtGetApiBase();
}
"""
"""Ends the process before ONNX Runtime can start with its telemetry on."""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder as a release unpacks: the installed header, with the Python package's library."""
    roots = (ROOT / ".venv" / "onnxruntime", Path("/usr"))
    found = (h for r in roots for h in r.glob(f"include/onnxruntime/**/{onnx_glue.HEADER}"))
    if (header := next(found, None)) is None:
        pytest.skip("ONNX Runtime's C header isn't installed")
    root = tmp_path_factory.mktemp("onnx runtime")
    (root / "include").symlink_to(header.parent)
    (root / "lib").mkdir()
    for name in ("libonnxruntime.so", onnx_glue.SHARED_LIBRARY):
        (root / "lib" / name).symlink_to(onnx_glue.shared_library())
    return root


@pytest.fixture
def root(installed, monkeypatch):
    monkeypatch.setenv(onnx_glue.ROOT_VARIABLE, str(installed))
    return installed


def summing(path, shape, dtype="float32", **options):
    """Running sums along the third dimension, which is an operator that doesn't become C."""
    nodes = [("CumSum", ["x:0", "axis"], "sums", {}), ("Mul", ["sums", "gains"], "y", {})]
    weights = {"axis": np.array(2), "gains": np.full(1, 0.5, dtype)}
    return save_onnx(path, nodes, {"x:0": shape}, {"y": shape}, weights, dtype, **options)


def saved_program(folder):
    """A gray image into an NHWC network, and two inputs into one that can fail."""
    external = {"save_as_external_data": True, "size_threshold": 0}
    summing(folder / 'my "sums" 100%.onnx', [1, "h", "w", 1], **external)
    nodes = [
        ("Cast", ["at"], "index", {"to": 7}),
        ("CumSum", ["table", "axis"], "sums", {}),
        ("Gather", ["sums", "index"], "picked", {}),
        ("Neg", ["table"], "negated", {}),
    ]
    ports = {"at": [], "table": [3, 4]}, {"picked": [4], "negated": [3, 4]}
    save_onnx(folder / "pick.onnx", nodes, *ports, {"axis": np.array(0)})
    np.save(folder / "gray.npy", GRAY)
    np.save(folder / "table.npy", noise((3, 4), "float32"))
    built = px.Builder(folder / "main.program.json")
    real = built.node("mean_scale", src=built.inlet("gray", "gray.npy"))
    sums = built.node("infer", "sums", model='my "sums" 100%.onnx', x_0=real)
    inputs = {"at": built.variable("at", 1.0), "table": built.inlet("table", "table.npy")}
    pick = built.node("infer", "pick", model="pick.onnx", **inputs)
    for name, source in (("y", sums["y"]), *((n, pick[n]) for n in ("picked", "negated"))):
        built.outlet(name, source, "npy")
    return built.save()


def assert_runs(executable, folder):
    files = ["gray.npy", "table.npy", "y.npy", "picked.npy", "negated.npy"]
    run(executable, *files, "--set", "at=2", cwd=folder)
    table, real = np.load(folder / "table.npy"), GRAY[None, :, :, None] / 255
    np.testing.assert_allclose(np.load(folder / "y.npy"), real.cumsum(2) / 2, 1e-5)
    np.testing.assert_allclose(np.load(folder / "picked.npy"), table.sum(0), 1e-6)
    np.testing.assert_array_equal(np.load(folder / "negated.npy"), -table)
    failed = run(executable, *files, "--set", "at=9", cwd=folder, status=1)
    assert re.search(r"pick: pick\.onnx: .*out of data bounds", failed.stderr.decode())


def test_build_makes_a_folder_that_runs_anywhere_and_matches_the_reference(root, tmp_path):
    lines = []
    subject = subject_of(saved_program(tmp_path))
    build.build(subject, tmp_path / "c", ["host"], True, (), lines.append)
    assert "host: matches the reference in 3 outlets, over 1 frame" in lines
    assert any(re.fullmatch("pick: pick.onnx .* on ONNX Runtime", line) for line in lines)
    (moved := tmp_path / "moved").mkdir()
    for name in ("main", onnx_glue.SHARED_LIBRARY):
        shutil.move(tmp_path / "c" / name, moved)
    for model in tmp_path.rglob("*.onnx"):
        model.unlink()
    assert_runs(moved / "main", tmp_path)


@pytest.mark.long
@pytest.mark.parametrize("tool", ["make", "cmake"])
def test_make_and_cmake_build_the_executable(root, tmp_path, tool):
    emit_file(saved_program(tmp_path), out := tmp_path / "c c")
    if tool == "make":
        flags = " ".join(["-O0", *STRICT, *SANITISED])
        run("make", "ARCH=", "PNG=0", f"CFLAGS={flags}", cwd=out)
    else:
        run(
            "cmake",
            "-S",
            out,
            "-B",
            out := tmp_path / "b",
            "-DPX_LEVELS=OFF",
            "-DCMAKE_BUILD_TYPE=Debug",
        )
        run("cmake", "--build", out)
    assert_runs(out / "main", tmp_path)


def saved_graph(folder, model, length):
    built = px.Builder(folder / "detect.graph.json")
    values = built.input("values", px.f32, shape=[1, 1, length])
    built.output("result", built.node("infer", "network", model=model.name, x_0=values)["y"])
    return built.save()


@pytest.mark.long
def test_the_manuals_sample_with_half_floats_and_no_telemetry(root, tmp_path):
    """Every half float goes in, and so does each number halfway between two, and past the ends."""
    with np.errstate(invalid="ignore"):
        values = np.float32([*HALVES, *(HALVES[:-1] / 2 + HALVES[1:] / 2), 65519, 65520, 1e-9, 1e9])
    shape = [1, 1, len(values)]
    nodes = [("Trilu", ["x:0"], "y", {})]
    model = save_onnx(tmp_path / "same.onnx", nodes, {"x:0": shape}, {"y": shape}, dtype="float16")
    emit_file(saved_graph(tmp_path, model, len(values)), out := tmp_path / "c")
    (sample,) = (text for text in samples("emit.md", "c") if "open_networks" in text)
    setting = """static float given[detect_inputs_values_size / 4];
        context.inputs.values = (px_buffer){given, 0, {1, 1, sizeof given / 4}, NULL};
        if (!fread(given, sizeof given, 1, stdin)) return 2;"""
    reading = "fwrite(context.outputs.result.data, sizeof given, 1, stdout);"
    parts = iter([setting, reading])
    (out / "sample.c").write_text(re.sub(r"/\* \.\.\. .*\*/", lambda _: next(parts), sample))
    (out / "guard.c").write_text(GUARD)
    run("make", "ARCH=", f"CFLAGS=-O1 -Werror -Wconversion {' '.join(SANITISED)}", cwd=out)
    linked = ["libdetect.a", f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lonnxruntime", "-lm"]
    run(
        "gcc",
        *STRICT,
        *SANITISED,
        "sample.c",
        "guard.c",
        *linked,
        "-Wl,--wrap=OrtGetApiBase",
        cwd=out,
    )
    others = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    found = run(out / "a.out", input=values.tobytes(), env=others).stdout
    with np.errstate(over="ignore", invalid="ignore"):
        expected = onnx_runtime(model, {"x:0": values.astype(np.float16).reshape(shape)})
    np.testing.assert_array_equal(np.frombuffer(found, np.float32), expected.ravel())


def test_without_onnx_runtime_only_a_library_is_built(tmp_path, monkeypatch):
    graph = saved_graph(tmp_path, summing(tmp_path / "sums.onnx", [1, 1, 5]), 5)
    monkeypatch.setenv(onnx_glue.ROOT_VARIABLE, str(tmp_path))
    for target, message in (
        ("host", "needs ONNX Runtime's onnx"),
        ("wasm", "only for the target host"),
    ):
        with pytest.raises(EmitError, match=message):
            build.build(subject_of(graph), tmp_path / "c", [target], False, (), print)
    assert not (tmp_path / "c").exists()
    build.build(subject_of(graph), tmp_path / "c", ["a53-bare"], False, (), print)
    monkeypatch.delenv(onnx_glue.ROOT_VARIABLE)
    made = run("make", "ARCH=", "CFLAGS=-O0", "ORT_HEADERS=", cwd=tmp_path / "c")
    assert b"detect_onnxruntime.c is left out" in made.stderr
