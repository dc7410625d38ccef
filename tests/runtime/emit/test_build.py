"""`pixloom build`, for this machine and for a Cortex-A53 under qemu."""

import os
import queue
import re

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import pixloom as px
from pixloom.runtime.documents import schema
from pixloom.runtime.emit import build, c_source, check, compiling, log
from pixloom.runtime.emit.folder import EmitError
from pixloom.runtime.errors import CompileError
from pixloom.runtime.media import inlets, outlets
from tests.emitted import run, subject_of
from tests.support import EXAMPLE, noise, photo, pixloom, write

APP = EXAMPLE / "upsample.app.json"


@pytest.mark.long
def test_the_upsample_application_on_all_three_targets(tmp_path):
    targets = [f"--target={target}" for target in ("host", "a53-linux", "a53-bare")]
    done = pixloom("build", APP, "--out", tmp_path, "--check", *targets)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("matches the reference in 1 outlet and the display") == 3
    assert re.search(r"code size [\d,]+ bytes", done.stdout)
    assert re.search(r"scratch [\d,]+ bytes at 256×256", done.stdout)

    image = photo("in_grey_256x256.png")
    doubled = px.load(EXAMPLE / "upsample.program.json").run()["image_out"]
    frame = np.zeros((720, 1280, 3), np.uint8)
    frame[232:488, :256] = image[:, :, None]
    frame[104:616, 500:1012] = image.repeat(2, 0).repeat(2, 1)[:, :, None]
    outlets.write(tmp_path / "in.pgm", image)
    for command, suffix in ((["./upsample"], "png"), (["qemu-aarch64", "upsample.elf"], "pnm")):
        results = {f"out.{suffix}": doubled, f"display.{suffix}": frame}
        run(*command, "in.pgm", f"out.{suffix}", "--display", f"display.{suffix}", cwd=tmp_path)
        for name, expected in results.items():
            np.testing.assert_array_equal(inlets.read(tmp_path / name, schema.Inlet()), expected)

    described = run("readelf", "-hl", tmp_path / "upsample.elf").stdout
    assert b"AArch64" in described and b"INTERP" not in described
    symbols = run("readelf", "-sW", tmp_path / "libupsample.a").stdout.decode()
    assert "upsample_run" in symbols and not re.search(r"UND +\S", symbols)
    run("ar", "x", "libupsample.a", cwd=tmp_path)
    with (tmp_path / "upsample.o").open("rb") as file:
        texts = [s.data() for s in ELFFile(file).iter_sections() if s.name.startswith(".text")]
    code = np.frombuffer(b"".join(texts), "<u4")
    assert np.isin(code >> 24, (0x4C, 0x4E)).any()  # NEON's interleaving stores and its zips


@pytest.mark.long
def test_state_tables_and_callbacks_on_bare_metal(varied, tmp_path):
    lines = []
    build.build(
        subject_of(varied / "mixed.graph.json"), tmp_path, ["a53-bare"], True, (), lines.append
    )
    assert "a53-bare: matches the reference in 4 outlets, over 3 frames" in lines
    hosted = subject_of(varied / "hosted.graph.json")
    build.build(hosted, tmp_path, ["a53-bare"], False, (), lines.append)
    assert [path.name for path in tmp_path.glob("*.a")] == ["libhosted.a"]
    with pytest.raises(px.DocumentError, match="outside: shifted is a host kernel"):
        build.build(hosted, tmp_path, ["host"], False, (), lines.append)


