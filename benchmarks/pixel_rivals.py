"""OpenCV's calls for the kernels that make images from images."""

from typing import Any

import cv2
import numpy as np

from benchmarks.rivals import (
    EDGE,
    Inputs,
    cover,
    cv,
    derivative_depth,
    half,
    pair,
    plane,
    rival,
    white,
)


def converts(label: str, code: str, inputs: Inputs | None = None, **params: Any) -> None:
    number = getattr(cv2, f"COLOR_{code}")
    rival(label, lambda s, d: cv.cvtColor(s, number, dst=d), inputs, **params)


def coded(code: int) -> Inputs:
    return lambda image: {"src": cv2.cvtColor(image, code)}


def _arithmetic() -> None:
    for name in ("add", "subtract", "multiply", "divide", "min", "max", "abs_diff",
                 "bitwise_and", "bitwise_or", "bitwise_xor"):  # fmt: skip
        rival(name, getattr(cv2, name.replace("abs_", "abs")), pair)
    rival("multiply scaled", lambda a, b, d: cv.multiply(a, b, d, 1 / 255), pair, scale=1 / 255)
    for name in ("add_weighted", "weighted_average"):
        rival(name, lambda a, b, d: cv.addWeighted(a, 0.5, b, 0.5, 0, d), pair)
    rival("bitwise_not", cv2.bitwise_not)
    rival("compare", lambda a, b, d: cv.compare(a, b, cv2.CMP_GT, d), pair)
    rival("copy", lambda s, d: cv.copyTo(s, None, d))
    rival("mask", lambda s, m, d: cv.copyTo(s, m, d), lambda s: {"src": s, "mask": cover(s)})
    weights: dict[int, Any] = {}

    def blend(a: Any, b: Any, weight: Any, dst: Any) -> Any:
        if dst is None:
            weights.update(enumerate(np.float32([weight, white(a) - weight]) / white(a)))  # type: ignore[arg-type]
        return cv.blendLinear(a, b, weights[0], weights[1], dst)

    rival("blend", blend, lambda s: pair(s) | {"weight": plane(s)})
    rival("gain", lambda s, d: cv.addWeighted(s, 1.5, s, 0, 3, d), gain=1.5, offset=3)
    rival("convert", lambda s, d: cv.convertScaleAbs(s, d, 0.5), dtype="u8", scale=0.5)
    tables = {
        t: (np.linspace(0, 1, n + 1) ** 0.45 * n).astype(t) for t, n in (("B", 255), ("H", 65535))
    }
    rival(
        "gamma",
        lambda s, d: cv.pow(s, 0.45, d) if white(s) == 1 else cv.LUT(s, tables[s.dtype.char], d),
    )
    rival("lookup", cv2.LUT, lambda s: {"src": s, "table": tables.get(s.dtype.char, s[0])[None]})
    rival(
        "normalize",
        lambda s, d: cv.normalize(s, d, 0, white(s), cv2.NORM_MINMAX),
        lambda s: {"src": (s * 0.6).astype(s.dtype)},
    )  # OpenCV only copies a full range
    rival("invert", lambda s, d: cv.subtract((white(s),) * 4, s, d))
    gains = np.diag([1.9, 1, 1.4])
    rival("white_balance", lambda s, d: cv.transform(s, gains, d), red=1.9, blue=1.4)
    rival("clamp", lambda s, d: cv.threshold(s, half(s), 0, cv2.THRESH_TRUNC, d)[1], high=half)
    rival("convert_depth", lambda s, d: cv.convertScaleAbs(s, d, 1 / 16), shift=4)
    rival(
        "select",
        lambda m, a, b, d: cv.copyTo(a, m, cv.copyTo(b, None, d)),
        lambda s: {"condition": cover(s)} | pair(s),
    )
    rival("transpose", cv2.transpose)
    rival(
        "matrix_multiply 256",
        lambda a, b, d: cv.gemm(a, b, 1, None, 0, d),
        lambda s: pair(s[:256, :256]),
    )


