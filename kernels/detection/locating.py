"""Finding a taught part at any angle and scale, by the directions of its edges."""

import math
from typing import Annotated, Any, NamedTuple, TypeVar

import pixloom as px
from pixloom.kernels._gray import brightness
from pixloom.kernels._types import Angle, Image, Light, Picture, Plane, Share
from pixloom.kernels.detection._directions import Polarity
from pixloom.kernels.detection._fitting import _fit_all
from pixloom.kernels.detection._search import Limits, _candidates, is_full_turn
from pixloom.kernels.detection._teaching import Model, _teach

Scale = Annotated[float, px.Range(0.1, 10)]
Limit = Annotated[int, px.Range(0, 100_000)]
Taught = TypeVar("Taught", px.u8, px.u16, px.f32)

_COLUMNS = ("x", "y", "angle", "score", "scale", "width", "height")


class Located(NamedTuple):
    matches: px.Table[px.Rectangle, px.Pose]


def _gray(image: Image) -> Image:
    return brightness(image.colours).holding(white=image.peak)


def taught_mask(image: Image, mask: Any, name: str) -> Any:
    """The pixels of a part's picture that count, or None for all."""
    if mask is None:
        return None if image.alpha is None else px.mask(image[image.alpha] > image.peak / 2)
    px.require(
        (mask.width == image.width) & (mask.height == image.height),
        f"the mask, {{}}×{{}}, must have the size of `{name}`, {{}}×{{}}",
        *(mask.width, mask.height, image.width, image.height),
    )
    return mask


@px.loop
def _matches(
    src: px.Image[Light],
    template: px.Image[Any],
    summary: px.Table,
    points: px.Tensor[px.f32],
    counts: px.Tensor[px.s32],
    edges: px.Tensor[px.f32],
    min_score: Share,
    limit: Limit,
    min_angle: Angle,
    max_angle: Angle,
    min_scale: Scale,
    max_scale: Scale,
    polarity: Polarity,
) -> px.Table[px.Rectangle, px.Pose]:
    model = Model(summary, points, counts, edges)
    angles = (min_angle * (math.pi / 180), max_angle * (math.pi / 180))
    limits = Limits(min_score, angles, (min_scale, max_scale), polarity)
    room = px.clamp(src.width * src.height // 64, 4096, 1 << 18)
    matches = px.table(px.select(limit > 0, limit, room // 4), **dict.fromkeys(_COLUMNS, px.f32))
    if not summary or min(src.width, src.height) < 3:
        return matches
    origin = summary[0]
    centre = px.Point((template.width - 1) / 2 - origin.x, (template.height - 1) / 2 - origin.y)
    for pose in _fit_all(
        src, model, limits, limit, _candidates(src, template, model, limits, room)
    ):
        angle = pose.angle * (180 / math.pi)
        if is_full_turn(limits):
            angle -= 360 * px.floor((angle - min_angle) / 360)
        x, y = px.placed(centre, px.Pose(pose.x, pose.y, angle, pose.scale))
        width, height = template.width * pose.scale, template.height * pose.scale
        matches.append((x, y, angle, pose.score, pose.scale, width, height))
    return matches


@px.kernel(aliases="find_shape_model, shape-based matching, GeneralizedHoughGuil, find part, teach")
def locate(
    src: Picture[Light],
    template: Picture[Taught],
    mask: Plane | None = None,
    min_score: Share = 0.5,
    limit: Limit = 0,
    min_angle: Angle = -180,
    max_angle: Angle = 180,
    min_scale: Scale = 1,
    max_scale: Scale = 1,
    polarity: Polarity = "same",
) -> Located:
    """Find every copy of a part at any angle, to a fraction of a pixel, the best first.

    Edges are compared by their directions, so the light may change, and parts may overlap or lie
    among clutter. A match is a pose, with the template's centre at `x`, `y`, and the template's
    outline. Its `score` is the share of the taught edges that are there.

    Args:
        template: A picture of the part, with a few pixels of its ground around it.
        mask: Which pixels of the template to teach. Without it, those that aren't transparent.
        min_score: The least share of the edges that must be there.
        limit: How many of the best matches to keep. 0 keeps all.
        min_angle: The least that a part is turned from the template, in degrees clockwise.
        max_angle: The most that it is turned.
        min_scale: The least size of a part, where the template's is 1.
        max_scale: Its greatest size.
        polarity: With `any`, an edge also counts where its bright and dark sides have changed
            places, as on a ground that is brighter than the part here and darker there.
    """
    for name, low, high in (("angle", min_angle, max_angle), ("scale", min_scale, max_scale)):
        px.require(low <= high, f"min_{name}, {{}}, is above max_{name}, {{}}", low, high)
    taught = _gray(template)
    ranges = (min_angle, max_angle, min_scale, max_scale)
    return Located(
        _matches(
            _gray(src),
            taught,
            *_teach(taught, taught_mask(template, mask, "template")),
            min_score,
            limit,
            *ranges,
            polarity,
        )
    )
