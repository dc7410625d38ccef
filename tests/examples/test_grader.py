"""The bubble-sheet grader, on the example's sheet and on others."""

import cv2
import numpy as np
import pytest

import pixloom as px
from scripts.samples import bubble_sheet
from tests.support import EXAMPLE

PROGRAM = EXAMPLE / "grader.program.json"
UPRIGHT = np.array([(45, 45), (295, 45), (295, 405), (45, 405)])
KEY = np.genfromtxt(EXAMPLE / "answer_key.csv", str, delimiter=",", skip_header=1)[:, 1]


@pytest.mark.long
def test_it_reads_and_grades_sheets_at_any_tilt():
    random = np.random.default_rng(0)
    sheets = [(bubble_sheet.MARKS, cv2.imread(str(bubble_sheet.FILE), cv2.IMREAD_GRAYSCALE))]
    for seed in range(6):
        marks = random.choice([*"ABCDE", "", "BC", "AE"], 10) if seed else [""] * 10
        corners = UPRIGHT + random.uniform(-35, 35, (4, 2))
        sheets.append((marks, bubble_sheet.photo(marks, corners, seed)))
    sheets.append(([""] * 10, np.zeros((450, 340), np.uint8)))
    with px.load(PROGRAM) as grader:
        for marks, photo in sheets:
            results = grader.run({"photo": photo})
            given = ["several" if len(letters) > 1 else letters for letters in marks]
            assert results["answers"]["given"].tolist() == given
            percent = 10 * (given == KEY).sum()
            assert results["score"][["percent", "pass"]].tolist() == [(percent, percent >= 60)]
