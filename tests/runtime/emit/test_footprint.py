"""What a firmware needs of a library: constants for its memory, and no floating point."""

import platform
import re
from dataclasses import replace

import pytest

from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.emit import build, elf, linking
from pixloom.runtime.targets import TARGETS
from tests.emitted import STRICT, emit_file, run, subject_of
from tests.support import EXAMPLE, long_but, pixloom, write

FIRMWARE = """
#include <stdio.h>
#include "mask.h"
static uint8_t scratch[mask_scratch_size], in[mask_inputs_image_size], out[mask_outputs_mask_size];
int main(void)
{
    static mask_context context;
    mask_init(&context);
    context.inputs.image = px_image(in, mask_inputs_image_width, mask_inputs_image_height, 0);
    context.outputs.mask.data = out;
    const int too_small = mask_run(&context, scratch, sizeof scratch - 1, NULL);
    printf("%d %d %zu", too_small, mask_run(&context, scratch, sizeof scratch, NULL), sizeof out);
}
"""

DOUBLES = """
#include <math.h>
#include "pixloom_model.h"
int main(void)
{
    uint64_t state = 1;
    double last = 0;
    for (int i = 0; i < 1000000; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        const int64_t whole = (int64_t)state >> i % 64;
        union { uint32_t bits; float number; } single = {(uint32_t)(state >> 32) >> i % 32};
        const double wide = px_float_as_double(single.number);
        if (px_as_double(whole) != (double)whole) return 1;
        if (px_make_double(false, state, 0) != (double)state) return 2;
        if (isnan(single.number) ? !isnan(wide) : wide != single.number) return 3;
        if (isnan(wide)) continue;
        if ((px_order(wide) < px_order(last)) != (wide < last)) return 4;
        last = wide;
    }
    return px_order(-0.0) != px_order(0.0) || px_as_double(INT64_MIN) != -0x1p63;
}
"""


@pytest.fixture
def graph(tmp_path):
    return write(
        tmp_path, "mask.graph.json", inputs={"image": {"dtype": "u8", "channels": 1}},
        variables={"level": {"dtype": "s32", "value": 80, "range": [3, 123456789]}},
        nodes={
            "blur": {"kernel": "box_blur", "params": {"size": 3}, "in": {"src": "image"}},
            "cut": {"kernel": "threshold", "in": {"src": "blur.dst", "level": "level"}},
            "grow": {"kernel": "dilate", "params": {"size": 3}, "in": {"src": "cut.dst"}},
        },
        outputs={"mask": {"from": "grow.dst"}},
    )  # fmt: skip


def test_fixed_sizes_give_constants_that_are_just_enough(graph, tmp_path):
    done = pixloom("emit", graph, "--out", tmp_path / "c", "--size", "image=96x50")
    assert done.returncode == 0, done.stderr
    (tmp_path / "c" / "firmware.c").write_text(FIRMWARE)
    run("gcc", *STRICT, "firmware.c", "mask.c", "-o", "firmware", cwd=tmp_path / "c")
    assert run(tmp_path / "c" / "firmware").stdout == b"-5 0 4800"
    assert "from 3 to 123456789" in (tmp_path / "c" / "mask.h").read_text()


@pytest.mark.long
@pytest.mark.parametrize(("size", "given"), [([], ", 96, 50"), (["--size", "96x50"], "")])
def test_the_folders_readme_has_a_function_that_runs(size, given, graph, tmp_path):
    assert pixloom("emit", graph, "--out", tmp_path / "c", *size).returncode == 0
    sample = re.search(r"```c\n(.*?)```", (tmp_path / "c" / "README.md").read_text("utf-8"), re.S)[
        1
    ]
    assert ("malloc" in sample) == (not size)
    (tmp_path / "c" / "sample.c").write_text(
        f"{sample}int main(void) {{ static uint8_t in[50][96]; "
        "for (int i = 0; i < 96; i++) in[0][i] = 255; "
        f"return first_frame(in{given}) ? 1 : *(uint8_t *)context.outputs.mask.data; }}"
    )
    run("gcc", *STRICT, "-Wconversion", "sample.c", "mask.c", cwd=tmp_path / "c")
    run(tmp_path / "c" / "a.out", status=255)


