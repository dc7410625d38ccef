"""Which work buffers share a slot."""

from types import SimpleNamespace

from pixloom.runtime.compiler.passes.memory import share_memory
from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.storage import Buffer
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import s32, u8
from pixloom.runtime.ir.expr import Grid
from pixloom.runtime.ir.points import Symbol

OPEN = Grid(Symbol.make("height", s32, 1, 4096), Symbol.make("width", s32, 1, 4096))


def slots_of(*buffers):
    """Each is a grid, and the first and the last phase that use it."""
    made = {Buffer(str(n), "work", u8, 1, grid): life for n, (grid, *life) in enumerate(buffers)}
    phases = [SimpleNamespace(buffers=[b for b in made if n in made[b]]) for n in range(8)]
    sizes = share_memory(Plan(phases), None).slots
    return [buffer.slot for buffer in made], sizes


def known(rows):
    return Grid(ar.term(rows), ar.term(64))


def test_a_buffer_of_a_known_size_takes_the_place_of_an_image():
    slots, (size,) = slots_of((OPEN, 0, 1), (known(100), 2, 3), (OPEN, 4, 5))
    assert slots == [0, 0, 0] and size.lo == 6400


def test_but_never_one_that_a_later_image_needs():
    assert slots_of((OPEN, 0, 1), (known(1), 2, 5), (OPEN, 3, 4))[0] == [0, 1, 0]


def test_a_chain_of_layers_takes_two_slots():
    slots, sizes = slots_of(*((known(rows), n, n + 1) for n, rows in enumerate((4, 9, 5, 2))))
    assert slots == [0, 1, 0, 1] and [size.value for size in sizes] == [5 * 64, 9 * 64]
