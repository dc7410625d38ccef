"""The twelve pipelines: as a user draws them, and as an expert calls OpenCV."""

from __future__ import annotations

import cv2
import numpy as np

from benchmarks.drawing import REPLICATE, Drawing, Frame, Kept, Pipeline, colour, gray, square
from benchmarks.timing import photo

LOW, HIGH = (3, 100, 100), (25, 255, 255)
MEAN, SCALE = (124.0, 116.0, 104.0), (1 / 58, 1 / 57, 1 / 57)
GAMMA_TABLE = np.rint((np.arange(256) / 255) ** (1 / 2.2) * 255).astype(np.uint8)
LEVELS = 4
STATISTICS = ("left", "top", "width", "height", "area")


def edges(node: Drawing) -> str:
    dx = node("sobel", node("gaussian_blur", node("rgb_to_gray", "image"), size=5), "dx")
    strength = node("magnitude", {"dx": dx, "dy": dx.removesuffix("dx") + "dy"}, norm="l1")
    return node(
        "dilate", node("threshold", node("convert", strength, dtype="u8"), level=80), size=3
    )


def edges_opencv(kept: Kept, image):
    blurred = _blurred_gray(kept, image)
    dx, dy = kept(cv2.spatialGradient, blurred, into=("dx", "dy"), **REPLICATE)
    across, down = cv2.convertScaleAbs(dx, kept.outputs[1]), cv2.convertScaleAbs(dy, blurred)
    cv2.threshold(cv2.add(across, down, across), 80, 255, cv2.THRESH_BINARY, across)
    return kept(cv2.dilate, across, square(3), **REPLICATE)


def _blurred_gray(kept: Kept, image):
    luma = kept(cv2.cvtColor, image, cv2.COLOR_RGB2GRAY)
    return kept(cv2.GaussianBlur, luma, (5, 5), 0, **REPLICATE)


def unsharp_opencv(kept: Kept, image):
    blurred = kept(cv2.GaussianBlur, image, (5, 5), 0, **REPLICATE)
    return cv2.addWeighted(image, 2.5, blurred, -1.5, 0, blurred)


def morphology(node: Drawing) -> str:
    return node("close", node("open", node("threshold", "image", level=110), size=5), size=5)


def morphology_opencv(kept: Kept, image):
    mask = kept(cv2.threshold, image, 110, 255, cv2.THRESH_BINARY)
    opened = kept(cv2.morphologyEx, mask, cv2.MORPH_OPEN, square(5), **REPLICATE)
    return kept(cv2.morphologyEx, opened, cv2.MORPH_CLOSE, square(5), **REPLICATE)


def hsv_mask(node: Drawing) -> str:
    return node("open", node("in_range", node("rgb_to_hsv", "image"), low=LOW, high=HIGH), size=3)


def hsv_mask_opencv(kept: Kept, image):
    mask = kept(cv2.inRange, kept(cv2.cvtColor, image, cv2.COLOR_RGB2HSV), LOW, HIGH)
    return kept(cv2.morphologyEx, mask, cv2.MORPH_OPEN, square(3), **REPLICATE)


def mosaic(width: int, height: int) -> list[Frame]:
    y, x = np.indices((height, width), sparse=True)
    return [{"image": photo(width, height)[y, x, y % 2 + x % 2]}]


def bayer_opencv(kept: Kept, image):
    rgb = kept(cv2.cvtColor, image, cv2.COLOR_BayerRGGB2RGB)
    return cv2.LUT(rgb, GAMMA_TABLE, rgb)


def denoise(node: Drawing) -> str:
    cleaned = node("median_blur", "image", size=3)
    return node("bilateral", cleaned, size=5, sigma_colour=25, sigma_space=3)


def denoise_opencv(kept: Kept, image):
    return kept(cv2.bilateralFilter, kept(cv2.medianBlur, image, 3), 5, 25, 3, **REPLICATE)


def canny(node: Drawing) -> str:
    return node("canny", node("gaussian_blur", node("rgb_to_gray", "image")), low=50, high=150)


def network_input(node: Drawing) -> str:
    small = node("resize", "image", width=640, height=640, method="linear")
    return node("to_nchw", node("mean_scale", small, mean=MEAN, scale=SCALE))


def network_input_opencv(kept: Kept, image):
    """Faster than `blobFromImage`: each plane is scaled straight into the blob."""
    planes = kept(cv2.split, kept(cv2.resize, image, (640, 640)), into="mv")
    blob = kept.outputs.setdefault(0, np.empty((1, 3, 640, 640), np.float32))
    for plane, out, mean, scale in zip(planes, blob[0], MEAN, SCALE, strict=True):
        cv2.addWeighted(plane, scale, plane, 0, -mean * scale, out, cv2.CV_32F)
    return blob


