"""Emitted executables, under the sanitisers: their files must match what `pixloom run` gives."""

import csv
import io
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pixloom as px
from pixloom.runtime.documents import schema
from pixloom.runtime.media import inlets, outlets
from pixloom.runtime.media.display import display_frame
from pixloom.runtime.media.raw import PACKINGS
from tests.emitted import SANITISED, STRICT, emit_file, load_frames, run, subject_of
from tests.executables import GCC, compile_executable
from tests.support import EXAMPLE, assert_same, noise, write

FORMS = ("gray8", "rgb8", "rgba8", "gray16", "rgb16", "rgba16")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Gives a document's executable."""
    flags = [*STRICT, *SANITISED, "-DPX_PNG=1"]

    def build(path, *more):
        emit_file(path, out := tmp_path_factory.mktemp("built"))
        return compile_executable(out, "built", GCC, flags, linking=[*more, "-lpng"])

    return build


def pgm(maxval, rows):
    samples = np.array(rows, ">u2" if maxval > 255 else "u1", ndmin=2)
    return f"P5\n{samples.shape[1]} {len(samples)}\n{maxval}\n".encode() + samples.tobytes()


def copier(folder, name="copy", **entries):
    """A program whose outlets give its inlets."""
    ends = {f"{key} out": {"from": key, "type": "npy"} for key in entries}
    return write(folder, f"{name}.program.json", inlets=entries, outlets=ends)


@pytest.fixture(scope="module")
def reads_like_pixloom(built, tmp_path_factory):
    """Asserts that the executable reads a file in every `as` form as the inlets do."""
    folder = tmp_path_factory.mktemp("forms")
    photo = str(EXAMPLE / "images" / "in_grey_256x256.png")
    executable = built(copier(folder, **{form: {"path": photo, "as": form} for form in FORMS}))

    def compare(paths, *options, raw=None):
        (folder / "all").write_bytes(b"".join(path.read_bytes() for path in paths))
        run(executable, *options, *["all"] * len(FORMS), *(f"{f}.npy" for f in FORMS), cwd=folder)
        for form in FORMS:
            inlet = schema.Inlet(read_as=form, raw=raw)
            expected = [(p.name, frame) for p in paths for frame in inlets.Frames(p, inlet)]
            for got, (name, frame) in zip(
                load_frames(folder / f"{form}.npy"), expected, strict=True
            ):
                np.testing.assert_array_equal(got, frame, f"{name} as {form}", strict=True)

    return compare


@pytest.mark.long
def test_netpbm_and_npy_in_every_form(reads_like_pixloom, tmp_path):
    files = {
        "plain.pbm": b"P1\n# a comment\n3 2\n010\n1 1 0\n",
        "plain.pgm": b"P2 3 1 # here too\n 15\n0 7 15\n",
        "plain.ppm": b"P3\r\n1 2\r\n1000\r\n0 7 1000 500 1 2\r\n",
        "bits.pbm": b"P4 10 2\n\xa5\x40\x0f\x80",
        "deep.pgm": b"P5 2 1 4095\n\x0f\xff\x01\x23",
        "float.pfm": b"PF\n2 3\n-1.0\n" + noise((3, 2, 3), "<f4").tobytes(),
    }
    for channels in range(1, 5):
        for dtype in ("uint8", "uint16"):
            for meaning in ("STAINS", "ANY_ALPHA")[: 2 - channels % 2]:
                head = f"WIDTH 31\nHEIGHT 9\nDEPTH {channels}\nMAXVAL {np.iinfo(dtype).max}"
                head = f"P7\n{head}\nTUPLTYPE {meaning}\nENDHDR\n"
                samples = noise((9, 31, channels), dtype).tobytes()
                files[f"{channels}{dtype}{meaning}.pam"] = head.encode() + samples
    arrays = [noise((5, 7, 3), "uint16").astype(">u2"), np.asfortranarray(noise((5, 7, 3)))]
    arrays += [noise((5, 7), "float32"), noise((5, 7, 4), "float64"), noise((5, 7)) > 99]
    arrays += [noise((7, 5, 2), "uint16")]
    for number, array in enumerate(arrays):
        np.save(tmp_path / f"{number}.npy", array)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    reads_like_pixloom(sorted(tmp_path.iterdir()))


def test_png_in_every_orientation(reads_like_pixloom, tmp_path):
    for orientation in range(1, 9):
        (exif := Image.Exif())[0x112] = orientation
        Image.fromarray(noise((4, 7, 3))).save(tmp_path / f"{orientation}.png", exif=exif)
    reads_like_pixloom(sorted(tmp_path.iterdir()))


