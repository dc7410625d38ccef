"""Makes sure that the turns of a parallel loop can't see each other's writes.

An array from outside the loop may be read anywhere if the loop never writes it. Otherwise every
use must lie in the turn's own part: along one axis, a stretch that follows the loop's counter.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import ZERO, Linear
from pixloom.runtime.ir.points import Local
from pixloom.runtime.language.loops.facts import Facts
from pixloom.runtime.language.loops.structures import ViewTarget

SHARED = (
    "a parallel loop may use an array that it writes only in the loop's own row or element; "
    "index one axis by the loop's counter everywhere, or make the array inside the loop"
)


class Part(NamedTuple):
    """The indices of an axis that turn `i` has: the `scale * step` from `scale * i + offset`."""

    axis: int
    scale: int
    offset: Hashable = (frozenset(), 0)


@dataclass
class Use:
    arrays: set[st.ArrayRef]
    parts: set[Part]
    """The parts that every use so far lies in."""
    written: bool = False


class ParallelLoop:
    """One parallel loop, while its body is parsed."""

    def __init__(self, facts: Facts, step: int, redirect: Callable[[Any], Any]) -> None:
        self.step, self.redirect = step, redirect
        """`redirect` gives the list that a band appends to in the place of a shared one."""
        self.counter = ""
        self.outer = dict(facts.declared)
        self.own: set[st.ArrayRef] = set()
        """The arrays made in the loop. Each thread has its own."""
        self.exempt: set[Expr] = set()
        """The selectors of the redirected lists."""
        self.uses: dict[Expr, Use] = {}
        """By the selector of their array, as the code before the loop sees it."""

    def from_outside(self, expr: Expr, facts: Facts) -> Expr | None:
        """The same number as the code before the loop has it, if this is only a copy."""
        if st.is_fixed(expr):
            return expr
        if isinstance(expr, Local) and expr.name in self.outer:
            return self.outer[expr.name]
        form = facts.form(expr)
        copies = (local for local in self.outer.values() if facts.form(local) == form)
        return next(copies, None)

    def note(self, place: ViewTarget, indices: Sequence[Expr], written: bool, facts: Facts) -> None:
        """Record a use of an element. With no indices, it is a use of the whole array."""
        shared = {(n, array) for n, array in place.options if array not in self.own}
        if place.selector in self.exempt or all(array.read_only for _, array in shared):
            return
        groups = {ar.term(number): {array} for number, array in sorted(shared)}
        if len(place.options) > 1 and (selector := self.from_outside(place.selector, facts)):
            groups = {selector: place.arrays}
        for key, arrays in groups.items():
            among = self.uses[key].parts if key in self.uses else None
            parts = {p for pair in enumerate(indices) for p in self._parts(*pair, facts, among)}
            use = self.uses.setdefault(key, Use(arrays, parts))
            use.parts, use.written = use.parts & parts, use.written or written
            if use.written and not use.parts:
                raise KernelError(SHARED)

    def owns_row(self, element: st.Element, facts: Facts) -> bool:
        """Whether no other turn can touch any of an element's row."""
        shared = set(element.arrays) - self.own
        parts = set(self._parts(0, element.row, facts))
        uses = [use for use in self.uses.values() if use.arrays & shared]
        known = all(array.has_rows and any(array in use.arrays for use in uses) for array in shared)
        return known and all(use.parts <= parts for use in uses)

    def note_append(self, place: ViewTarget, selector: Expr) -> None:
        """Record that the loop appends to a list, which rules out any other use of it."""
        if selector in self.uses:
            raise KernelError(SHARED)
        self.uses[selector] = Use(place.arrays, set(), True)

    def must_differ(self) -> Iterator[tuple[Expr, Expr]]:
        """Pairs of selectors, after swaps, that would break the rule if they were equal."""
        for (a, first), (b, second) in itertools.combinations(self.uses.items(), 2):
            clash = (first.written or second.written) and not first.parts & second.parts
            if clash and first.arrays & second.arrays:
                yield a, b

    def _parts(
        self, axis: int, index: Expr, facts: Facts, among: set[Part] | None = None
    ) -> Iterator[Part]:
        """The parts that an index lies in. Proofs are slow, so only those `among` some get one."""
        if among is not None and all(part.axis != axis for part in among):
            return
        form = facts.form(index)
        same = {
            a: n for a, n in form.factors.items() if Linear({a: n}).names() <= self.outer.keys()
        }
        moving, fixed = form.plus(Linear(same), -1), frozenset(same.items())
        scale = moving.factors.get(self.counter, 0)
        if scale and len(moving.factors) == 1:
            yield Part(axis, scale, (fixed, moving.constant // (abs(scale) * self.step)))
            return
        for each in {abs(scale) or 1, *facts.factors_of(self.counter)} if moving.factors else ():
            if among is not None and Part(axis, each, (fixed, 0)) not in among:
                continue
            inside = moving.plus(Linear({self.counter: each}), -1)
            if facts.proves(inside) and facts.proves(
                ZERO.plus(inside, -1).shifted(each * self.step - 1)
            ):
                yield Part(axis, each, (fixed, 0))
