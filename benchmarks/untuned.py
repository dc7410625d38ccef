"""Eight pipelines after popular OpenCV programs. Nothing is tuned on them: keep it so."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from benchmarks.drawing import REPLICATE, Drawing, Frame, Kept, Pipeline, colour, gray, square
from benchmarks.timing import photo

BOX = ("left", "top", "width", "height")
ORANGE = (3, 100, 100), (25, 255, 255)
BARREL = -0.2
ROAD = ((1.6, 0.5, -300.0), (0.0, 1.9, -200.0), (0.0, 0.0005, 1.0))
PAGE = ((1.1, 0.08, -40.0), (-0.04, 1.15, -10.0), (0.00002, 0.00005, 1.0))
LUMA = (0.2126, 0.7152, 0.0722)


def once(kept: Kept, name: str, make: Callable[[], Any]) -> Any:
    """What a program sets up before its first frame."""
    if name not in kept.outputs:
        kept.outputs[name] = make()
    return kept.outputs[name]


def boxes(node: Drawing, mask: str, least_area: int) -> str:
    outlines = node("contours", mask, "polygons")
    return node("measure_polygons", node("filter_table", outlines, formula=f"area > {least_area}"))


def boxes_opencv(mask, least_area: int):
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    found = [cv2.boundingRect(each) for each in outlines if cv2.contourArea(each) > least_area]
    return np.array(found).reshape(-1, 4)


def ball(node: Drawing) -> str:
    hsv = node("rgb_to_hsv", node("box_blur", "image", size=11))
    mask = node("in_range", hsv, low=ORANGE[0], high=ORANGE[1])
    return boxes(node, node("dilate", node("erode", mask, size=5), size=5), 2000)


def ball_opencv(kept: Kept, image):
    hsv = kept(cv2.cvtColor, kept(cv2.blur, image, (11, 11), **REPLICATE), cv2.COLOR_RGB2HSV)
    mask = kept(cv2.erode, kept(cv2.inRange, hsv, *ORANGE), square(5), **REPLICATE)
    return boxes_opencv(kept(cv2.dilate, mask, square(5), **REPLICATE), 2000)


def lanes(node: Drawing) -> str:
    straight = node("undistort", "image", k1=BARREL)
    slope = node("sobel", node("rgb_to_gray", straight), "dx")
    wires = {"a": slope, "b": node("rgb_to_hls", straight)}
    paint = node("formula", wires, formula="80 <= abs(a) <= 400 or b[2] > 170")
    return node("warp_perspective", paint, matrix=ROAD)


def lanes_opencv(kept: Kept, image):
    width, height = size = image.shape[1::-1]

    def maps():
        camera = np.array([[width, 0, (width - 1) / 2], [0, width, (height - 1) / 2], [0, 0, 1]])
        lens = np.array([BARREL, 0, 0, 0])
        return cv2.initUndistortRectifyMap(camera, lens, None, camera, size, cv2.CV_32FC1)

    straight = kept(cv2.remap, image, *once(kept, "maps", maps), cv2.INTER_LINEAR)
    luma = kept(cv2.cvtColor, straight, cv2.COLOR_RGB2GRAY)
    slope = kept(cv2.Sobel, luma, cv2.CV_16S, 1, 0, **REPLICATE)
    steep = kept(cv2.inRange, cv2.absdiff(slope, 0, slope), 80, 400)
    vivid = kept(cv2.extractChannel, kept(cv2.cvtColor, straight, cv2.COLOR_RGB2HLS), 2)
    cv2.threshold(vivid, 170, 255, cv2.THRESH_BINARY, vivid)
    return kept(cv2.warpPerspective, cv2.bitwise_or(steep, vivid, steep), np.array(ROAD), size)


def bands(width: int, height: int) -> list[Frame]:
    image = photo(width, height).astype(np.uint16) * 40 + 100
    return [{"infrared": image[..., 0].copy(), "red": image[..., 2].copy()}]


def vegetation(node: Drawing) -> str:
    wires = {"a": "infrared", "b": "red"}
    index = node("formula", wires, formula="(a - b) / (a + b)", dtype="f32")
    smooth = node("gaussian_blur", index, size=7, sigma=1.5)
    return node("open", node("threshold", smooth, level=0.3), size=5, shape="cross")


def vegetation_opencv(kept: Kept, infrared, red):
    index = kept(cv2.subtract, infrared, red, dtype=cv2.CV_32F)
    cv2.divide(index, kept(cv2.add, infrared, red, dtype=cv2.CV_32F), index)
    smooth = kept(cv2.GaussianBlur, index, (7, 7), 1.5, **REPLICATE)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (5, 5))
    mask = kept(cv2.compare, smooth, 0.3, cv2.CMP_GT)
    return kept(cv2.morphologyEx, mask, cv2.MORPH_OPEN, cross, **REPLICATE)


def radiometric(width: int, height: int) -> list[Frame]:
    return [{"image": gray(width // 2, height // 2)[0]["image"].astype(np.uint16) * 9 + 7000}]


def thermal(node: Drawing) -> str:
    stretched = node("normalize", node("median_blur", "image", size=3), dtype="u8")
    return node("colour_map", node("rescale", stretched, factor=2, method="cubic"), map="inferno")


def thermal_opencv(kept: Kept, image):
    ramp = np.arange(256, dtype=np.uint8)
    palette = once(kept, "map", lambda: cv2.applyColorMap(ramp, cv2.COLORMAP_INFERNO)[..., ::-1])
    stretched = once(kept, "stretched", lambda: np.empty(image.shape, np.uint8))
    cv2.normalize(kept(cv2.medianBlur, image, 3), stretched, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    large = kept(cv2.resize, stretched, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    return kept(cv2.applyColorMap, large, palette.reshape(256, 1, 3).copy())


def whiteboard(node: Drawing) -> str:
    flat = node("rgb_to_gray", node("warp_perspective", "image", matrix=PAGE, border="replicate"))
    paper = node("box_blur", node("dilate", flat, size=7), size=21)
    return node("divide", {"a": flat, "b": paper}, scale=255)


def whiteboard_opencv(kept: Kept, image):
    size, border = image.shape[1::-1], cv2.BORDER_REPLICATE
    square_on = kept(cv2.warpPerspective, image, np.array(PAGE), size, borderMode=border)
    flat = kept(cv2.cvtColor, square_on, cv2.COLOR_RGB2GRAY)
    paper = kept(cv2.blur, kept(cv2.dilate, flat, square(7), **REPLICATE), (21, 21), **REPLICATE)
    return cv2.divide(flat, paper, paper, 255)


def coins(node: Drawing) -> str:
    mask = node("open", node("threshold_otsu", node("gaussian_blur", "image", size=5)), size=3)
    depth = node("distance_transform", mask)
    return boxes(node, node("formula", {"a": depth}, formula="a > 0.3 * highest(a)"), 20)


def coins_opencv(kept: Kept, image):
    mask = kept(cv2.GaussianBlur, image, (5, 5), 0, **REPLICATE)
    cv2.threshold(mask, 0, 255, cv2.THRESH_OTSU, mask)
    mask = kept(cv2.morphologyEx, mask, cv2.MORPH_OPEN, square(3), **REPLICATE)
    depth = kept(cv2.distanceTransform, mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return boxes_opencv(kept(cv2.compare, depth, 0.3 * float(depth.max()), cv2.CMP_GT), 20)


def radiance(width: int, height: int) -> list[Frame]:
    return [{"image": np.exp2(photo(width, height) / np.float32(25)) / np.float32(100)}]


def tone_map(node: Drawing) -> str:
    wires = {"a": "image", "b": node("colour_matrix", "image", matrix=[LUMA])}
    return node("formula", wires, formula="255 * sqrt(a / (b + 2 * mean(b)))", dtype="u8")


def tone_map_opencv(kept: Kept, image):
    luma = kept(cv2.transform, image, np.array([LUMA]))
    cv2.add(luma, 2 * cv2.mean(luma)[0], luma)
    shown = kept(cv2.cvtColor, luma, cv2.COLOR_GRAY2RGB)
    return kept(cv2.convertScaleAbs, cv2.sqrt(cv2.divide(image, shown, shown), shown), alpha=255)


def visitor(width: int, height: int) -> list[Frame]:
    frames = [photo(width, height) for _ in range(2)]
    for n, frame in enumerate(frames):
        centre, axes = (width * (n + 1) // 3, height // 2), (width // 16, height // 4)
        cv2.ellipse(frame, centre, axes, 10, 0, 360, (20, 30, 60), -1)
    return [{"image": frame} for frame in frames]


def intruder(node: Drawing) -> str:
    small = node("rgb_to_gray", node("rescale", "image", factor=0.5, method="area"))
    now = node("gaussian_blur", small, size=21, sigma=3.5)
    change = node("abs_diff", {"a": now, "b": node("running_average", now, rate=0.25)})
    return boxes(node, node("dilate", node("threshold", change, level=10), size=5), 1000)


def intruder_opencv(kept: Kept, image):
    small = kept(cv2.resize, image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    luma = kept(cv2.cvtColor, small, cv2.COLOR_RGB2GRAY)
    now = kept(cv2.GaussianBlur, luma, (21, 21), 3.5, **REPLICATE)
    average = once(kept, "average", lambda: now.astype(np.float32))
    change = kept(cv2.convertScaleAbs, cv2.accumulateWeighted(now, average, 0.25))
    cv2.threshold(cv2.absdiff(now, change, change), 10, 255, cv2.THRESH_BINARY, change)
    return boxes_opencv(kept(cv2.dilate, change, square(5), **REPLICATE), 1000)


UNTUNED = [
    Pipeline("ball tracker", colour, ball, ball_opencv, tolerance=2, columns=BOX),
    Pipeline("lane view", colour, lanes, lanes_opencv, tolerance=2, outliers=0.003),
    Pipeline("vegetation index", bands, vegetation, vegetation_opencv, outliers=0.001),
    Pipeline("thermal camera", radiometric, thermal, thermal_opencv, tolerance=5, outliers=0.003),
    Pipeline("whiteboard", colour, whiteboard, whiteboard_opencv, tolerance=2, outliers=0.003),
    Pipeline("touching coins", gray, coins, coins_opencv, tolerance=1, columns=BOX),
    Pipeline("HDR tone map", radiance, tone_map, tone_map_opencv, tolerance=1),
    Pipeline("intruder alarm", visitor, intruder, intruder_opencv, tolerance=2, columns=BOX),
]
