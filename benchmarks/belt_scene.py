"""Renders a belt on which objects overtake and cross each other, with their true places."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

WIDTH, HEIGHT = 320, 180
_EMPTY_FRAMES = 30


class Item(NamedTuple):
    start: int
    """The frame in which it is about to come in, from the left or from the right."""
    y: float
    vx: float
    vy: float
    radius: int
    colour: tuple[int, ...]

    def at(self, frame: int) -> tuple[float, float]:
        first = -self.radius if self.vx > 0 else WIDTH + self.radius
        return first + self.vx * (frame - self.start), self.y + self.vy * (frame - self.start)


def items(count: int, seed: int) -> list[Item]:
    """About a third go against the others. None comes in on top of another."""
    random, chosen = np.random.default_rng(seed), []
    start = _EMPTY_FRAMES
    while len(chosen) < count:
        start += int(random.integers(3, 12))
        vx = random.uniform(3, 7) * (1 if random.random() < 0.65 else -1)
        y, last_y = random.uniform(25, HEIGHT - 25, 2)
        colour = tuple(random.permutation([230, random.integers(40, 230), 30]).tolist())
        new = Item(
            start, y, vx, (last_y - y) * abs(vx) / WIDTH, int(random.integers(8, 14)), colour
        )
        if all(_apart_on_entry(new, old) and _apart_on_entry(old, new) for old in chosen):
            chosen.append(new)
    return chosen


def _apart_on_entry(a: Item, b: Item) -> bool:
    frames = range(a.start, a.start + int(2 * a.radius / abs(a.vx)) + 4)
    gaps = (np.hypot(*np.subtract(a.at(frame), b.at(frame))) for frame in frames)
    return min(gaps) > a.radius + b.radius + 8


def frames(
    moving: list[Item], noise: float = 2, seed: int = 0
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each RGB frame until the belt is empty again, with the true mask of its objects."""
    random = np.random.default_rng(seed)
    grain = cv2.GaussianBlur(random.normal(0, 8, (HEIGHT, WIDTH)), (0, 0), 2)
    light = np.linspace(60, 100, WIDTH) + np.linspace(0, 15, HEIGHT)[:, None]
    for frame in range(max(i.start + int((WIDTH + 2 * i.radius) / abs(i.vx)) for i in moving) + 2):
        image = np.dstack([(light + np.roll(grain, 4 * frame, 1)).astype(np.uint8)] * 3)
        mask = np.zeros((HEIGHT, WIDTH), np.uint8)
        for item in moving:
            centre = [round(16 * part) for part in item.at(frame)]
            cv2.circle(image, centre, 16 * item.radius, item.colour, -1, cv2.LINE_AA, 4)
            cv2.circle(mask, centre, 16 * item.radius, 255, -1, cv2.LINE_8, 4)
        grit = noise * random.standard_normal(image.shape, np.float32)
        yield (image + grit).round().clip(0, 255).astype(np.uint8), mask