def _colour() -> None:
    converts("rgb_to_gray", "RGB2GRAY")
    converts("gray_to_rgb", "GRAY2RGB")
    converts("rgb_to_hls", "RGB2HLS")
    converts("hls_to_rgb", "HLS2RGB", coded(cv2.COLOR_RGB2HLS))
    converts("rgb_to_hsv", "RGB2HSV")
    converts("hsv_to_rgb", "HSV2RGB", coded(cv2.COLOR_RGB2HSV))
    converts("rgb_to_lab", "RGB2Lab")
    converts("lab_to_rgb", "Lab2RGB", coded(cv2.COLOR_RGB2Lab))
    converts("reorder_channels", "RGB2BGR")
    converts("add_alpha", "RGB2RGBA")
    converts("drop_alpha", "RGBA2RGB", lambda s: {"src": np.dstack([s, plane(s)])})
    converts("demosaic", "BayerRGGB2RGB")
    for layout in ("nv12", "i420"):
        converts(
            f"yuv_to_rgb {layout}",
            f"YUV2RGB_{layout.upper()}",
            coded(cv2.COLOR_RGB2YUV_I420),
            layout=layout,
        )
    converts("yuv_to_gray", "YUV2GRAY_NV12", coded(cv2.COLOR_RGB2YUV_I420), range="full")
    converts("yuv_to_rgb yuyv", "YUV2RGB_YUYV", coded(cv2.COLOR_RGB2YUV_YUYV), layout="yuyv")
    for layout in ("i420", "yuyv"):
        converts(f"rgb_to_yuv {layout}", f"RGB2YUV_{layout.upper()}", layout=layout)
    matrix = np.array([[1.6, -0.4, -0.2], [-0.3, 1.5, -0.2], [0, -0.6, 1.6]])
    rival("colour_matrix", lambda s, d: cv.transform(s, matrix, d), matrix=matrix.tolist())
    rival("in_range", lambda s, d: cv.inRange(s, (0,) * 3, (half(s),) * 3, d), high=half)
    rival("extract_channel", lambda s, d: cv.extractChannel(s, 1, d), channel=1)
    rival("split_channels", cv2.split)
    rival(
        "combine_channels",
        lambda a, b, c, d: cv.merge([a, b, c], d),
        lambda s: {name: cv2.extractChannel(s, c) for c, name in enumerate("abc")},
    )


def _windows(n: int) -> None:
    def morphs(name: str, operation: int, shape: str, code: int) -> None:
        element = cv2.getStructuringElement(code, (n, n))
        rival(
            f"{name} {n} {shape}",
            lambda s, d: cv.morphologyEx(s, operation, element, d, **EDGE),
            size=n,
            shape=shape,
        )

    rival(f"box_blur {n}", lambda s, d: cv.blur(s, (n, n), d, **EDGE), size=n)
    morphs("erode", cv2.MORPH_ERODE, "square", cv2.MORPH_RECT)
    morphs("dilate", cv2.MORPH_DILATE, "square", cv2.MORPH_RECT)
    if n == 15:
        morphs("dilate", cv2.MORPH_DILATE, "disc", cv2.MORPH_ELLIPSE)
        morphs("top_hat", cv2.MORPH_TOPHAT, "square", cv2.MORPH_RECT)
        morphs("black_hat", cv2.MORPH_BLACKHAT, "square", cv2.MORPH_RECT)
    if n == 3:
        morphs("open", cv2.MORPH_OPEN, "square", cv2.MORPH_RECT)
        morphs("close", cv2.MORPH_CLOSE, "square", cv2.MORPH_RECT)
        morphs("morph_gradient", cv2.MORPH_GRADIENT, "cross", cv2.MORPH_CROSS)