@pytest.mark.long
def test_the_check_covers_conversion_on_arm(tmp_path):
    np.save(tmp_path / "six bits.npy", noise((20, 70, 3), "uint16") >> 10)
    np.save(tmp_path / "float.npy", noise((20, 70), "float32"))
    (tmp_path / "deep.pgm").write_bytes(b"P5 2 1 4095\n\x0f\xff\x01\x23")
    entries = {
        "a": {"path": "six bits.npy", "bits": 6, "as": "gray8"},
        "b": {"path": "float.npy", "as": "gray8"},
        "c": {"path": "deep.pgm", "as": "gray8"},
    }
    ends = {f"{name} out": {"from": name} for name in entries}
    program, lines = subject_of(write(tmp_path, "p.program.json", inlets=entries, outlets=ends)), []
    given = check.ReferenceCheck(program, program.libraries(), print).inputs
    assert [frames[0].dtype for frames in given] == ["uint16", "float32", "uint8"]
    build.build(program, tmp_path / "out", ["a53-linux"], True, (), lines.append)
    assert "a53-linux: matches the reference in 3 outlets, over 1 frame" in lines


def late_spot(folder, frames, at):
    """A program whose only result is in the frame `at`, if there is one."""
    (folder / "frames").mkdir()
    for number in range(frames):
        outlets.write(folder / "frames" / f"{number}.pgm", np.eye(8, dtype="u1") * (number == at))
    return subject_of(write(
        folder, "spot.program.json", inlets={"image": {"path": "frames"}},
        nodes={"cut": {"kernel": "threshold", "params": {"level": 0}, "in": {"src": "image"}}},
        outlets={"mask": {"from": "cut.dst"}},
    ))  # fmt: skip


def test_the_check_takes_in_the_frame_with_the_first_result(tmp_path):
    program = late_spot(tmp_path, frames=60, at=50)
    reference = check.ReferenceCheck(program, program.libraries(), print)
    assert reference.numbers == [*range(16), *range(35, 51)] and not reference.empty
    assert reference.expected["spot.mask"][-1].any()


def test_a_check_of_empty_results_says_that_it_proves_little(tmp_path):
    program, lines = late_spot(tmp_path, frames=20, at=None), []
    build.build(program, tmp_path / "c", ["host"], True, (), lines.append)
    (line,) = (line for line in lines if "matches" in line)
    assert "16 frames, but all results of spot.mask are empty, so this proves little;" in line


def test_a_wrong_pixel_fails_the_check(tmp_path, monkeypatch):
    printed = c_source.print_source
    monkeypatch.setattr(
        c_source,
        "print_source",
        lambda library: printed(library).replace("level = 80;", "level = 82;"),
    )
    with pytest.raises(EmitError, match=r"host: edges.edges differs in [\d,]+ of 262,144 elements"):
        build.build(subject_of(EXAMPLE / "edges.program.json"), tmp_path, ["host"], True, (), print)
    assert not (tmp_path / "edges").exists()


def test_a_check_without_qemu_names_the_package(tmp_path):
    arguments = ["build", APP, "--out", tmp_path / "out", "--check", "--target", "a53-linux"]
    done = pixloom(*arguments, env=os.environ | {"PATH": str(tmp_path)})
    assert done.returncode == 1 and "qemu-user" in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_damaged_cache_costs_only_a_recompile(tmp_path, monkeypatch):
    monkeypatch.setenv("PIXLOOM_CACHE", str(tmp_path))

    def compiled(work):
        work.zig("cc", "-c", "-nostdinc", "a.c", "-o", "a.o", cached=True)
        return (work.root / "a.o").read_bytes()

    (tmp_path / "zig").write_text("no folder")
    assert b"answer" in compiling.in_build_folder({"a.c": "int answer = 42;"}, print, compiled)
    with pytest.raises(CompileError, match=r"a\.c:1"):
        compiling.in_build_folder({"a.c": "int answer = ;"}, print, compiled)


def test_a_slow_reference_says_where_it_is(monkeypatch):
    said, real = queue.SimpleQueue(), px.Graph.run

    def slow(graph, inputs):
        while "the reference is at frame 1 of 1 of upsample" not in said.get(timeout=60):
            pass
        return real(graph, inputs)

    monkeypatch.setattr(log, "PATIENCE", 0.01)
    monkeypatch.setattr(px.Graph, "run", slow)
    application = subject_of(APP)
    assert check.ReferenceCheck(application, application.libraries(), said.put).outlets == 1
