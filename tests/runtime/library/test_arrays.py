import numpy as np

from pixloom.runtime.library.arrays import Recycler


def test_memory_is_used_again_for_a_similar_size_once_nobody_has_it():
    recycler = Recycler((100, 100), np.dtype("u2"))
    held, first = recycler.take()
    held[:] = 7
    recycler = recycler.reshaped((90, 100))
    other, second = recycler.take()
    other[:] = 1
    assert second != first and (held == 7).all()
    del other
    recycler = recycler.reshaped((110, 100))
    grown, third = recycler.take()
    assert third == second and grown.shape == (110, 100)
    del held, grown
    small, _ = recycler.reshaped((10, 10)).take()
    assert small.base.nbytes < 1000  # a small result doesn't keep a large block alive
