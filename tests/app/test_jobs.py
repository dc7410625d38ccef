"""Jobs that were built by gestures alone give the right answers headless."""

import csv

import pytest

from scripts.samples import nuclei
from tests.app import jobs
from tests.support import pixloom

pytestmark = pytest.mark.long


def rows_of(job, user):
    for step in job(user):
        assert user.faults == [], step
    done = pixloom("run", user.root / f"{job.__name__}.program.json", "--out", user.root / "out")
    assert done.returncode == 0, done.stderr
    (table,) = (user.root / "out").rglob("*.csv")
    return list(csv.DictReader(table.read_text("utf-8").splitlines()))


def test_an_inspection_passes_only_the_good_parts(start, tmp_path):
    rows = rows_of(jobs.inspection, start(tmp_path))
    assert [row["pass"] for row in rows] == ["1", "1", "0", "0", "0", "0"]
    failed = [[name for name, cell in row.items() if cell == "0" and "_" in name] for row in rows]
    assert failed[2:5] == [["diameter_pass"], ["width_pass"], ["count_pass"]]


def test_a_count_finds_every_drawn_nucleus(start, tmp_path):
    assert len(rows_of(jobs.nuclei, start(tmp_path))) == len(nuclei.nuclei())
