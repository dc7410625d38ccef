"""The kernels that compare two views, with settings at which they find something quickly."""

from tests.kernels.override import Override

SIDES = {"src": [({"kernel": "contours", "in": {"src": "shapes"}}, "lines")]}
LOOSE = {"tolerance": 2, "min_inliers": 2, "tries": 6}


def few_rows(image):
    return image[:3, :24]


PAIR = {"left": few_rows, "right": few_rows}

OVERRIDES = {
    "clean_disparity": Override({"min_area": 4, "max_step": 0.2, "fill": True}),
    "disparity_to_depth": Override({"fx": 500, "baseline": 60}),
    "fit_affine": Override(LOOSE, feeds=SIDES),
    "fit_homography": Override(LOOSE, feeds=SIDES),
    "phase_correlate": Override({"min_peak": 0}, {"a": few_rows, "b": few_rows}),
    "stereo_blocks": Override({"disparities": 5, "size": 3, "uniqueness": 0}, PAIR),
    "stereo_semi_global": Override({"disparities": 5, "uniqueness": 0}, PAIR),
}