def _filters() -> None:
    for n in (3, 15, 51):
        _windows(n)
    for n, sigma in ((3, 0), (5, 0), (13, 2), (121, 20)):
        rival(
            f"gaussian_blur {n}",
            lambda s, d, n=n, sigma=sigma: cv.GaussianBlur(s, (n, n), sigma, d, **EDGE),
            size=n,
            sigma=sigma,
        )
    for n in (3, 5, 7, 15):
        rival(f"median_blur {n}", lambda s, d, n=n: cv.medianBlur(s, n, d), size=n)
    for n in (5, 9):
        rival(
            f"bilateral {n}",
            lambda s, d, n=n: cv.bilateralFilter(s, n, white(s) / 10, 3, d, **EDGE),
            size=n,
            sigma_colour=lambda s: white(s) / 10,
        )

    def unsharp(src: Any, dst: Any) -> Any:
        blurred = cv.GaussianBlur(src, (5, 5), 0, dst, **EDGE)
        return cv.addWeighted(src, 2, blurred, -1, 0, blurred)

    rival("unsharp_mask", unsharp)
    rival("gaussian_blur mirror", lambda s, d: cv.GaussianBlur(s, (5, 5), 0, d), border="mirror")
    bar = np.ones((4, 30), np.uint8)
    rival("erode 30x4", lambda s, d: cv.erode(s, bar, d, **EDGE), size=30, height=4)

    def sobel(src: Any, dst: Any) -> Any:
        return [
            cv.Sobel(src, cv2.CV_32F, *order, old, 15, **EDGE)
            for order, old in zip(((1, 0), (0, 1)), dst or (None, None), strict=True)
        ]

    rival("sobel 15", sobel, size=15)
    rival("laplacian", lambda s, d: cv.Laplacian(s, derivative_depth(s), d, **EDGE))
    weights = np.random.default_rng(0).random((5, 5)) / 12
    rival(
        "convolve 5", lambda s, d: cv.filter2D(s, -1, weights, d, **EDGE), weights=weights.tolist()
    )
    rival(
        "separable_filter 5",
        lambda s, d: cv.sepFilter2D(s, -1, weights[0], weights[1], d, **EDGE),
        across=weights[0].tolist(),
        down=weights[1].tolist(),
        divisor=1,
    )


def _geometry() -> None:
    factors = {
        "nearest": [0.7],
        "linear": [0.3, 0.5, 0.7, 1.5],
        "cubic": [1.5],
        "area": [0.125, 0.25, 0.3, 0.5, 0.7],
        "auto": [0.3, 1.5],
    }
    for method, factor in [(method, f) for method, some in factors.items() for f in some]:
        theirs = ("area" if factor < 1 else "linear") if method == "auto" else method
        code = getattr(cv2, f"INTER_{theirs.upper()}")
        rival(
            f"resize {method} {factor}",
            lambda s, d, f=factor, code=code: cv.resize(s, None, d, f, f, code),
            width=lambda s, f=factor: round(s.shape[1] * f),
            height=lambda s, f=factor: round(len(s) * f),
            method=method,
        )
    rival("upsample", lambda s, d: cv.resize(s, None, d, 2, 2, cv2.INTER_NEAREST))
    rival("downsample", lambda s, d: cv.resize(s, None, d, 0.5, 0.5, cv2.INTER_AREA))
    rival("half_scale_gaussian", lambda s, d: cv.pyrDown(s, d, **EDGE))
    rival("pyr_down", cv2.pyrDown)
    rival("pyr_up", cv2.pyrUp, lambda s: {"src": s[::2, ::2]})
    rival("crop", lambda s, d: cv.copyTo(s[20:, 30:], None, d), x=30, y=20)
    rival("pad", lambda s, d: cv.copyMakeBorder(s, 16, 16, 16, 16, cv2.BORDER_CONSTANT, d))
    rival("flip", lambda s, d: cv.flip(s, 1, d))
    rival("rotate", lambda s, d: cv.rotate(s, cv2.ROTATE_90_CLOCKWISE, d))
    view = np.array([[0.95, 0.2, -40], [-0.2, 0.95, 150], [2e-5, -1e-5, 1]])
    rival(
        "warp_affine",
        lambda s, d: cv.warpAffine(s, view[:2], s.shape[1::-1], d),
        matrix=view[:2].tolist(),
    )
    rival(
        "warp_perspective",
        lambda s, d: cv.warpPerspective(s, view, s.shape[1::-1], d),
        matrix=view.tolist(),
    )

    def camera(image: Any) -> Any:
        height, width = image.shape[:2]
        return np.array([[width, 0, (width - 1) / 2], [0, width, (height - 1) / 2], [0, 0, 1]])

    def mapped(image: Any) -> dict[str, Any]:
        size = image.shape[1::-1]
        x, y = cv.initUndistortRectifyMap(
            camera(image), lens, None, camera(image), size, cv2.CV_32F
        )
        return {"src": image, "x": x, "y": y}

    lens = np.array([-0.3, 0, 0, 0])
    rival("remap", lambda s, x, y, d: cv.remap(s, x, y, cv2.INTER_LINEAR, d), mapped)
    rival("undistort", lambda s, d: cv.undistort(s, camera(s), lens, d), k1=-0.3)


def add_all() -> None:
    _arithmetic()
    _colour()
    _filters()
    _geometry()
