"""The map between two views that most matches agree with, by RANSAC with local optimisation.

Every model is a homography whose last number is 1, and is fitted by the same weighted least
squares. The points are first centred and scaled, which keeps those equations well conditioned.
"""

import math
from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._linear import _solve
from pixloom.kernels._rows import kinds

Tolerance = Annotated[float, px.Range(0.01, 1000)]
Inliers = Annotated[int, px.Range(1, 100_000)]
Tries = Annotated[int, px.Range(1, 1_000_000)]
Seed = Annotated[int, px.Range(0, 2**31 - 1)]
AffineModel = Literal["affine", "similarity", "rigid", "shift"]
Model = Literal["homography", "affine", "similarity", "rigid", "shift"]

_UNKNOWNS = {"homography": 8, "affine": 6, "similarity": 4, "rigid": 4, "shift": 2}
_MISSED = 1e-3
"""The search ends when it is this unlikely to have drawn no sample of inliers."""
_LEAST_TRIES = 100
"""A sample of inliers may still lead to a compromise between two surfaces, so more are drawn."""
_REFITS = 4
_FINAL_REFITS = 12
_FULL = 1024
"""The score of a match that fits exactly."""


class Alignment(NamedTuple):
    matrix: px.Tensor[px.f64]
    fit: px.Table[px.Pose]
    inliers: px.Table[px.Segment]


def _equations(model: Model, x: Any, y: Any, u: Any, v: Any) -> list[list[Any]]:
    """The two linear equations that take x, y to u, v. The last item is the right-hand side."""
    if model == "shift":
        return [[1, 0, u - x], [0, 1, v - y]]
    if model in ("similarity", "rigid"):
        return [[1, 0, x, -y, u], [0, 1, y, x, v]]
    slant = [[-u * x, -u * y], [-v * x, -v * y]] if model == "homography" else [[], []]
    return [[x, y, 1, 0, 0, 0, *slant[0], u], [0, 0, 0, x, y, 1, *slant[1], v]]


def _entries(model: Model, solution: list[Any], centres: list[Any]) -> list[Any]:
    """The homography's first eight numbers. `centres` are the means of x, y, u and v."""
    if model == "shift":
        return [1, 0, solution[0], 0, 1, solution[1], 0, 0]
    if model in ("homography", "affine"):
        return [*solution, 0, 0][:8]
    (cos, sin), (x, y, u, v) = solution[2:], centres
    if model == "rigid":
        cos, sin = cos / px.hypot(cos, sin), sin / px.hypot(cos, sin)
    return [cos, -sin, u - cos * x + sin * y, sin, cos, v - sin * x - cos * y, 0, 0]


def _products(equations: list[list[Any]], weight: Any) -> list[tuple[int, int, Any]]:
    """What a match adds to the upper half of the normal equations."""

    def terms(i: int, j: int) -> list[Any]:
        pairs = [(row[i], row[j]) for row in equations]
        return [weight * a * b for a, b in pairs if not (_is_zero(a) or _is_zero(b))]

    n = len(equations[0]) - 1
    places = [(i, j) for i in range(n) for j in range(i, n + 1) if terms(i, j)]
    return [(i, j, sum(terms(i, j)[1:], terms(i, j)[0])) for i, j in places]


def _is_zero(number: Any) -> bool:
    return isinstance(number, int) and number == 0


@px.loop
def _least_squares(h: Any, points: Any, chosen: Any, model: Any) -> Any:
    """Fit `h` to a list of rows with weights. It is unchanged, and this is false, if none fits."""
    n = _UNKNOWNS[model]
    system, sums = px.zeros((n, n + 1), px.f64), px.zeros(5, px.f64)
    for row, weight in chosen:
        x, y, u, v = [px.cast(points[k, row], px.f64) for k in range(4)]
        for i, j, product in _products(_equations(model, x, y, u, v), weight):
            system[i, j] += product
        for k, value in enumerate((x, y, u, v, 1)):
            sums[k] += weight * value
    for i in range(n):
        for j in range(i):
            system[i, j] = system[j, i]
    if not _solve(system, n):
        return False
    centres = [sums[k] / sums[4] for k in range(4)]
    h[:] = _entries(model, [system[i, n] for i in range(n)], centres)
    return True


def _mapped(h: list[Any], x: Any, y: Any) -> tuple[Any, Any, Any]:
    return h[0] * x + h[1] * y + h[2], h[3] * x + h[4] * y + h[5], h[6] * x + h[7] * y + 1


