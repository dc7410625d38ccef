"""The examples build to executables that give the reference's results."""

import pytest

from tests.support import EXAMPLE, long_but, pixloom

PROGRAMS = [
    "clean_page", "coins", "develop", "dial", "find_target", "grader", "inspection", "lanes",
    "motion", "nuclei", "scan_document", "track_colour",
]  # fmt: skip


@pytest.mark.parametrize("program", long_but(PROGRAMS, "track_colour"))
def test_it_builds_and_matches_the_reference(tmp_path, program):
    done = pixloom("build", EXAMPLE / f"{program}.program.json", "--out", tmp_path, "--check")
    assert done.returncode == 0, done.stdout + done.stderr
