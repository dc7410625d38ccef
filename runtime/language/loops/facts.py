"""What is known about integers at one point of a loop kernel: their ranges, and their order.

Conditions, loop bounds and checks add facts, and an assignment takes away those about its
variable. They give narrow types, spare checks, and show that parallel turns keep apart.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from pixloom.runtime.ir.dtypes import boolean
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import ZERO, Atom, Linear, is_exact, linear
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Local

_LONGEST_PROOF = 4
"""How many facts one proof may chain."""

_Chain = tuple[tuple[int, int], ...]
"""The `id` and the multiple of each fact that a proof has used. Their order doesn't matter."""


class _Order(NamedTuple):
    form: Linear
    """It is 0 or more."""
    names: set[str]


class Facts:
    def __init__(self, declared: dict[str, Local]) -> None:
        self.declared = declared
        """Each local, with the range that it has everywhere."""
        self._ranges: dict[str, tuple[int, int]] = {}
        self._orders: list[_Order] = []
        self._sums: dict[str, Linear] = {}
        self._conditions: dict[str, Expr] = {}
        self._sources: dict[str, set[str]] = {}
        """For each name of `_sums` and `_conditions`, the locals that its value came from."""

    def copy(self) -> Facts:
        other = Facts(self.declared)
        other._ranges, other._orders = dict(self._ranges), list(self._orders)
        other._sums, other._conditions = dict(self._sums), dict(self._conditions)
        other._sources = dict(self._sources)
        return other

    def keep_common(self, other: Facts) -> None:
        """Keep only what also holds on another path to here."""
        self._ranges = {
            name: (min(lo, other._ranges[name][0]), max(hi, other._ranges[name][1]))
            for name, (lo, hi) in self._ranges.items()
            if name in other._ranges
        }
        theirs = set(map(id, other._orders))
        self._orders = [order for order in self._orders if id(order) in theirs]
        self._undefine(n for n, own in self._sources.items() if other._sources.get(n) is not own)

    def forget(self, name: str) -> None:
        self._ranges.pop(name, None)
        self._orders = [order for order in self._orders if name not in order.names]
        self._undefine(n for n, sources in self._sources.items() if name == n or name in sources)

    def _undefine(self, names: Iterable[str]) -> None:
        for name in list(names):
            del self._sources[name]
            self._sums.pop(name, None)
            self._conditions.pop(name, None)

    def define(self, local: Local, value: Expr) -> None:
        """A local has just been given this value."""
        if local.dtype is boolean:
            self._conditions[local.name] = value
            self._sources[local.name] = {source.name for source in st.locals_in([value])}
        elif is_exact(local) and is_exact(value):
            self._sums[local.name] = form = self.form(value)
            self._sources[local.name] = form.names()

    def limit(self, name: str, lo: int, hi: int) -> None:
        old_lo, old_hi = self._range(name)
        if max(lo, old_lo) <= min(hi, old_hi):  # otherwise no run comes here
            self._ranges[name] = max(lo, old_lo), min(hi, old_hi)

    def narrowed(self, local: Local) -> Local:
        """A local with the range that it has here."""
        whole = self.declared[local.name]
        if local.name not in self._ranges or not is_exact(whole):
            return whole
        lo, hi = self._range(local.name)
        if lo == hi:  # as a constant it would fold, and its arithmetic would have no run-time check
            lo, hi = (lo, hi + 1) if hi < whole.hi else (max(lo - 1, whole.lo), hi)
        return Local.make(local.name, whole.dtype, lo, hi)

    def form(self, expr: Expr) -> Linear:
        return linear(expr, self._sums)

    def assume(self, condition: Expr, truth: bool = True, narrow: bool = True) -> None:
        """Without `narrow`, no range changes. That is for code that may run even if it is false."""
        op, args = condition.op, condition.args
        implied: list[tuple[Expr, bool]] = []
        if isinstance(condition, Local) and condition.name in self._conditions:
            implied = [(self._conditions[condition.name], truth)]
        elif op is Op.XOR and args[1].lo == args[1].hi:
            implied = [(args[0], truth != bool(args[1].lo))]
        elif op is (Op.AND if truth else Op.OR):
            implied = [(args[0], truth), (args[1], truth)]
        elif op is Op.SELECT:
            for taken, arm, other in ((True, args[1], args[2]), (False, args[2], args[1])):
                if other.lo == other.hi != truth:
                    implied = [(args[0], taken), (arm, truth)]
        elif op in (Op.LT, Op.LE, Op.EQ, Op.NE) and all(map(is_exact, args)):
            for low, high, gap in _orders_of(op, args[0], args[1], truth):
                self.assume_order(low, high, gap, narrow)
        for part, holds in implied:
            self.assume(part, holds, narrow)

    def assume_order(self, low: Expr, high: Expr, gap: int = 0, narrow: bool = False) -> None:
        """`low + gap <= high`."""
        form = self.form(high).plus(self.form(low), -1).shifted(-gap)
        if self._least(form) < 0:
            self._orders.append(_Order(form, form.names()))
        written = linear(high, {}).plus(linear(low, {}), -1).shifted(-gap) if narrow else ZERO
        for atom, factor in written.factors.items():
            if isinstance(atom, str):
                rest = written.plus(Linear({atom: factor}), -1)
                most, (lo, hi) = -self._least(ZERO.plus(rest, -1)), self._range(atom)
                self.limit(
                    atom, *((-(most // factor), hi) if factor > 0 else (lo, most // -factor))
                )

    def orders(self, low: Expr, high: Expr, gap: int = 0) -> bool:
        """Whether `low + gap <= high` for sure."""
        if low.hi + gap <= high.lo:
            return True
        return self.proves(self.form(high).plus(self.form(low), -1).shifted(-gap))

    def proves(self, form: Linear) -> bool:
        """Whether a sum is 0 or more. Each step puts a bound in the place of one atom."""
        least = self._least(form)
        return least >= 0 or self._search(form, least, (), {}, set())

    def _search(
        self, form: Linear, least: int, used: _Chain,
        bounds: dict[tuple[Atom, bool], list[Linear]], tried: set[_Chain],
    ) -> bool:  # fmt: skip
        """Go on with a proof. All of its branches share `bounds` and `tried`."""
        for atom, factor in form.factors.items():
            if (side := (atom, factor > 0)) not in bounds:
                bounds[side] = self._bounds(*side)
            for fact in bounds[side]:
                times, rest = divmod(factor, fact.factors[atom])
                if rest:
                    continue
                if (now := least + self._gain(form, fact, -times)) >= 0:
                    return True
                chain = tuple(sorted((*used, (id(fact), times))))
                if len(chain) < _LONGEST_PROOF and chain not in tried:
                    tried.add(chain)
                    if self._search(form.plus(fact, -times), now, chain, bounds, tried):
                        return True
        return False

    def factors_of(self, name: str) -> set[int]:
        """The multiples of a local that the facts speak of."""
        return {abs(o.form.factors[name]) for o in self._orders if name in o.form.factors}

    def _bounds(self, atom: Atom, lower: bool) -> list[Linear]:
        """The newest few sums, known to be 0 or more, that bound an atom on one side."""
        naming = [form for form, _ in self._orders if atom in form.factors]
        found = [form for form in naming if (form.factors[atom] > 0) == lower][:-4:-1]
        if isinstance(atom, Expr) and atom.op is (Op.MAX if lower else Op.MIN) and is_exact(atom):
            for arg in atom.args:
                difference = Linear({atom: 1}).plus(self.form(arg), -1)
                found.append(ZERO.plus(difference, 1 if lower else -1))
        return found

    def _gain(self, form: Linear, other: Linear, times: int) -> int:
        """How much the least of a sum rises when a multiple of another is added to it."""
        gain = times * other.constant
        for atom, factor in other.factors.items():
            ends, old = self._range(atom), form.factors.get(atom, 0)
            new = old + times * factor
            gain += new * ends[new < 0] - old * ends[old < 0]
        return gain

    def _range(self, atom: Atom) -> tuple[int, int]:
        if isinstance(atom, str):
            return self._ranges.get(atom) or ((whole := self.declared[atom]).lo, whole.hi)
        return atom.lo, atom.hi

    def _least(self, form: Linear) -> int:
        least = form.constant
        for atom, factor in form.factors.items():
            least += factor * self._range(atom)[factor < 0]
        return least


def _orders_of(op: Op, a: Expr, b: Expr, truth: bool) -> list[tuple[Expr, Expr, int]]:
    """What a comparison says, as `low + gap <= high`."""
    if op in (Op.LT, Op.LE):
        return [(a, b, int(op is Op.LT))] if truth else [(b, a, int(op is Op.LE))]
    if truth == (op is Op.EQ):
        return [(a, b, 0), (b, a, 0)]
    return [(a, b, 1)] if a.hi <= b.lo else [(b, a, 1)] if b.hi <= a.lo else []
