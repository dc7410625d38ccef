"""Finding a template in an image."""

import math
from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._spectra import _correlation
from pixloom.kernels._types import Light

Method = Literal[
    "ccoeff_normed", "ccoeff", "ccorr_normed", "ccorr", "sqdiff_normed", "sqdiff", "l1", "hamming"
]
_BAND = 256
"""The rows of scores that share one sliding sum."""
_DISTANCES = {
    "l1": lambda a, b: px.max(a, b) - px.min(a, b),
    "hamming": lambda a, b: px.select(a != b, 1, 0),
}


def _scores(src: Any, template: Any) -> Any:
    px.require(
        (template.width <= src.width) & (template.height <= src.height),
        "the template, {}×{}, is larger than the image, {}×{}",
        *(template.width, template.height, src.width, src.height),
    )
    return px.empty((src.height - template.height + 1, src.width - template.width + 1), px.f32)


def _score(
    method: Method, cross: Any, window: Any, pattern: Any, count: Any, noise: Any = 0
) -> Any:
    """`window` and `pattern` hold the sum of each channel, and then that of all squares.

    A window whose squares don't pass `noise` is flat.
    """
    (*sums, squares), (*pattern_sums, pattern_squares) = window, pattern
    noise += squares * 1e-13
    if method.startswith("ccoeff"):
        cross -= sum(a * b for a, b in zip(sums, pattern_sums, strict=True)) / count
        squares -= sum(a * a for a in sums) / count
        pattern_squares -= sum(b * b for b in pattern_sums) / count
    elif method.startswith("sqdiff"):
        cross = px.max(squares - 2 * cross + pattern_squares, 0)
    if not method.endswith("normed"):
        return cross
    flat = (squares <= noise) | (pattern_squares <= pattern[-1] * 1e-13)
    ratio = px.clamp(cross / px.sqrt(squares * pattern_squares), -1, 1)
    return px.select(flat, 1 if method.startswith("sqdiff") else 0, ratio)


def _accumulated(total: Any, term: Any) -> Any:
    """Masking changes no value, and lets the sum stay in 32-bit lanes."""
    return total + term if total.dtype.is_float else (total + term) & px.u32.peak


@px.loop
def _match_directly(
    src: px.Image[Light], template: px.Image[Light], pattern: px.Scalar[px.f64], method: Method
) -> px.Image[px.f32]:
    scores = _scores(src, template)
    n, narrow = src.channels, src.dtype is px.u8
    lane = px.u32 if narrow else px.f64
    for y in px.rows(scores.height):
        cross, part = px.zeros(scores.width, px.f64), px.zeros(scores.width, lane)
        columns, windows = (
            px.zeros((n + 1, src.width), px.f64, channels=1),
            px.zeros((n + 1, scores.width), px.f64, channels=1),
        )
        for row in range(template.height):
            for column in range(template.width):
                for c in range(n):
                    weight = (
                        template[row, column, c]
                        if narrow
                        else px.cast(template[row, column, c], px.f64)
                    )
                    for x in range(scores.width):
                        pixel = src[y + row, x + column, c]
                        term = (
                            _DISTANCES[method](pixel, weight)
                            if method in _DISTANCES
                            else pixel * weight
                        )
                        part[x] = _accumulated(part[x], term)
                if column % 4096 == 4095 or column == template.width - 1:  # before u32 can overflow
                    for x in range(scores.width):
                        cross[x] += part[x]
                        part[x] = 0
            if method not in ("ccorr", *_DISTANCES):
                for x in range(src.width):
                    for c in range(n):
                        value = px.cast(src[y + row, x, c], px.f64)
                        columns[c, x] += value
                        columns[n, x] += value * value
        if method not in ("ccorr", *_DISTANCES):
            for k in range(n + 1):
                for column in range(template.width):
                    for x in range(scores.width):
                        windows[k, x] += columns[k, x + column]
        for x in range(scores.width):
            window = [windows[k, x] for k in range(n + 1)]
            scores[y, x] = _score(
                method, cross[x], window, tuple(pattern), template.width * template.height
            )
    return scores


def _sums(image: Any) -> Any:
    """The sum of each channel, and then that of all squares."""
    values = image.astype(px.f64)
    return px.stack(*px.sum(values), sum(px.sum(values * values)))