@px.loop
def _score(closeness: Any, h: Any, points: Any, tolerance: Any) -> Any:
    """Note how well each match fits: 1 if exactly, and 0 from the tolerance on. Gives a sum."""
    numbers, scale = [px.cast(h[i], px.f32) for i in range(8)], 1 / (tolerance * tolerance)
    score = px.cast(0, px.s32)
    for i in range(len(closeness)):
        u, v, w = _mapped(numbers, points[0, i], points[1, i])
        du, dv = u - points[2, i] * w, v - points[3, i] * w
        near = px.max(0.0, 1 - (du * du + dv * dv) * scale / (w * w))  # NaN gives 0
        closeness[i] = near
        # The cube favours a close fit to one surface over a loose fit to two.
        score = px.wrap(score + px.cast(near * near * near * _FULL, px.s32), px.s32)
    return score


@px.loop
def _refit(h: Any, closeness: Any, points: Any, tolerance: Any, model: Any, times: Any) -> Any:
    """Reweighted least squares, with Tukey's weights. Gives the new score."""
    chosen = px.list(row=px.s32, weight=px.f64, capacity=px.capacity(closeness))
    score = _score(closeness, h, points, tolerance)
    for _ in range(times):
        chosen.clear()
        for i, near in enumerate(closeness):
            if near > 0:
                # An equation's error is `w` times the distance in the image.
                w = h[6] * points[0, i] + h[7] * points[1, i] + 1
                chosen.append((i, (near / w) ** 2))
        if not _least_squares(h, points, chosen, model):
            break
        score = _score(closeness, h, points, tolerance)
    return score


@px.loop
def _is_plausible(h: Any, points: Any, sample: Any) -> Any:
    """No view folds a plane over, or squeezes it to a line or a point."""
    a, b, c, d, e, f, g, k = h
    determinant = a * (e - f * k) - b * (d - f * g) + c * (d * k - e * g)
    side = g * points[0, sample[0].row] + k * points[1, sample[0].row] + 1
    for row, _ in sample:
        w = g * points[0, row] + k * points[1, row] + 1
        if not (w * side > 0 and abs(determinant / (w * w * w)) > 1e-4):
            return False
    return True


def _scrambled(number: Any) -> Any:
    """32 random bits for a counter, by the finaliser of SplitMix64."""
    z = px.cast(number, px.u64) * 0x9E3779B97F4A7C15
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
    return (z ^ z >> 27) * 0x94D049BB133111EB >> 32