def two_photos(width: int, height: int) -> list[Frame]:
    image = photo(width, height)
    weight = np.zeros((height, width), np.uint8)
    cv2.circle(weight, (width // 2, height // 2), height // 3, 255, -1)
    return [{"a": image, "b": image[::-1, ::-1].copy(), "weight": weight}]


def pyramid_blend(node: Drawing) -> str:
    a, b = (node("laplacian_pyramid", name, "", levels=LEVELS) for name in "ab")
    coarser = node("gaussian_pyramid", "weight", "", levels=LEVELS)
    weights = ["weight", *(f"{coarser}level{n + 1}" for n in range(LEVELS))]
    ports = [*(f"band{n}" for n in range(LEVELS)), "base"]
    mixed = {
        port: node("blend", {"a": a + port, "b": b + port, "weight": weight})
        for port, weight in zip(ports, weights, strict=True)
    }
    return node("laplacian_reconstruct", mixed, levels=LEVELS)


def pyramid_blend_opencv(kept: Kept, a, b, weight):
    def mixed(first, second, share):
        shares = kept(cv2.merge, [share] * 3)
        step = kept(cv2.subtract, first, second, dtype=cv2.CV_16S)
        cv2.multiply(step, shares, step, 1 / 255, cv2.CV_16S)
        return cv2.add(step, second, step, dtype=cv2.CV_16S)

    def band(fine, coarse):
        larger = kept(cv2.pyrUp, coarse, dstsize=fine.shape[1::-1])
        return kept(cv2.subtract, fine, larger, dtype=cv2.CV_16S)

    bands = []
    for _ in range(LEVELS):
        smaller = [kept(cv2.pyrDown, image) for image in (a, b, weight)]
        bands.append(mixed(band(a, smaller[0]), band(b, smaller[1]), weight))
        a, b, weight = smaller
    image = mixed(a, b, weight)
    for detail in bands[:0:-1]:
        image = cv2.add(kept(cv2.pyrUp, image, dstsize=detail.shape[1::-1]), detail, detail)
    larger = kept(cv2.pyrUp, image, dstsize=bands[0].shape[1::-1])
    return kept(cv2.add, larger, bands[0], dtype=cv2.CV_8U)


def moving(width: int, height: int) -> list[Frame]:
    image = photo(width, height)
    return [{"image": image}, {"image": np.roll(image, 3, axis=1)}]


def motion(node: Drawing) -> str:
    now = node("gaussian_blur", node("rgb_to_gray", "image"), size=5)
    change = node("abs_diff", {"a": now, "b": node("delay", now)})
    return node("dilate", node("threshold", change, level=25), size=5)


def motion_opencv(kept: Kept, image):
    now = _blurred_gray(kept, image)
    before = now.copy() if kept.previous is None else kept.previous
    kept.previous, kept.outputs[kept.calls] = now, before  # the two buffers take turns
    change = kept(cv2.absdiff, now, before)
    cv2.threshold(change, 25, 255, cv2.THRESH_BINARY, change)
    return kept(cv2.dilate, change, square(5), **REPLICATE)


def blobs(node: Drawing) -> tuple[str, str]:
    """OpenCV can't leave out the label image, so both write it."""
    mask = node("open", node("threshold", "image", level=150), size=3)
    parts = node("connected_components", mask, "", capacity=100_000)
    return parts + "blobs", parts + "labels"


def blobs_opencv(kept: Kept, image):
    mask = kept(cv2.threshold, image, 150, 255, cv2.THRESH_BINARY)
    mask = kept(cv2.morphologyEx, mask, cv2.MORPH_OPEN, square(3), **REPLICATE)
    labels = kept.outputs.setdefault(0, np.empty(image.shape, np.int32))
    return cv2.connectedComponentsWithStats(mask, labels)[2][1:]


PIPELINES = [
    Pipeline("edges", colour, edges, edges_opencv),
    Pipeline(
        "unsharp mask", colour, lambda node: node("unsharp_mask", "image", size=5, amount=1.5),
        unsharp_opencv, tolerance=1,
    ),
    Pipeline(
        "Harris", gray, lambda node: node("harris", "image", block=3, k=0.04),
        lambda kept, image: kept(cv2.cornerHarris, image, 3, 3, 0.04, **REPLICATE), tolerance=1e-6,
    ),
    Pipeline("morphology", gray, morphology, morphology_opencv),
    Pipeline("HSV mask", colour, hsv_mask, hsv_mask_opencv, outliers=0.003),
    Pipeline(
        "Bayer and gamma", mosaic, lambda node: node("gamma", node("demosaic", "image")),
        bayer_opencv, tolerance=1, outliers=0.008,
    ),
    Pipeline("denoise", colour, denoise, denoise_opencv, tolerance=1),
    Pipeline(
        "Canny", colour, canny,
        lambda kept, image: kept(cv2.Canny, _blurred_gray(kept, image), 50, 150, into="edges"),
    ),
    Pipeline("resize and normalise", colour, network_input, network_input_opencv, 1.01 / 57),
    Pipeline("pyramid blend", two_photos, pyramid_blend, pyramid_blend_opencv, tolerance=2),
    Pipeline("motion", moving, motion, motion_opencv),
    Pipeline("blobs", gray, blobs, blobs_opencv, columns=STATISTICS),
]  # fmt: skip