def test_a_size_for_no_input_is_refused(graph, tmp_path):
    done = pixloom("emit", graph, "--out", tmp_path / "c", "--size", "imag=96x50")
    assert done.returncode == 2 and "'image'" in done.stderr


def needed_without_an_fpu(source, level):
    """There, each operation on a float is a call of the compiler's library."""
    target = ["-target", "thumb-freestanding-eabi", "-mcpu=cortex_m3", "-fno-unwind-tables"]
    folder = source.parent
    command = ["cc", "-ffreestanding", *target, level, "-c", source.name]
    zig.run_zig(command, folder, folder, folder)
    needed = elf.undefined_symbols(source.with_suffix(".o").read_bytes())
    return set(needed) - {"__aeabi_ldivmod", "__aeabi_uldivmod"}


def test_an_integer_graph_has_no_floating_point(graph, tmp_path):
    emit_file(graph, tmp_path / "c")
    assert "It uses no floating point" in (tmp_path / "c" / "mask.h").read_text()
    for level in ("-O1", "-O2", "-Os"):
        assert not needed_without_an_fpu(tmp_path / "c" / "mask.c", level)


@pytest.mark.long
def test_unused_float_parameters_bring_no_floating_point_to_a_firmware(tmp_path):
    edges = EXAMPLE / "edges.program.json"
    assert pixloom("emit", edges, "--out", tmp_path, "--size", "320x240").returncode == 0
    assert not needed_without_an_fpu(tmp_path / "edges.c", "-O2")
    assert "find.narrow.scale" in (tmp_path / "edges.h").read_text()

    def variables(settings, targets):
        (library,) = replace(subject_of(edges), settings=settings).libraries(targets=targets)
        return [variable.path for variable in library.variables]

    everything = ["find.level", "find.narrow.scale", "find.narrow.offset"]
    assert variables({}, ["cortex-m7"]) == ["find.level"]
    assert variables({}, ["host"]) == everything
    assert variables({"find.narrow.scale": 0.3}, ["cortex-m7"]) == everything


def test_doubles_by_their_bits_are_the_processors(graph, tmp_path):
    emit_file(graph, tmp_path / "c")
    (tmp_path / "c" / "doubles.c").write_text(DOUBLES)
    run("gcc", *STRICT, "-O1", "doubles.c", "-o", "doubles", cwd=tmp_path / "c")
    run(tmp_path / "c" / "doubles")


def test_the_report_adds_up(graph, tmp_path):
    lines, subject = [], replace(subject_of(graph), sizes={None: (96, 50)})
    build.build(subject, tmp_path / "c", ["cortex-m7"], False, (), lines.append)
    (ram,) = (line.partition("RAM")[2] for line in lines if ": RAM" in line)
    total, _, _, context, scratch, buffers = map(int, re.findall(r"\d+", ram.replace(",", "")))
    assert total == context + scratch + buffers and buffers == 2 * 96 * 50
    assert f"#define mask_scratch_size {scratch}\n" in (tmp_path / "c" / "mask.h").read_text()
    proof = f'#include "mask.h"\n_Static_assert(sizeof(mask_context) == {context}, "");'
    (tmp_path / "c" / "proof.c").write_text(proof)
    command = linking.compile_command(TARGETS["cortex-m7"], "proof.c", "proof.o")
    zig.run_zig(command, tmp_path / "c", tmp_path, tmp_path)


@pytest.mark.parametrize(
    "name", long_but(["scan_document.program.json", "upsample.app.json"], "upsample.app.json")
)
def test_the_sources_are_clean_under_wconversion(name, tmp_path):
    emit_file(EXAMPLE / name, tmp_path)
    levels = [[], ["-mavx2"]] if platform.machine() == "x86_64" else [[]]
    for level in levels:
        run("gcc", *STRICT, "-Wconversion", *level, "-fsyntax-only", *tmp_path.glob("*.c"))
