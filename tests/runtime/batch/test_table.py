"""A batch's table holds this run's rows, or isn't there."""

import shutil

import pytest

from tests.batches import contents, gray, means, run_here, save
from tests.support import noise


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("fault", ["header", "pixels", "empty folder", "no folder", "document"])
def test_a_run_in_which_all_fails_sets_the_old_table_aside(tmp_path, averaging, fault):
    program, out = averaging("in"), tmp_path / "out"
    files = [save(tmp_path / f"in/{n}.png", noise((64, 64), seed=n)) for n in range(2)]
    run_here(program, out)
    before, good = contents(out), {file: file.read_bytes() for file in (*files, program)}
    for file in files:
        if fault in ("header", "pixels"):
            file.write_bytes(good[file][: 4 if fault == "header" else 2000])
        elif fault == "empty folder":
            file.unlink()
    if fault == "no folder":
        shutil.rmtree(tmp_path / "in")
    elif fault == "document":
        program.write_text(program.read_text().replace("mean_stddev", "nonsense"))
    run_here(program, out, status=1)
    assert not (out / "mean.csv").exists()
    assert (out / "mean.outdated.csv").read_bytes() == before["mean.csv"]

    (tmp_path / "in").mkdir(exist_ok=True)
    for file, content in good.items():
        if not file.exists() or file.read_bytes() != content:
            file.write_bytes(content)
    run_here(program, out)
    assert contents(out) == before


def test_a_mistyped_input_leaves_the_table_of_another_alone(tmp_path, averaging):
    program, out = averaging("a.png"), tmp_path / "out"
    gray(tmp_path / "a.png", 10)
    run_here(program, out)
    run_here(program, out, "--in", f"a={tmp_path / 'typo.png'}", status=1)
    assert means(out) == [("a.png", 10)]


def test_a_file_that_fails_loses_its_rows(tmp_path, averaging):
    program, out = averaging("in"), tmp_path / "out"
    gray(tmp_path / "in/a.png", 10), gray(tmp_path / "in/b.png", 20)
    run_here(program, out)
    (tmp_path / "in/b.png").write_text("damaged")
    run_here(program, out, status=1)
    assert means(out) == [("a.png", 10)] and not (out / "mean.outdated.csv").exists()
