"""The examples that compare two views find the geometry that their images were made with."""

import numpy as np
import pytest

import pixloom as px
from scripts.samples import views
from tests.support import EXAMPLE, photo


@pytest.mark.long
def test_the_tilted_portrait_is_laid_over_the_original():
    graph, original = px.load(EXAMPLE / "align_photos.graph.json"), photo()
    found = graph.run({"photo": photo("astronaut_tilted.jpg"), "reference": original})
    (fit,), back = found["fit"], np.linalg.inv(views.TILT)
    assert fit[["x", "y"]].item() == pytest.approx(back[:2, 2] / back[2, 2], abs=1)
    inner = np.s_[60:-60, 100:-60]
    assert np.corrcoef(found["aligned"][inner].ravel(), original[inner].ravel())[0, 1] > 0.97
    none = graph.run({"photo": np.zeros_like(original), "reference": original})
    assert len(none["fit"]) == 0 and not none["aligned"].any()


@pytest.mark.long
def test_the_room_has_its_depth():
    graph = px.load(EXAMPLE / "stereo_depth.graph.json")
    pair = {side: photo(f"room_{side}.jpg") for side in ("left", "right")}
    found, (_, depth) = graph.run(pair), views.room(0)
    assert np.mean(abs(found["depth"] / depth - 1) < 0.03) > 0.9
    (row,) = found["clearance"]
    assert row["pass"] and row["nearest_mm"] == pytest.approx(depth.min(), rel=0.02)
    none = graph.run({side: np.zeros_like(image) for side, image in pair.items()})
    assert np.isnan(none["depth"]).all() and not none["clearance"]["pass"].any()
