"""The room that the stage, the values and the panes get."""

import itertools
import random

from pixloom.app.previews.models import grid


def overlap(one, other):
    return all(
        one[axis] < other[axis] + other[axis + 2] and other[axis] < one[axis] + one[axis + 2]
        for axis in (0, 1)
    )


def test_parts_fill_the_room_without_overlapping():
    chance = random.Random(1)
    for _ in range(300):
        whole = grid.Area(0, 0, chance.randint(400, 1900), chance.randint(250, 1000))
        wanted = chance.choice([None, 0.3, 1, 4]), *(chance.choice([0, n]) for n in (1, 90, 1))
        rooms = grid.rooms(whole, *wanted)
        assert [room is not None for room in rooms] == list(map(bool, wanted))
        cells = grid.cells(whole.width, whole.height, chance.randint(1, 6), 1.5)
        for areas in filter(None, (list(filter(None, rooms)), cells)):
            assert not any(itertools.starmap(overlap, itertools.combinations(areas, 2)))
            assert 0.95 < sum(a.width * a.height for a in areas) / whole.width / whole.height <= 1


def test_panes_take_more_rows_in_a_taller_room():
    rows = [len({cell.top for cell in grid.cells(1200, h, 6, 4 / 3)}) for h in (200, 700, 1500)]
    assert rows == [1, 2, 3]
