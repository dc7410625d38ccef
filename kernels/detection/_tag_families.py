"""The families of tags: their code words, and how many wrong cells each can afford."""

import functools
import math
from importlib.resources import files
from typing import Literal, NamedTuple

FamilyName = Literal[
    "tag36h11", "tag36h10", "tag25h9", "tag16h5",
    "aruco_4x4_50", "aruco_4x4_100", "aruco_4x4_250", "aruco_4x4_1000",
    "aruco_5x5_50", "aruco_5x5_100", "aruco_5x5_250", "aruco_5x5_1000",
    "aruco_6x6_50", "aruco_6x6_100", "aruco_6x6_250", "aruco_6x6_1000",
    "aruco_7x7_50", "aruco_7x7_100", "aruco_7x7_250", "aruco_7x7_1000",
    "aruco_original", "aruco_mip_36h12",
]  # fmt: skip

_MOST_CHANCE = 2e-4
"""Wrong cells are corrected only while random cells would be taken for a tag less often."""


class Family(NamedTuple):
    side: int
    """The cells along a side, inside the black border."""
    words: tuple[int, ...]
    """For each id, its cells in reading order. The first is the highest bit, and white is 1."""

    def chance(self, errors: int) -> float:
        """That random cells are within so many errors of a word, in one of its four turns."""
        bits = self.side**2
        near = sum(math.comb(bits, wrong) for wrong in range(errors + 1))
        return 4 * len(self.words) * near / (1 << bits)

    @property
    def correctable(self) -> int:
        return sum(self.chance(errors) < _MOST_CHANCE for errors in range(1, self.side))


@functools.cache
def load_family(name: str) -> Family:
    """An ArUco dictionary whose name ends in a count is the start of that with 1000 words."""
    stem, _, ending = name.rpartition("_")
    file, count = (stem, int(ending)) if ending.isdigit() else (name, None)
    lines = (files("pixloom.resources") / "tags" / f"{file}.txt").read_text("ascii").split()
    return Family(math.isqrt(4 * len(lines[0])), tuple(int(line, 16) for line in lines[:count]))