@px.kernel(aliases="exhaustive_match, ncc, cross-correlation, template matching, pattern matching")
def match_template(
    src: Annotated[px.Image[Light], px.Channels(1, 2, 3, 4), px.Alpha.IGNORED],
    template: Annotated[px.Image[Light], px.Alpha.IGNORED],
    method: Method = "ccoeff_normed",
) -> px.Image[px.f32]:
    """How well the template fits with its top left at each pixel. `min_max` finds the best place.

    `ccoeff_normed` runs from -1 to 1 and ignores brightness and contrast. For it and `ccorr`, the
    best is the greatest. For `sqdiff`, `l1` (absolute differences) and `hamming` (values that
    differ), it is the least. Time grows with the template's area; see `match_large_template`.

    Args:
        method: How the template is compared with the image.

    Shown with: src="gray"
    """
    return _match_directly(src, template, _sums(template), method)


def _terms(pixel: Any) -> list[Any]:
    """What a pixel adds to a window's sums. For floats, the last counts those without a value."""
    finite = [px.select(value - value == 0, value, 0).astype(px.f64) for value in pixel]
    terms = [*finite, sum(value * value for value in finite)]
    missing = sum(px.select(value - value == 0, 0, 1) for value in pixel)
    return [*terms, missing] if pixel[0].dtype.is_float else terms


@px.loop
def _slide(columns: Any, row: Any, sign: Any) -> None:
    for x in range(len(row)):
        for k, term in enumerate(_terms([row[x, c] for c in range(row.channels)])):
            columns[k][x] += sign * term


@px.loop
def _match_by_spectra(
    src: px.Image[Light],
    filled: px.Image[Light],
    template: px.Image[Light],
    level: px.Scalar[px.f32],
    pattern: px.Scalar[px.f64],
    noise: px.Scalar[px.f64],
    method: Method,
) -> px.Image[px.f32]:
    """Both images lose their mean `level`, which spares the digits of f32. Sums put it back."""
    scores = _scores(src, template)
    n, count, floats = src.channels, template.width * template.height, src.dtype.is_float
    sums, levels = tuple(pattern), [level[c] for c in range(n)] if n > 1 else [level]
    plain = method == "ccorr" and not floats  # it needs no sums if the template keeps its level
    means = [px.cast(px.cast(0 if plain else s / count, src.dtype), px.f32) for s in sums[:n]]
    _correlation(scores, filled, levels, template, means)
    offset = sum([levels[c] * (sums[c] - px.cast(means[c], px.f64) * count) for c in range(n)])
    if plain:
        for y in px.rows(scores.height):
            for x in range(scores.width):
                scores[y, x] += offset
        return scores
    kinds = tuple(range(n + 1 + floats))
    for top in px.parallel(range(0, scores.height, _BAND)):
        columns = [px.zeros(src.width, px.f64) for _ in kinds]
        before = [px.zeros(src.width + 1, px.f64) for _ in kinds]
        for y in range(top, top + template.height - 1):
            _slide(columns, src[y], 1)
        for y in range(top, min(top + _BAND, scores.height)):
            _slide(columns, src[y + template.height - 1], 1)
            running = px.zeros(len(kinds), px.f64)
            for x in range(src.width):
                for k in kinds:
                    before[k][x + 1] = running[k] = running[k] + columns[k][x]
            for x in range(scores.width):
                window = [before[k][x + template.width] - before[k][x] for k in kinds]
                cross = scores[y, x] + offset + sum([window[c] * means[c] for c in range(n)])
                score = _score(method, cross, window[: n + 1], sums, count, noise * count)
                scores[y, x] = px.select(window[-1] > 0, math.nan, score) if floats else score
            _slide(columns, src[y], -1)
    return scores


@px.kernel(aliases="matchTemplate, correlation_fft, fft correlation, template matching")
def match_large_template(
    src: Annotated[px.Image[Light], px.Channels(1, 2, 3, 4), px.Alpha.IGNORED],
    template: Annotated[px.Image[Light], px.Alpha.IGNORED],
    method: Literal[
        "ccoeff_normed", "ccoeff", "ccorr_normed", "ccorr", "sqdiff_normed", "sqdiff"
    ] = "ccoeff_normed",
) -> px.Image[px.f32]:
    """As `match_template`, by Fourier transform, which is faster for a large template.

    Args:
        method: How the template is compared with the image.

    Shown with: src="gray"
    """
    area = px.cast(src.width, px.f64) * src.height
    if src.dtype.is_float:
        filled = px.select(src - src == 0, src, 0)
        # Sliding sums of floats keep a trace of what they have passed, which isn't texture.
        noise = _sums(filled)[-1] / area * 1e-11
    else:
        filled, noise = src, px.cast(0, px.f64)
    level = (px.sum(filled) / area).astype(src.dtype).astype(px.f32)
    return _match_by_spectra(src, filled, template, level, _sums(template), noise, method)
