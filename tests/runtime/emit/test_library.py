"""Emitted libraries, as a C or C++ engineer uses them."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.errors import DocumentError
from pixloom.runtime.model.settings import SettingError
from tests.emitted import SANITISED, STRICT, emit_file, run, subject_of
from tests.support import EXAMPLE, noise, pixloom, write


@pytest.mark.long
def test_two_libraries_in_one_cpp_executable(varied, tmp_path):
    report = [emit_file(varied / f"{n}.graph.json", tmp_path / n) for n in ("mixed", "hosted")][1]
    assert "outside: shifted is a host kernel" in report
    run("gcc", *STRICT, *SANITISED, "-c", *tmp_path.glob("*/*.c"), cwd=tmp_path)
    driver = Path(__file__).with_name("driver.cpp")
    flags = [
        "-std=c++11",
        "-Wall",
        "-Wextra",
        "-Wpedantic",
        "-Werror",
        *SANITISED,
        "-I.",
        "-pthread",
    ]
    run("g++", *flags, driver, "mixed.o", "hosted.o", cwd=tmp_path)
    padded = noise((2, 230, 320))
    first, second = padded[:, :, :301]
    settings = {"table": [9, 1, 60, 2], "tone.gains": [3, 2]}
    mixed = px.load(
        varied / "mixed.graph.json", backend="reference", settings=settings, taps=["blur.dst"]
    )
    typed = [mixed.run({"image": frame}) for frame in (first, second)][1]
    phased = px.load(varied / "mixed.graph.json", backend="reference").run({"image": second})
    hosted = px.load(varied / "hosted.graph.json", backend="reference", settings={"outside.by": 7})
    expected = [
        typed["toned"],
        typed["counts"],
        typed["blur.dst"],
        phased["toned"],
        phased["total"],
    ]
    expected.append(hosted.run({"image": first[:20, :33]})["result"])
    printed = run(tmp_path / "a.out", input=padded.tobytes()).stdout
    assert printed == b"".join(array.tobytes() for array in expected)


def test_a_library_has_no_dependency_and_no_global_state(varied, tmp_path):
    emit_file(varied / "mixed.graph.json", tmp_path)
    run("make", "CFLAGS=-O1 -Werror -fno-pie -fno-stack-protector -ffreestanding", "-C", tmp_path)
    run("ld", "-r", "--whole-archive", "libmixed.a", "-o", "all.o", cwd=tmp_path)
    symbols = [
        line.split()[-2:] for line in run("nm", tmp_path / "all.o").stdout.decode().splitlines()
    ]
    assert {kind for kind, _ in symbols} <= set("tTrR")
    assert all(name.startswith("mixed_") for kind, name in symbols if kind.isupper())


def test_the_reported_scratch_is_what_the_c_asks_for(varied, tmp_path):
    emit_file(varied / "mixed.graph.json", tmp_path)
    (tmp_path / "ask.c").write_text("""
        #include <stdio.h>
        #include "mixed.h"
        int main(void) {
            mixed_context c;
            mixed_init(&c);
            c.inputs.image = px_image(0, 641, 480, 0);
            c.outputs.toned.data = c.outputs.counts.data = c.outputs.total.data = &c;
            c.outputs.spots.data = c.taps.blur_dst.data = &c;
            printf("%zu", mixed_scratch_bytes(&c, 4));
        }""")
    run("gcc", "ask.c", "mixed.c", cwd=tmp_path)
    (library,) = subject_of(varied / "mixed.graph.json").libraries()
    assert int(run(tmp_path / "a.out").stdout) == library.scratch_bytes({"image": (480, 641)}, 4)


def test_the_text_is_the_same_on_every_emit(varied, tmp_path):
    moved = shutil.copytree(varied, tmp_path / "elsewhere")
    texts = []
    for seed, folder in enumerate((varied, moved), 1):
        out, environment = tmp_path / str(seed), os.environ | {"PYTHONHASHSEED": str(seed)}
        assert (
            pixloom("emit", folder / "mixed.graph.json", "--out", out, env=environment).returncode
            == 0
        )
        texts.append({path.name: path.read_bytes() for path in out.iterdir()})
    assert texts[0] == texts[1]
    assert b"/* blur" in texts[0]["mixed.c"]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("name", ["边缘 $(touch x) 'a' `b` #;%", "time"])
def test_names_and_notes_stay_data(tmp_path, name):
    note = '*/ #error broken\n"\\ ??/ /* \u202e'
    names = ["int", "INT", "EOF", "*) 名前 %s", "9"]
    np.save(tmp_path / "in.npy", image := noise((5, 7)))
    path = write(
        tmp_path, f"{name}.program.json", note=note,
        inlets={"class": {"path": "in.npy", "note": note}},
        variables={n: {"dtype": "u8", "value": 40 * i, "note": note} for i, n in enumerate(names)},
        nodes={n: {"kernel": "threshold", "in": {"src": "class", "level": n}} for n in names},
        outlets={n: {"from": f"{n}.dst", "type": "npy"} for n in names},
    )  # fmt: skip
    emit_file(path, out := tmp_path / "out")
    run("make", "-C", out, "CFLAGS=-O0 -Werror -I.", "THREADS=0")
    run(
        out / name, "--set", "*) 名前 %s=9", "in.npy", *(f"{i}.npy" for i in range(5)), cwd=tmp_path
    )
    for i, level in enumerate((0, 40, 80, 9, 160)):
        np.testing.assert_array_equal(np.load(tmp_path / f"{i}.npy"), (image > level) * 255)
    run("make", "-C", out, "clean")
    assert not (out / "x").exists() and not (out / name).exists()


@pytest.mark.skipif(not zig.IS_X86, reason="only x86 has levels")
def test_the_default_library_fits_a_shared_one_and_suits_each_cpu(tmp_path):
    emit_file(EXAMPLE / "edges.graph.json", tmp_path)
    run("make", "-j2", "-C", tmp_path, "CFLAGS=-O1 -Werror")
    run(
        "cc", "-shared", "-Wl,--whole-archive", "libedges.a", "-Wl,--no-whole-archive", cwd=tmp_path
    )
    (tmp_path / "level.c").write_text("""
        #include "edges.h"
        #include "pixloom_graph.h"
        int main(void) {
            edges_context context;
            px_graph *graph;
            if (px_graph_create(&graph, &edges_model, &context, sizeof context)) return 9;
            return graph->code == edges_model.code ? 0 : 1 + (graph->code == edges_model.levels[1]);
        }
    """)
    run("cc", "level.c", "libedges.a", "-o", "level", cwd=tmp_path)
    for cpu, level in (("Nehalem", 0), ("Haswell", 1)):
        run("qemu-x86_64", "-cpu", cpu, tmp_path / "level", status=level)
    for file, register in (("edges.1.o", b"%ymm"), ("edges.2.o", b"%zmm")):
        assert register in run("objdump", "-d", tmp_path / file).stdout
    assert b"%ymm" not in run("objdump", "-d", tmp_path / "edges.o").stdout


@pytest.mark.long
def test_cmake_builds_a_program(tmp_path):
    emit_file(EXAMPLE / "upsample.program.json", tmp_path)
    run("cmake", "-S", ".", "-B", "made", "-DCMAKE_BUILD_TYPE=Debug", cwd=tmp_path)
    run("cmake", "--build", "made", cwd=tmp_path)
    picture = EXAMPLE / "images" / "in_grey_256x256.png"
    assert run(tmp_path / "made" / "upsample", picture, "-").stdout.startswith(
        b"P5\n512 512\n255\n"
    )


def test_a_kernel_gives_its_metadata_interface_and_implementation(tmp_path):
    def ports(name, *arguments):
        done = pixloom("emit", *arguments, "--out", tmp_path)
        assert done.returncode == 0, done.stderr
        run("gcc", *STRICT, "-fsyntax-only", tmp_path / f"{name}.c")
        metadata = json.loads((tmp_path / f"{name}.kernel.json").read_text(encoding="utf-8"))
        keys = ("element_type", "e0_size", "ek_size", "spatial_dependency")
        return [[port[key] for key in keys] for port in metadata["ports"]]

    def reach(n):
        return {"left": n, "right": n, "top": n, "bottom": n}

    assert ports("upsample", EXAMPLE / "kernels" / "upsample.py") == [
        ["u8", [1, 1], [1, 1], reach(0)],
        ["u8", [1, 1], [2, 2], reach(0)],
    ]
    source = ports("box_blur", "box_blur", "--set", "size=5", "--type", "src=u16x3")[0]
    assert source == ["u16", [3, 1], [1, 1], reach(2)]


def test_what_cannot_become_c_is_refused_by_name(varied, tmp_path):
    folder = shutil.copytree(varied, tmp_path / "own")
    program = write(
        folder, "p.program.json",
        inlets={"a": {"path": str(EXAMPLE / "images" / "astronaut.png"), "as": "gray8"}},
        nodes={"work": {"graph": "hosted", "in": {"image": "a"}}},
        outlets={"b": {"from": "work.result"}},
    )  # fmt: skip
    untyped = write(folder, "u.graph.json", inputs={"a": {}}, outputs={"b": {"from": "a"}})
    for path, taps, error, message in (
        (program, [], DocumentError, "work.outside: shifted is a host kernel"),
        (untyped, [], DocumentError, "a: C needs the input's type"),
        (folder / "mixed.graph.json", ["blurr.dst"], SettingError, "did you mean 'blur.dst'"),
    ):
        with pytest.raises(error, match=message):
            emit_file(path, tmp_path / "out", taps=taps)
    assert not (tmp_path / "out").exists()


def test_a_kernels_parameters_go_by_their_own_names(tmp_path):
    assert pixloom("emit", "threshold", "--out", tmp_path).returncode == 0
    header = (tmp_path / "threshold.h").read_text(encoding="utf-8")
    assert "from the kernel threshold." in header and " level;" in header
