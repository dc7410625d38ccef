"""The dial example reads what its gauges were drawn to show."""

import numpy as np
import pytest

import pixloom as px
from scripts.samples.dials import DIALS, dial
from tests.support import EXAMPLE, photo


@pytest.fixture(scope="module")
def read():
    graph = px.load(EXAMPLE / "dial.graph.json")
    return lambda image: graph.run({"image": image})["reading"][0]


@pytest.mark.long
def test_the_sample_photos(read):
    rows = [read(photo(f"dials/{i}.jpg")) for i in range(len(DIALS))]
    assert [row["bar"] for row in rows] == pytest.approx([bar for bar, *_ in DIALS], abs=0.02)
    assert [row["pass"] for row in rows] == [True, True, False]


@pytest.mark.long
def test_any_reading_anywhere(read):
    random = np.random.default_rng(0)
    for bar in np.linspace(0, 10, 21):
        centre = complex(*random.uniform((120, 110), (200, 130)))
        assert read(dial(bar, centre, random.uniform(60, 100)))["bar"] == pytest.approx(
            bar, abs=0.03
        )


@pytest.mark.long
def test_no_gauge_or_no_needle_fails(read):
    for image in (np.zeros((240, 320), np.uint8), dial(None, 160 + 120j, 90)):
        row = read(image)
        assert np.isnan(row["bar"]) and not row["pass"]