@px.loop
def _consensus(
    best: Any, closeness: Any, points: Any, tolerance: Any, model: Any, tries: Any, seed: Any
) -> None:
    """Leave the best map in `best`, or NaN."""
    count, size = len(closeness), _UNKNOWNS[model] // 2
    h, sample = px.empty(8, px.f64), px.list(row=px.s32, weight=px.f64, capacity=size)
    best[:] = math.nan
    best_score = best_start = 0
    needed = tries if count >= size else 0
    for attempt in range(tries):
        if attempt >= needed:
            break
        # Matches often come best first, so every other sample is from the first few, then more.
        pool = count if attempt % 2 else min(count, 2 * size + attempt // 4)
        sample.clear()
        for k in range(size):
            bits = _scrambled((seed << 24) + attempt * size + k + 1)
            sample.append((int(bits * px.cast(pool, px.u64) >> 32), 1))
        if not (_least_squares(h, points, sample, model) and _is_plausible(h, points, sample)):
            continue
        start = _score(closeness, h, points, tolerance)
        if 4 * start <= 3 * best_start or start <= min(best_start, (size + 1) * _FULL):
            continue
        best_start = max(best_start, start)
        score = _refit(h, closeness, points, tolerance, model, _REFITS)
        if score > best_score and _is_plausible(h, points, sample):
            best_score = score
            best[:] = h
            clean = min(score / (_FULL * count), 0.99) ** size
            enough = -math.log(_MISSED) / clean
            needed = int(min(max(2 * enough, _LEAST_TRIES), tries))
    if best_score > 0:
        _refit(best, closeness, points, tolerance, model, _FINAL_REFITS)


@px.loop
def _normalised(src: Any) -> Any:
    """The matches' x, y, u and v as rows, the mean that each has lost, and the unit of them all."""
    points, means = px.empty((4, len(src)), px.f32), px.zeros(4, px.f64)
    squares, count = px.cast(0, px.f64), 0
    for match in src:
        if math.isfinite(match.x1 + match.y1 + match.x2 + match.y2):
            count += 1
            for k, value in enumerate((match.x1, match.y1, match.x2, match.y2)):
                step = value - means[k]
                means[k] += step / count
                squares += step * (value - means[k])
    unit = math.sqrt(squares / (4 * count)) if squares > 0 else 1.0
    for i, match in enumerate(src):
        for k, value in enumerate((match.x1, match.y1, match.x2, match.y2)):
            points[k, i] = (value - means[k]) / unit
    return points, means, unit


@px.loop
def _has_support(closeness: Any, points: Any, tolerance: Any, wanted: Any) -> Any:
    """Whether enough inliers lie apart. One corner is often matched at several scales."""
    apart = px.list(px.s32, capacity=px.capacity(closeness))
    for i, near in enumerate(closeness):
        is_new = near > 0 and len(apart) < wanted
        for j in range(len(apart) if is_new else 0):
            gaps = [abs(points[k, i] - points[k, apart[j]]) for k in range(4)]
            is_new = is_new and min(max(gaps[0], gaps[1]), max(gaps[2], gaps[3])) > tolerance
        if is_new:
            apart.append(i)
    return len(apart) >= wanted


@px.loop
def _align(
    src: px.Table[px.Segment],
    model: Model,
    tolerance: Tolerance,
    min_inliers: Inliers,
    tries: Tries,
    seed: Seed,
) -> Alignment:
    points, means, unit = _normalised(src)
    h, closeness = px.empty(8, px.f64), px.zeros(len(src), px.f32)
    reach = px.cast(tolerance / unit, px.f32)
    _consensus(h, closeness, points, reach, model, tries, seed)
    _score(closeness, h, points, reach)

    rows = 3 if model == "homography" else 2
    matrix = px.empty((rows, 3), px.f64)
    matrix[:] = math.nan
    place = dict.fromkeys(("x", "y", "angle", "scale", "error"), px.f32)
    fit = px.table(1, **place, inliers=px.s32, matches=px.s32)
    inliers = px.table(px.capacity(src), **kinds(src))
    if _has_support(closeness, points, reach, min_inliers):
        (a, b, _, d, e, _, g, k), (x, y, u, v) = h, means
        c, f, w = _mapped([h[i] for i in range(8)], -x / unit, -y / unit)
        whole = [
            (a + u * g / unit, b + u * k / unit, c * unit + u * w),
            (d + v * g / unit, e + v * k / unit, f * unit + v * w),
            (g / unit, k / unit, w),
        ]
        for i in tuple(range(rows)):
            matrix[i] = [entry / w for entry in whole[i]]
        squares = 0.0
        for match, near in zip(src, closeness, strict=True):
            if near > 0:
                inliers.append(match)
                squares += 1 - near
        # The turn and the scale at the middle of the matches.
        right, down = a + e - g * h[2] - k * h[5], d - b + k * h[2] - g * h[5]
        turn, scale = math.atan2(down, right) * (180 / math.pi), math.hypot(right, down) / 2
        error = tolerance * math.sqrt(squares / len(inliers))
        fit.append((matrix[0, 2], matrix[1, 2], turn, scale, error, len(inliers), len(src)))
    return Alignment(matrix, fit, inliers)


@px.kernel(aliases="findHomography, ransac, vector_to_proj_hom_mat2d, register, align, stitch")
def fit_homography(
    src: px.Table[px.Segment],
    tolerance: Tolerance = 3,
    min_inliers: Inliers = 10,
    tries: Tries = 2000,
    seed: Seed = 0,
) -> Alignment:
    """The change of perspective that takes most matches from `x1`, `y1` to `x2`, `y2`.

    It suits a flat scene, or a camera that only turns. Wire the 3×3 `matrix` to `warp_perspective`.
    `inliers` are the matches that agree. `fit` has one row, with their number, their RMS `error`,
    the place `x`, `y` to which the origin goes, and the `angle` and `scale` at the matches' middle.
    If nothing fits, the tables are empty and the matrix is NaN, for which a warp is blank.

    Args:
        tolerance: How far a match may end from where the map puts it, in pixels.
        min_inliers: How many matches at different places must agree. Any four fit a homography, and
            a few more may by chance.
        tries: The most random samples to draw. More find a map among more false matches.
        seed: Chooses the samples. The same seed always gives the same result.
    """
    return _align(src, "homography", tolerance, min_inliers, tries, seed)


@px.kernel(
    aliases="estimateAffine2D, estimateAffinePartial2D, ransac, StackReg, vector_to_rigid, "
    "vector_to_similarity, register, align, stabilise"
)
def fit_affine(
    src: px.Table[px.Segment],
    model: AffineModel = "affine",
    tolerance: Tolerance = 3,
    min_inliers: Inliers = 8,
    tries: Tries = 2000,
    seed: Seed = 0,
) -> Alignment:
    """The shift, turn, scale and shear that take most matches from `x1`, `y1` to `x2`, `y2`.

    Wire the 2×3 `matrix` to `warp_affine`. The other results are those of `fit_homography`. Unless
    the model is `affine`, `fit` is the whole map as a pose, so regions can follow it.

    Args:
        model: `similarity` leaves out the shear, `rigid` also the scale, and `shift` also the turn.
            The simplest one that is true is the most exact.
        tolerance: How far a match may end from where the map puts it, in pixels.
        min_inliers: How many matches at different places must agree. A few may by chance.
        tries: The most random samples to draw. More find a map among more false matches.
        seed: Chooses the samples. The same seed always gives the same result.
    """
    return _align(src, model, tolerance, min_inliers, tries, seed)
