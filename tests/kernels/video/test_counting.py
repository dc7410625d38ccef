"""Counts of paths that are known, and of a rendered belt."""

import numpy as np
import pytest

import pixloom as px
from benchmarks import belt_scene
from tests.support import EXAMPLE
from tests.test_manual import run_page


def totals(result):
    return result["line"][["forward", "backward"]].tolist()[0]


def test_each_direction_counts_and_passing_the_end_does_not(follow):
    results = follow([[(70 + 4 * f, 20), (130 - 4 * f, 80), (70 + 4 * f, 130)] for f in range(15)])
    assert totals(results[-1]) == (1, 1)
    crossed = [(f, r["crossed"][["track", "direction"]].tolist()) for f, r in enumerate(results)]
    assert [each for each in crossed if each[1]] == [(9, [(1, 1), (2, -1)])]


def test_jitter_on_the_line_counts_once(follow):
    path = [*range(80, 100, 4), *[98, 102] * 10, 104, 106]
    assert totals(follow([[(x, 50)] for x in path])[-1]) == (1, 0)


def test_a_crossing_during_a_gap_counts_and_vanishing_before_the_line_does_not(follow):
    frames = [
        [(60 + 5 * f, 20)] * (not 5 < f < 12) + [(60 + 5 * f, 80)] * (f < 7) for f in range(20)
    ]
    assert totals(follow(frames)[-1]) == (1, 0)


def test_old_objects_make_room_for_new_ones(follow):
    once = [[(x, 50)] for x in range(80, 120, 5)] + [[]] * 12
    assert totals(follow(once * 5, {"gate.capacity": 2})[-1]) == (5, 0)


def test_a_zone_with_a_notch_is_entered_twice(follow):
    results = follow([[(x, 80)] for x in range(80, 222, 2)])
    counts = [r["area"][["inside", "entered", "exited"]].tolist()[0] for r in results]
    assert list(dict.fromkeys(counts)) == [(0, 0, 0), (1, 1, 0), (0, 1, 1), (1, 2, 1), (0, 2, 2)]
    stay = [r["inside"]["frames"].tolist() for r in results[11:15]]
    assert stay == [[], [1], [2], [3]]


@pytest.mark.long
def test_the_example_counts_a_belt_exactly():
    with px.load(EXAMPLE / "count_line.graph.json") as graph:
        for seed in (100, 101):
            graph.reset()
            items = belt_scene.items(12, seed)
            for frame, _ in belt_scene.frames(items):
                result = graph.run({"frame": frame})
            forward = sum(item.vx > 0 for item in items)
            assert result["counts"].tolist() == [(forward, 12 - forward)]
        assert len(graph.run({"frame": np.zeros_like(frame)})["crossed"]) == 0


def test_the_manuals_sample(tmp_path, monkeypatch):
    assert run_page("tracking.md", tmp_path, monkeypatch)["row"]["forward"] == 1
