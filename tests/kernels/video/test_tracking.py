"""Tracks of boxes whose true paths are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pixloom as px
from tests.support import assert_same


def numbers(results):
    return [result["tracks"]["track"].tolist() for result in results]


def passing():
    """Two boxes go through each other, and are one box while they touch."""
    for frame in range(40):
        a, b = 40 + 3 * frame, 140 - 2 * frame
        yield [(a, 50), (b, 54)] if abs(a - b) > 11 else [((a + b) / 2, 52, abs(a - b) + 11, 15)]


def test_numbers_and_velocities_last_through_noise_and_any_order(follow):
    random = np.random.default_rng(0)
    starts = np.indices((5, 4)).reshape(2, -1).T * 40.0
    speeds = random.uniform(-0.2, 0.2, starts.shape) + np.array([9, -4])
    places = [starts + speeds * frame + random.normal(0, 0.3, starts.shape) for frame in range(30)]
    results = follow([random.permutation(frame) for frame in places])
    assert numbers(results) == [[], []] + [list(range(1, 21))] * 28
    order = [np.hypot(*(places[2] - (t["x"], t["y"])).T).argmin() for t in results[2]["tracks"]]
    last = results[-1]["tracks"]
    assert_allclose(last[["x", "y"]].tolist(), places[-1][order], atol=1e-3)
    assert_allclose(last[["vx", "vy"]].tolist(), speeds[order], atol=0.3)
    assert set(last["age"]) == {30}


@pytest.mark.parametrize(("gap", "number"), [(10, 1), (11, 2)])
def test_a_number_lasts_through_a_short_gap(follow, gap, number):
    results = follow([[] if 8 <= f < 8 + gap else [(8 * f, 20)] for f in range(25)])
    assert numbers(results)[7:9] + numbers(results)[-1:] == [[1], [], [number]]


def test_flicker_and_missing_places_get_no_number(follow):
    assert not any(numbers(follow([[(5, 5)], [(5, 5)], [], [(5, 5)]] + [[(np.nan, 3)]] * 5)))


def test_a_bounce_keeps_the_number(follow):
    assert numbers(follow([[(100 - 9 * abs(f - 10), 20)] for f in range(20)]))[2:] == [[1]] * 18


def test_objects_that_run_together_keep_their_own_places(follow):
    results = follow(passing())
    assert results[20]["tracks"]["merged"].all()
    for frame, result in list(enumerate(results))[2:]:
        expected = [(1, 40 + 3 * frame, 50, 11), (2, 140 - 2 * frame, 54, 11)]
        assert_allclose(
            result["tracks"][["track", "x", "y", "width"]].tolist(), expected, atol=0.01
        )


def test_a_piece_that_breaks_off_for_a_while_is_not_carried_along(follow):
    whole, pieces = [(0, 50, 11, 41)], [(0, 42, 11, 25), (0, 65, 11, 11)]
    frames = [[(2 * f, *box[1:]) for box in (pieces if 9 < f < 15 else whole)] for f in range(20)]
    assert numbers(follow(frames))[15:] == [[1]] * 5


def test_too_many_objects_are_a_fault_that_names_the_capacity(follow):
    with pytest.raises(px.PixloomError, match="more objects than `capacity`"):
        follow([[(0, 0), (50, 0), (100, 0)]], {"follow.capacity": 2})


def test_the_reference_agrees(follow):
    for pair in zip(follow(passing()), follow(passing(), backend="reference"), strict=True):
        assert_same(*pair)
