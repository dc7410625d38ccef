"""The ranges of tunables, and where their values are saved."""

import json

import pytest

from pixloom.runtime.documents import edits
from pixloom.runtime.language.parameters import Typed
from pixloom.runtime.model.archive import open_file
from pixloom.runtime.model.settings import flatten_with, present_value
from pixloom.runtime.model.validation import analyse
from pixloom.runtime.review import expectations, tunables
from pixloom.runtime.review.tunables import Tunable
from tests.support import samples


@pytest.mark.parametrize(
    ("low", "high", "step", "middle"),
    [
        (0, 1, None, 0.5),
        (0, 9999, None, 99),
        (0.01, 100, None, 1),
        (1, 10**6, 1, 1000),
        (3, 11, 2, 7),
    ],
)
def test_wide_ranges_are_logarithmic(low, high, step, middle):
    each = Tunable("n", "n", None, low, high, step, low)
    assert [each.value_at(place) for place in (0, 0.5, 1)] == [low, middle, high]
    assert each.place_of(middle) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("program", "path", "part", "holder"),
    [
        ("inspection", "hole.circle", "radius", "inspection"),
        ("nuclei", "count.find.min_area", None, "nuclei"),
        ("edges", "find.level", None, "edges"),
    ],
)
def test_values_go_into_documents_and_into_set(example, program, path, part, holder):
    document, workspace = open_file(example / f"{program}.program.json")
    each = Tunable(path, path, part, 1, 99, None, 1)
    values = tunables.values_of(flatten_with(document, workspace, {}), [each], [17])
    typed = {path: Typed(json.dumps(edits.as_json(values[path])))}
    found = present_value(flatten_with(document, workspace, typed), path)
    assert (getattr(found, part) if part else found) == 17
    assert [changed.name for changed in tunables.edited(document, workspace, values)] == [holder]


def test_a_place_reaches_to_both_sides_and_what_measures_is_offered_first(example):
    document, workspace = open_file(example / "inspection.program.json")
    offered = {each.name: each for each in tunables.every(analyse(document, workspace).model)}
    angle, names = offered["arm.rectangle[angle]"], [*offered]
    assert (angle.low, angle.high) == (45, 135)
    assert names.index("verdict.high[2]") < names.index("ringed.thickness")


def test_the_manuals_expectations_are_valid(tmp_path):
    (path := tmp_path / "x.program.expected.json").write_text(samples("review.md", "json")[0])
    assert expectations.read(path).samples["1_good.png"]["results.hole_mm"].tolerance == 0.05
