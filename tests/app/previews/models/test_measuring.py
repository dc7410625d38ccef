"""The ruler's text and the line profile."""

import numpy as np
from scipy.ndimage import map_coordinates

import pixloom as px
from pixloom.app.previews.models.measuring import line_profile, ruler_text
from tests.support import noise


def test_a_profile_is_scipy_s_inside_the_image_and_missing_outside():
    image, steps = noise((40, 30)), np.arange(51)
    found = line_profile(image, px.Segment(2, 1, 32, 41))[:, 0]
    expected = map_coordinates(image.astype(float), [1 + 0.8 * steps, 2 + 0.6 * steps], order=1)
    np.testing.assert_allclose(found[:45], expected[:45])
    assert np.isnan(found[46:]).all()


def test_the_ruler_takes_a_unit_that_suits_the_length():
    line = px.Segment(0, 0, 30, 40)
    assert ruler_text(line, None) == "50.0 px   53.1°"
    assert "12.5 mm" in ruler_text(line, (2.5e-4, 2.5e-4))
    assert "8.544 µm" in ruler_text(line, (1e-7, 2e-7))