def test_png_suite(reads_like_pixloom, shared):
    files = sorted((shared / "image-files").rglob("*.png"))
    assert len(files) > 50
    reads_like_pixloom(files)


@pytest.mark.parametrize("name", PACKINGS)
def test_raw_frames(reads_like_pixloom, tmp_path, name):
    packing = PACKINGS[name]
    frame = (15 if name == "nv12" else 10) * 24 // packing.pixels * packing.size
    noise(2 * frame).tofile(tmp_path / "frames.raw")
    raw = schema.Raw(format=name, width=24, height=10)
    reads_like_pixloom([tmp_path / "frames.raw"], "--raw", f"{name}:24x10", raw=raw)


def test_an_inlet_keeps_its_layout_and_its_bits(built, tmp_path):
    layout = {"format": "gray16", "width": 5, "height": 3, "stride": 14, "offset": 6}
    (noise(3 + 2 * 21, "uint16") >> 4).tofile(tmp_path / "in.raw")
    path = copier(tmp_path, a={"path": "in.raw", "raw": layout, "bits": 12, "as": "gray8"})
    executable, inlet = built(path), subject_of(path).parts[0].sources["a"]
    frames = run(executable, tmp_path / "in.raw", "raw:-").stdout
    assert frames == np.array(list(inlets.Frames(tmp_path / "in.raw", inlet))).tobytes()
    assert b"past its 12 bits" in run(executable, "-", "-", input=b"\xff" * 48, status=1).stderr


def test_floats_outside_black_and_white_are_refused(built, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros((2, 2), np.uint8))
    executable = built(copier(tmp_path, a={"path": "in.npy", "as": "gray8"}))
    for value in (-0.1, 1.1, np.nan):
        np.save(tmp_path / "in.npy", np.array([[0, value]], np.float32))
        done = run(executable, "in.npy", "-", cwd=tmp_path, status=1)
        assert done.stderr.startswith(b"in.npy: its values are not all between")


def test_a_file_hands_its_white_on_to_the_outlets_and_the_display(built, tmp_path):
    (tmp_path / "in.pgm").write_bytes(pgm(4095, [0, 4095]))
    write(
        tmp_path, "p.program.json", inlets={"a": {"path": "in.pgm"}},
        nodes={"grow": {"kernel": "dilate", "params": {"size": 3}, "in": {"src": "a"}}},
        outlets={"b": {"from": "grow.dst", "type": "pgm"}},
    )  # fmt: skip
    layout = {"size": [1, 1], "panes": [{"show": "p.b"}]}
    executable = built(write(tmp_path, "all.app.json", programs=["p"], display=layout))
    for given, value, written, level in (
        (4095, 819, 4095, 51), (1020, 816, 1020, 204), (65535, 819, 4095, 51),
        (65535, 5000, 65535, 255),
    ):  # fmt: skip
        arguments = ["-", "-", "--display", "shown.raw"]
        done = run(executable, *arguments, input=pgm(given, [0, value]), cwd=tmp_path)
        assert done.stdout == pgm(written, [value, value])
        assert (tmp_path / "shown.raw").read_bytes() == bytes([level] * 3)


def test_another_white_is_refused_where_it_would_change_a_result(built, tmp_path):
    (tmp_path / "in.pgm").write_bytes(pgm(4095, [0, 4095]))
    path = write(
        tmp_path, "p.program.json", inlets={"a": {"path": "in.pgm"}},
        nodes={"negative": {"kernel": "invert", "in": {"src": "a"}}},
        outlets={"b": {"from": "negative.dst", "type": "pgm"}},
    )  # fmt: skip
    executable = built(path)
    assert run(executable, "-", "-", input=pgm(4095, [95, 0])).stdout == pgm(4095, [4000, 4095])
    refusal = run(executable, "-", "-", input=pgm(1023, [95, 0]), status=1).stderr
    assert b"its white is 1023, and a was emitted for 4095" in refusal


@pytest.mark.parametrize("alpha", [True, False])
def test_a_file_has_alpha_only_if_the_image_does(built, tmp_path, alpha):
    np.save(tmp_path / "in.npy", noise((3, 4, 2)))
    executable = built(copier(tmp_path, a={"path": "in.npy", "alpha": alpha}))
    run(executable, "in.npy", "out.pam", cwd=tmp_path)
    assert inlets.probe(tmp_path / "out.pam", schema.Inlet())[0].alpha == (1 if alpha else None)
    done = run(executable, "in.npy", "out.png", cwd=tmp_path, status=0 if alpha else 2)
    assert (b"with no alpha); choose" in done.stderr) != alpha


