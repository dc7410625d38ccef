"""What an image holds besides numbers: an alpha channel, a white level, labels, or a scale."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Content(NamedTuple):
    """The fields of `TensorType` with the same names.

    A traced value keeps its content while its pixels are only moved or chosen among. Arithmetic
    gives None, which a kernel's output replaces with the content of its inputs. A single channel
    that was taken from alpha has `alpha` 0, so that stacking it again finds alpha's new place.
    """

    alpha: int | None = None
    white: int | None = None
    labels: bool = False
    quantisation: tuple[float, int] | None = None


def of_channel(content: Content | None, index: int) -> Content | None:
    return content and content._replace(alpha=0 if index == content.alpha else None)


def of_stack(channels: Sequence[Content | None], constants: Sequence[int]) -> Content | None:
    """The content of channels side by side. Those at the positions `constants` have no say."""
    images = [content for i, content in enumerate(channels) if i not in constants]
    known = [content for content in images if content is not None]
    if not known or len(known) < len(images):
        return None
    alphas = [i for i, content in enumerate(channels) if content and content.alpha is not None]
    return Content(
        alphas[0] if len(alphas) == 1 else None,
        known[0].white if all(content.white == known[0].white for content in known) else None,
        all(content.labels for content in known),
    )
