"""Every target's build really runs, where its emulator is installed."""

import platform
import re
import shutil

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.emit import build, c_source, compiling, linking
from pixloom.runtime.emit.folder import EmitError
from pixloom.runtime.targets import TARGETS
from tests.emitted import needs_emulator, run, subject_of
from tests.support import long_but, noise, write

GREY = {"image": {"dtype": "u8", "channels": 1}}
BLUR = {"blur": {"kernel": "box_blur", "params": {"size": 3}, "in": {"src": "image"}}}


@pytest.fixture
def blur(tmp_path):
    outputs = {"soft": {"from": "blur.dst"}}
    return write(tmp_path, "blur.graph.json", inputs=GREY, nodes=BLUR, outputs=outputs)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("target", "start"),
    [
        ("x86-64-linux", rb"\x7fELF.{14}\x3e\0"),
        ("armv7-linux", rb"\x7fELF.{14}\x28\0"),
        ("riscv64-linux", rb"\x7fELF.{14}\xf3\0"),
        ("windows", rb"\x64\x86"),
        ("wasm", rb"\0asm"),
    ],
)
def test_a_library_compiles_for_the_targets_machine(target, start, blur):
    """Linking would first build the target's C library, so only the long tests run these."""

    def compiled(work):
        (objects,) = linking.compile_libraries(work, TARGETS[target], ["blur.c"])
        return [(work.root / name).read_bytes() for name in objects]

    files = c_source.library_files(subject_of(blur).libraries())
    objects = compiling.in_build_folder(files, print, compiled)
    assert len(objects) == (3 if TARGETS[target].has_levels else 1)
    assert all(re.match(start, each, re.DOTALL) for each in objects) and b"blur_run" in objects[0]


@pytest.mark.parametrize(
    "target", long_but(["armv7-linux", "riscv64-linux", "wasm", "cortex-m7"], "cortex-m7")
)
def test_state_tables_and_floats_match_the_reference(target, varied, tmp_path):
    needs_emulator(target)
    lines = []
    build.build(subject_of(varied / "mixed.graph.json"), tmp_path, [target], True, (), lines.append)
    assert f"{target}: matches the reference in 4 outlets, over 3 frames" in lines
    assert (tmp_path / TARGETS[target].product.format("mixed")).is_file()
    if target == "cortex-m7":
        used, bound = (
            int(re.search(pattern, "\n".join(lines))[1].replace(",", ""))
            for pattern in (r"took ([\d,]+) bytes of stack", r"stack: at most ([\d,]+)")
        )
        assert 0 < used <= bound < 8192  # the histogram reserves 3 KB, and may not touch it


@pytest.mark.long
def test_an_x86_build_picks_its_level(blur, tmp_path):
    needs_emulator("x86-64-linux")
    build.build(subject_of(blur), tmp_path / "c", ["x86-64-linux"], True, (), print)
    if platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"):
        pytest.skip("needs objdump for x86-64, and qemu-x86_64")
    built = tmp_path / "c" / "blur-x86-64.elf"
    assert {b"%ymm", b"%zmm"} <= set(re.findall(rb"%.mm", run("objdump", "-d", built).stdout))
    np.save(tmp_path / "in.npy", image := noise((40, 200), "uint8"))
    run("qemu-x86_64", "-cpu", "Nehalem", built, "in.npy", "out.npy", cwd=tmp_path)  # no AVX
    assert np.array_equal(
        np.load(tmp_path / "out.npy"), px.load(blur).run({"image": image})["soft"]
    )


@pytest.mark.long
@pytest.mark.parametrize(("target", "options"), [("windows", ["--threads", "3"]), ("wasm", [])])
def test_files_and_threads_on_other_systems(target, options, blur, tmp_path):
    needs_emulator(target)
    given, result = tmp_path / "größe 右.npy", tmp_path / "out" / "résultat 右.npy"
    np.save(given, image := noise((600, 700), "uint8"))
    result.parent.mkdir()
    result.write_text("an earlier result")
    with build.runnable(subject_of(blur), target, print) as executable:
        done = executable([given.name, f"out/{result.name}", "--time", "2", *options], tmp_path)
        refused = executable([given.name, f"./{given.name}"], tmp_path)
    assert done.returncode == 0 and f"on {options[-1] if options else 1} thread" in done.stderr
    assert np.array_equal(np.load(result), px.load(blur).run({"image": image})["soft"])
    assert list(result.parent.iterdir()) == [result]
    assert refused.returncode and np.array_equal(np.load(given), image)


@pytest.mark.long
def test_a_wrong_pixel_fails_on_the_board(varied, tmp_path, monkeypatch):
    needs_emulator("cortex-m7")
    printed = c_source.print_source
    monkeypatch.setattr(
        c_source, "print_source", lambda library: printed(library).replace("3, 50, 7", "4, 50, 7")
    )
    with pytest.raises(EmitError, match=r"cortex-m7: mixed.toned of frame 0 differs in"):
        build.build(
            subject_of(varied / "mixed.graph.json"), tmp_path, ["cortex-m7"], True, (), print
        )
    assert not list(tmp_path.glob("*.a"))


@pytest.mark.long
def test_the_board_says_when_a_table_outgrows_the_static_memory(varied, tmp_path):
    needs_emulator("cortex-m7")
    lines, subject = [], subject_of(varied / "mixed.graph.json", {"find.capacity": 2})
    build.build(subject, tmp_path, ["cortex-m7"], True, (), lines.append)
    (line,) = (line for line in lines if "more than the report gives" in line)
    assert "since one was full at find: " in line
    assert "cortex-m7: matches the reference in 4 outlets, over 3 frames" in lines


@pytest.mark.long
@pytest.mark.parametrize("side", [3000, 4200])  # the second leaves no room for its input
def test_a_board_without_the_memory_gives_the_figures(side, tmp_path):
    needs_emulator("cortex-m7")
    inputs = {"image": GREY["image"] | {"shape": [side, side]}}
    nodes = {"turn": {"kernel": "bitwise_not", "in": {"src": "image"}}}
    outputs = {"turned": {"from": "turn.dst"}}
    big = write(tmp_path, "big.graph.json", inputs=inputs, nodes=nodes, outputs=outputs)
    with pytest.raises(EmitError, match="of RAM, and the emulated board has 16,777,216") as caught:
        build.build(subject_of(big), tmp_path / "c", ["cortex-m7", "host"], True, (), print)
    needed = int(re.search(r"needs ([\d,]+)", str(caught.value))[1].replace(",", ""))
    assert 0 <= needed - 2 * side * side < 10_000
    assert (tmp_path / "c" / "big").is_file()


@pytest.mark.parametrize(
    ("target", "package"),
    [("wasm", "nodejs"), ("windows", "wine"), ("cortex-m7", "qemu-system-arm")],
)
def test_a_missing_emulator_is_named_with_its_package(target, package, blur, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EmitError, match=f"apt install {package}"):
        build.build(subject_of(blur), tmp_path / "c", [target], True, (), print)
    assert not (tmp_path / "c").exists()