@pytest.fixture(scope="module")
def mixed(built, varied, tmp_path_factory):
    """A program with an image, a vector, a scalar and a table as outlets, and its executable."""
    folder = shutil.copytree(varied, tmp_path_factory.mktemp("mixed") / "own")
    outlets.write(folder / "in.pgm", noise((60, 70)))
    types = {"toned": "png", "counts": "csv", "total": "csv", "spots": "csv"}
    path = write(
        folder, "whole.program.json", inlets={"photo": {"path": "in.pgm"}},
        nodes={"work": {"graph": "mixed", "in": {"image": "photo"}}},
        outlets={name: {"from": f"work.{name}", "type": kind} for name, kind in types.items()},
    )  # fmt: skip
    return path, built(path)


def test_outlets_are_the_files_that_pixloom_writes(mixed, tmp_path):
    path, executable = mixed
    settings = {"table": [200, 1, 2, 3], "work.tone.gains": [1, 4]}
    results = px.load(path, backend="reference", settings=settings).run()
    assert set(results["spots"]["side"]) == {"=left", 'ri,"ght 右'}
    options = ["--set", "table=200,1,2,3", "--set=work.tone.gains=[1, 4]", path.parent / "in.pgm"]
    for suffixes in (["pgm", "csv", "csv", "csv"], ["pam", "raw", "raw", "npy"], ["npy"] * 4):
        names = [f"{name}.{suffix}" for name, suffix in zip(results, suffixes, strict=True)]
        run(executable, *options, *names, cwd=tmp_path)
        for name, array in zip(names, results.values(), strict=True):
            outlets.write(tmp_path / f"expected {name}", array)
            if name.endswith("npy"):
                assert_same({name: np.load(tmp_path / name)}, {name: array})
            else:
                assert (tmp_path / name).read_bytes() == (
                    tmp_path / f"expected {name}"
                ).read_bytes()


def test_a_sequence_runs_through_a_pipe_with_its_state(mixed, tmp_path):
    path, executable = mixed
    frames = [noise(shape, seed=i) for i, shape in enumerate([(20, 30)] * 2 + [(90, 80)] * 2)]
    graph = px.load(path, backend="reference")
    results = [graph.run({"photo": frame}) for frame in frames]
    stream = b"".join(pgm(255, frame) for frame in frames)
    done = run(
        executable, "-", "-", "/dev/null", "total.csv", "spots.npy", cwd=tmp_path, input=stream
    )
    assert done.stdout == b"".join(pgm(255, each["toned"]) for each in results)
    rows = list(csv.reader(io.StringIO((tmp_path / "total.csv").read_text())))
    assert rows == [["frame", "value"], *([str(i), str(r["total"])] for i, r in enumerate(results))]


