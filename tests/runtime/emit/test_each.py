"""A node with `each` in every form that Emit writes."""

import sys

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.emit import build
from tests.batches import load, rows, save
from tests.each import (
    crops,
    node,
    objects,
    some_boxes,
    write_hosts,
    write_inner,
    write_objects,
    write_outer,
    write_parts,
)
from tests.emitted import SANITISED, STRICT, emit_file, load_frames, run, subject_of
from tests.executables import GCC, compile_executable
from tests.support import noise, write


@pytest.mark.long
def test_a_build_for_arm_matches_the_reference(tmp_path):
    save(tmp_path / "in.png", objects(4)[0])
    lines = []
    subject = subject_of(write_objects(tmp_path))
    build.build(subject, tmp_path / "out", ["a53-bare"], True, (), lines.append)
    assert "a53-bare: matches the reference in 2 outlets, over 1 frame" in lines


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    """A sanitised executable with `each` inside `each`. Its tables start too small."""
    folder = tmp_path_factory.mktemp("nested")
    write_inner(folder, {"total": node("workspace:total", src="cut.dst")}, "pair", sum="total.dst")
    nodes = {
        "bright": node("workspace:bright", src="cut.dst"),
        "pairs": {"graph": "pair", "each": "bright.dst", "in": {"image": "cut.dst"}},
    }
    write_inner(folder, nodes, sums="pairs.rows", crop="cut.dst")
    graph = write_outer(folder, "sums", "crop")
    app = write(folder, "all.app.json", programs=["all"])
    np.save(folder / "image.npy", noise((48, 64)))
    np.save(folder / "list.npy", some_boxes(1))
    write(
        folder, "all.program.json", inlets={n: {"path": f"{n}.npy"} for n in ("image", "list")},
        nodes={"all": {"graph": "all", "in": {"image": "image", "list": "list"}}},
        outlets={n: {"from": f"all.{n}", "type": "npy"} for n in ("sums", "crop")},
    )  # fmt: skip
    emit_file(app, folder / "out")
    flags = [*STRICT, *SANITISED, "-O1"]
    return graph, compile_executable(folder / "out", "all", GCC, flags, ["-O0"])


@pytest.mark.parametrize("threads", [1, 3])
def test_the_executable_writes_numbered_files(nested, tmp_path, threads):
    (graph, executable), image = nested, noise((48, 64))
    lists = [some_boxes(count, seed=count) for count in (40, 0, 1)]
    np.save(tmp_path / "image.npy", image)
    with (tmp_path / "list.npy").open("wb") as file:
        for listed in lists:
            np.save(file, listed)
    arguments = ["image.npy", "list.npy", "sums.npy", "crop.pgm", "--threads", threads]
    run(executable, *arguments, cwd=tmp_path)
    expected = {
        f"crop-{frame:06}-{row:06}.pgm": crop.tolist()
        for frame, listed in enumerate(lists)
        for row, crop in enumerate(crops(image, listed))
    }
    assert {file.name: load(file).tolist() for file in tmp_path.glob("*crop*")} == expected
    loaded = px.load(graph)
    sums = [loaded.run({"image": image, "list": listed})["sums"].tolist() for listed in lists]
    assert [table.tolist() for table in load_frames(tmp_path / "sums.npy")] == sums


def test_the_executable_streams_a_sequence_and_names_a_faulty_row(nested, tmp_path):
    image, listed, executable = noise((48, 64)), some_boxes(5), nested[1]
    np.save(tmp_path / "image.npy", image)
    np.save(tmp_path / "list.npy", listed)
    arguments = [executable, "image.npy", "list.npy", "sums.csv", "raw:-"]
    assert run(*arguments, cwd=tmp_path).stdout == b"".join(
        map(np.ndarray.tobytes, crops(image, listed))
    )
    assert list(rows(tmp_path / "sums.csv")[0]) == ["row", "left", "top", "width", "height", "sum"]
    listed[3, 3] = 13
    np.save(tmp_path / "list.npy", listed)
    said = run(*arguments, cwd=tmp_path, status=1).stderr.decode()
    assert "all.parts.bright: row 3: " in said and "unlucky {}" in said


@pytest.mark.long
def test_a_model_file_and_a_package_run_without_the_workspace(tmp_path):
    (folder := tmp_path / "workspace").mkdir()
    image, listed = noise((48, 64)), some_boxes(6)
    path = write_parts(folder)
    expected = px.load(path).run({"image": image, "list": listed})
    for form in ("model", "python"):
        emit_file(path, tmp_path, form)
    packed = px.load(tmp_path / "all.pxm").run({"image": image, "list": listed})
    plain = [[part.tolist() for part in expected[name]] for name in expected]
    assert [[part.tolist() for part in packed[name]] for name in expected] == plain
    np.savez(tmp_path / "in.npz", image, listed)
    script = (
        "import sys; sys.modules['pixloom'] = None\n"
        "import numpy as np; from all import all\n"
        "results = all(*np.load('in.npz').values(), least_capacity=1000)\n"
        "print([[part.tolist() for part in result] for result in results])"
    )
    assert run(sys.executable, "-c", script, cwd=tmp_path).stdout.decode().strip() == str(plain)


CALLER = """
#include <stdio.h>
#include <stdlib.h>

#include "all.h"
#include "pixloom_threads.h"

static int fill(void *user, const px_operand *inputs, const px_operand *outputs)
{
    const px_buffer *const dst = &outputs[0].buffer;
    printf("%s %d\\n", (const char *)user, (int)inputs[0].buffer.shape[1]);
    for (int y = 0; y < dst->shape[0]; y++)
        for (int x = 0; x < dst->shape[1]; x++) ((uint8_t *)dst->data)[y * dst->stride + x] = 2;
    return 0;
}

int main(void)
{
    static uint8_t image[48][64];
    static int32_t list[3][4] = {{0, 0, 5, 2}, {1, 1, 3, 4}, {9, 9, 7, 7}};
    px_threads threads;
    px_threads_start(&threads, 3);
    all_context context;
    all_init(&context);
    context.inputs.image = px_image(image, 64, 48, 0);
    context.inputs.list = px_image(list, 4, 3, 0);
    const size_t bytes = all_scratch_bytes(&context, 3);
    void *const scratch = malloc(bytes);
    if (all_run(&context, scratch, bytes, &threads.pool) != PX_ERROR_CALLBACK) return 1;
    context.callbacks.parts_turn = (px_callback){fill, "width"};
    if (all_run(&context, scratch, bytes, &threads.pool)) return 2;
    for (int i = 0; i < all_rows_row_count(&context); i++)
        printf("sum %d\\n", (int)all_rows_rows(&context)[i].sum);
    px_threads_stop(&threads);
    free(scratch);
    return 0;
}
"""


def test_a_callback_is_called_for_each_row(tmp_path):
    emit_file(write_hosts(tmp_path, "rows"), out := tmp_path / "out")
    (out / "caller.c").write_text(CALLER, encoding="utf-8")
    run(*GCC, *STRICT, *SANITISED, "caller.c", "all.c", "-pthread", "-o", "caller", cwd=out)
    said = run(out / "caller").stdout.decode().splitlines()
    assert said == ["width 5", "width 3", "width 7", "sum 20", "sum 24", "sum 98"]
