"""A pause of the garbage collector leaves it as it was."""

import gc

import pytest

from pixloom.runtime import collector


def test_it_runs_again_after_the_outermost_pause_even_if_that_fails():
    with pytest.raises(KeyError), collector.paused():
        with collector.paused():
            assert not gc.isenabled()
        assert not gc.isenabled()
        raise KeyError
    assert gc.isenabled()