@pytest.mark.parametrize(
    ("content", "options", "outlet", "status", "message"),
    [
        (b"P5 4 4 255\n" + bytes(16) + b"P5 4 4 255\n123", [], "old.pgm", 1, "truncated in frame"),
        (b"", [], "old.pgm", 1, "in.pgm: it is empty"),
        (b"\xff\xd8\xff\xe0", [], "old.pgm", 1, "no Netpbm, .npy or PNG"),
        (b"\x89PNG\r\n\x1a\n\0\0", [], "old.pgm", 1, "truncated"),
        (b"P5 2000000 2000000 255\n", [], "old.pgm", 1, "past the size limits"),
        (b"P5 -4 4 255\n", [], "old.pgm", 1, "no valid Netpbm"),
        (b"P5 1 1 15\n\x10", [], "old.pgm", 1, "the value 16, which is past its maxval of 15"),
        (b"P7\nTUPLTYPE CMYK\n", [], "old.pgm", 1, "it is CMYK"),
        (b"P6 2 1 255\n123456", [], "old.pgm", 1, "holds u8 x 3, and photo was emitted for u8 x 1"),
        (b"P5 1 1 255\n1", [], "old.pgm", 1, "work.tone: the width 1 must pass"),
        (b"", ["--set", "gains=1,10"], "old.pgm", 2, "is 10, and must be from 0 to 9"),
        (b"", ["--set", "gains=1,1.5"], "old.pgm", 2, "a whole number"),
        (b"", ["--set", "table=1"], "old.pgm", 2, "needs 4 values"),
        (b"", ["--set", "work.blur.size=5"], "old.pgm", 2, "no variable has this name"),
        (b"", ["--display", "d.ppm"], "old.pgm", 2, "only an application"),
        (b"", ["extra.pgm"], "old.pgm", 2, "it takes 5 files, and gets 6"),
        (b"", [], "./in.pgm", 2, "an input is never overwritten"),
        (b"", [], "out.ppm", 2, "ppm can't hold toned"),
        (b"", [], "out.jpg", 2, "this executable writes"),
        (b"P5 2 1 255\n12", [], "/dev/full", 1, "No space left"),
    ],
)  # fmt: skip
def test_a_fault_is_named_and_nothing_is_lost(
    mixed, tmp_path, content, options, outlet, status, message
):
    before = {"in.pgm": content, "old.pgm": b"old"}
    for name, held in before.items():
        (tmp_path / name).write_bytes(held)
    done = run(
        mixed[1], *options, "in.pgm", outlet, "a.csv", "b.csv", "c.csv", cwd=tmp_path, status=status
    )
    assert message in done.stderr.decode() and b"Sanitizer" not in done.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_ending_a_live_stream_keeps_its_frames(mixed, tmp_path):
    command = [mixed[1], "-", "out.pgm", "npy:/dev/null", "npy:/dev/null", "npy:-"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as live:
        live.stdin.write(b"P5 2 1 255\n12")
        live.stdin.flush()
        assert live.stdout.read(6) == b"\x93NUMPY"
        live.send_signal(signal.SIGINT)
        assert live.wait(20) == 130
    assert [path.name for path in tmp_path.iterdir()] == ["out.pgm"]
    assert inlets.read(tmp_path / "out.pgm", schema.Inlet()).shape == (1, 2)


@pytest.mark.long
def test_the_display_frame_and_a_framebuffer(built, tmp_path):
    """Two programs, each kind of pane, and panes that overlap or leave the frame."""
    floats = noise((20, 30), "float32") * 9 - 3
    floats[0, :3] = np.nan, np.inf, -np.inf
    deep = noise((20, 30), "uint16")
    images = {
        "a": {
            "rgb": (noise((25, 30, 3)), {}), "deep": (deep >> 4, {}), "float": (floats, {}),
            "twelve bits": (deep >> 5, {"bits": 12}), "objects": (deep % 99, {"labels": True}),
        },
        "b": {
            "clear": (noise((20, 30, 4)), {"alpha": True}), "stains": (noise((9, 9, 2)), {}),
            "veil": (noise((9, 9, 2), "int16"), {"alpha": True}), "truth": (floats > 0, {}),
        },
    }  # fmt: skip
    files, shown = [], {}
    for program, own in images.items():
        for name, (array, _) in own.items():
            np.save(tmp_path / f"{name}.npy", array)
            files.append(f"{name}.npy")
        entries = {name: {"path": f"{name}.npy", **keys} for name, (_, keys) in own.items()}
        (library,) = subject_of(copier(tmp_path, program, **entries)).libraries()
        for entry, (array, _) in zip(library.outputs, own.values(), strict=True):
            shown[f"{program}.{entry.name}"] = array, entry.tensor.type
    places = ([-5, -4], [30, 2], [50, 30], [20, 40], [45, -9], [10, 10], [22, 0], [3, 3], [-9, 35])
    panes = [{"show": show, "at": at} for show, at in zip(shown, places, strict=True)]
    path = write(
        tmp_path, "both.app.json", programs=["a", "b"], display={"size": [64, 48], "panes": panes}
    )
    expected = display_frame(subject_of(path).display, shown)
    assert (expected[:2, :3] == images["a"]["rgb"][0][4:6, 5:8]).all() and not expected[
        25, 63
    ].any()
    executable = built(path, Path(__file__).with_name("fake_screen.c"), "-Wl,--wrap=ioctl")
    files += ["/dev/null"] * len(shown)
    run(executable, *files, "--display", "display.png", cwd=tmp_path)
    np.testing.assert_array_equal(Image.open(tmp_path / "display.png"), expected)
    (tmp_path / "fb0").write_bytes(bytes(96 * 30))
    run(executable, *files, "--display", "fb0", cwd=tmp_path)
    red, green, blue = np.moveaxis(expected[:20, :40].astype(np.uint16), 2, 0)
    screen = np.zeros((30, 48), np.uint16)
    screen[2:22, :40] = red >> 3 << 11 | green >> 2 << 5 | blue >> 3
    assert (tmp_path / "fb0").read_bytes() == screen.tobytes()
