"""A kernel of each kind. A later release must run this file as it is."""

from typing import Annotated, NamedTuple, TypeVar

import numpy as np

import pixloom as px

T = TypeVar("T", px.u8, px.u16)


@px.kernel
def sharpen(src: px.Image[px.u8], amount: Annotated[int, px.Range(0, 8)] = 1) -> px.Image[px.u8]:
    around = src.at(-1, 0) + src.at(1, 0) + src.at(0, -1) + src.at(0, 1)
    return src + (4 * src - around) * amount


class Enlarged(NamedTuple):
    dst: Annotated[px.Image[px.u16], px.Step(2, 2)]
    edge: px.Mask


@px.kernel
def enlarge(
    src: Annotated[px.Image[T], px.Channels(1), px.Reach(0, 2, 0, 0)],
    reach: Annotated[int, px.Structural] = 1,
) -> Enlarged:
    right = src.at(reach, 0, outside=0)
    return Enlarged(px.tile([[src, right], [right, src]]), src > right)


@px.loop
def run_starts(src: px.Mask, capacity: int = 100) -> px.Table:
    starts = px.table(capacity, x=px.s32, y=px.s32)
    for y in range(src.height):
        for x in range(src.width):
            if src[y, x] and (x == 0 or not src[y, x - 1]):
                starts.append(x=x, y=y)
    return starts


@px.host(gives=lambda src: px.empty((src.width, src.height), px.u8))
def transposed(src: px.Image[px.u8]) -> px.Image[px.u8]:
    return np.asarray(src).T
