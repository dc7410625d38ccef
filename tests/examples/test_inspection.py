"""The inspection station judges its brackets as they were made."""

import numpy as np
import pytest

import pixloom as px
from scripts.samples.brackets import BRACKETS
from tests.support import EXAMPLE, photo, pixloom

PROGRAM = EXAMPLE / "inspection.program.json"


@pytest.mark.long
def test_the_folder_gives_one_csv_of_verdicts(tmp_path):
    done = pixloom("run", PROGRAM, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    rows = np.genfromtxt(tmp_path / "results.csv", delimiter=",", names=True)
    np.testing.assert_allclose(rows["hole_mm"], [7.2, 7.2, 7.6, 7.2, 7.2, np.nan], atol=0.01)
    np.testing.assert_allclose(rows["arm_mm"], [12, 12, 12, 11.6, 12, np.nan], atol=0.01)
    np.testing.assert_equal(rows["scratches"], [0, 0, 0, 0, 1, np.nan])
    assert rows["pass"].tolist() == ["good" in name for name in BRACKETS]
    assert len(list((tmp_path / "marked").iterdir())) == len(BRACKETS)


@pytest.mark.long
def test_a_blank_frame_fails_and_the_next_passes():
    program, good = px.load(PROGRAM), photo("brackets/1_good.png")
    verdicts = [program.run({"photo": frame})["results"]["pass"][0] for frame in (good * 0, good)]
    assert verdicts == [False, True]
