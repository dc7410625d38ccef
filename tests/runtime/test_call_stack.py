"""A recursion below a roomy frame stops asking the system for memory."""

import pytest

from pixloom.runtime import call_stack

resource = pytest.importorskip("resource")


def descend(depth):
    return depth and descend(depth - 1) + 1


def test_going_down_again_and_again_touches_no_new_pages():
    @call_stack.with_room
    def faults(times, *, depth):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        assert [descend(depth) for _ in range(times)] == [depth] * times
        return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

    assert faults(300, depth=700) < 300
