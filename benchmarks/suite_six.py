"""Six more pipelines of the tuned set, which are reported apart from the twelve."""

from __future__ import annotations

import cv2
import numpy as np

from benchmarks.drawing import REPLICATE, Drawing, Frame, Kept, Pipeline, colour, gray, square
from benchmarks.timing import photo

TILT = ((0.98, 0.05, 4.0), (-0.05, 0.98, 30.0))


def page(node: Drawing) -> str:
    cleaned = node("median_blur", node("rgb_to_gray", "image"), size=5)
    return node("close", node("threshold_adaptive", cleaned, size=31, offset=10), size=3)


def page_opencv(kept: Kept, image):
    cleaned = kept(cv2.medianBlur, kept(cv2.cvtColor, image, cv2.COLOR_RGB2GRAY), 5)
    how = (cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY)
    mask = kept(cv2.adaptiveThreshold, cleaned, 255, *how, 31, 10)
    return kept(cv2.morphologyEx, mask, cv2.MORPH_CLOSE, square(3), **REPLICATE)


def nv12(width: int, height: int) -> list[Frame]:
    width, height = width // 2 * 2, height // 2 * 2
    planar = cv2.cvtColor(photo(width, height), cv2.COLOR_RGB2YUV_I420)
    chroma = planar[height:].reshape(2, -1).T.reshape(-1, width)
    return [{"image": np.vstack([planar[:height], chroma])}]


def mirror_view(node: Drawing) -> str:
    return node("gain", node("flip", node("yuv_to_rgb", "image")), gain=1.25, offset=5)


def mirror_view_opencv(kept: Kept, image):
    mirrored = kept(cv2.flip, kept(cv2.cvtColor, image, cv2.COLOR_YUV2RGB_NV12), 1)
    return cv2.convertScaleAbs(mirrored, mirrored, 1.25, 5)


def deep(width: int, height: int) -> list[Frame]:
    return [{"image": gray(width, height)[0]["image"].astype(np.uint16) * 16}]


def spots(node: Drawing) -> str:
    a, b = (node("gaussian_blur", "image", size=6 * sigma + 1, sigma=sigma) for sigma in (1, 3))
    return node("threshold", node("subtract", {"a": a, "b": b}), level=100)


def spots_opencv(kept: Kept, image):
    a, b = (kept(cv2.GaussianBlur, image, (6 * s + 1,) * 2, s, **REPLICATE) for s in (1, 3))
    return kept(cv2.compare, cv2.subtract(a, b, a), 100, cv2.CMP_GT)


def detail(node: Drawing) -> str:
    even = node("clahe", node("rgb_to_gray", "image"))
    return node("morph_gradient", node("box_blur", even, size=3), size=3)


def detail_opencv(kept: Kept, image):
    clahe = kept.outputs.setdefault(0, cv2.createCLAHE(2.0, (8, 8)))
    even = kept(clahe.apply, kept(cv2.cvtColor, image, cv2.COLOR_RGB2GRAY))
    smooth = kept(cv2.blur, even, (3, 3), **REPLICATE)
    return kept(cv2.morphologyEx, smooth, cv2.MORPH_GRADIENT, square(3), **REPLICATE)


def defects(node: Drawing) -> str:
    level = node("warp_affine", "image", matrix=TILT, border="replicate")
    return node("threshold_otsu", node("top_hat", level, size=15))


def defects_opencv(kept: Kept, image):
    size, border = image.shape[::-1], cv2.BORDER_REPLICATE
    level = kept(cv2.warpAffine, image, np.array(TILT), size, borderMode=border)
    bright = kept(cv2.morphologyEx, level, cv2.MORPH_TOPHAT, square(15), **REPLICATE)
    return cv2.threshold(bright, 0, 255, cv2.THRESH_OTSU, bright)[1]


def relief(node: Drawing) -> str:
    half = node("pyr_down", node("extract_channel", "image", channel=1))
    return node("laplacian", node("equalize_hist", half), size=3)


def relief_opencv(kept: Kept, image):
    half = kept(cv2.pyrDown, kept(cv2.extractChannel, image, 1))
    return kept(cv2.Laplacian, cv2.equalizeHist(half, half), cv2.CV_16S, ksize=3, **REPLICATE)


SIX = [
    Pipeline("scanned page", colour, page, page_opencv, outliers=0.003),
    Pipeline("mirror view", nv12, mirror_view, mirror_view_opencv, tolerance=2, outliers=0.003),
    Pipeline("16-bit spots", deep, spots, spots_opencv, outliers=0.003),
    Pipeline("local detail", colour, detail, detail_opencv, tolerance=2),
    Pipeline("tilted defects", gray, defects, defects_opencv, outliers=0.003),
    Pipeline("relief", colour, relief, relief_opencv),
]
