"""The types and ranges of a loop kernel's variables: the names whose values change at run time."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from pixloom.runtime.ir.dtypes import DType, boolean, f32, f64, s32, s64, u64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops.linear import is_exact
from pixloom.runtime.ir.loops.statements import locals_in
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Local

_PATIENCE = 2
"""Parses after which a range that still grows is rounded out to that of s32, or of s64."""
_WIDEST_FIRST = (f64, f32, u64, s64, boolean)
_MARK = "#v"


def is_variable(expr: Expr) -> bool:
    """Any other local keeps its value for as long as its name can be seen."""
    return isinstance(expr, Local) and _MARK in expr.name


@dataclass
class _Variable:
    name: str
    kind: DType
    """One of `_WIDEST_FIRST`."""
    lo: int
    hi: int
    assigned: tuple[int, int]
    """The range of the values that are assigned, before anything is added to them."""


class VariableRanges:
    """They are found by parsing the kernel again until no assignment widens one.

    A variable's range is that of the values assigned to it, plus all that `+=` can add between two
    assignments. So a sum over a counted loop needs no check for overflow, and can be vectorised.
    """

    def __init__(self) -> None:
        self.widenings = 0
        """How many changes this parse has made, each of which calls for another parse."""
        self.is_quick = False
        """Whether this parse only looks for such changes."""
        self.structures: dict[Hashable, Any] = {}
        """For each name that changes between arrays, tuples or records: its value, with a variable
        for each part that changes. It is None until the first assignment is parsed."""
        self.sites: dict[Hashable, int] = {}
        """A number for each place that makes an array, the same in every parse."""
        self.locals: dict[Hashable, int] = {}
        """The same for each place that makes a local."""
        self.calls: dict[Hashable, int] = {}
        """And for each call of a function."""
        self.results: dict[Hashable, Any] = {}
        """What operations on numbers gave, since a parse repeats most of those of the last."""
        self._parses = 0
        self._known: dict[Hashable, _Variable] = {}
        self._added: dict[Hashable, tuple[int, int]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._known

    def start_parse(self, may_be_quick: bool) -> None:
        """A parse that follows a change is likely to find more, so it is a quick one."""
        self.is_quick = may_be_quick and self.widenings > 0
        self.widenings, self._parses, self._added = 0, self._parses + 1, {}
        if not self.structures and not self.is_quick:
            self.sites = {}

    def add_structure(self, key: Hashable) -> None:
        if key not in self.structures:
            self.structures[key] = None
            self.widenings += 1

    def admit(self, key: Hashable, stem: str, value: Expr, repeats: bool = False) -> Local:
        """The variable, wide enough for this value. With `repeats`, the assignment is in a loop."""
        kind = s64 if is_exact(value) else value.dtype
        bounds = (value.lo, value.hi) if kind in (s64, boolean) else (0, 0)
        name = f"{stem}{_MARK}{len(self._known)}"
        known = self._known.setdefault(key, _Variable(name, kind, *bounds, bounds))
        known.assigned = min(known.assigned[0], bounds[0]), max(known.assigned[1], bounds[1])
        steps = repeats and value.op in (Op.ADD, Op.SUB, Op.MUL)
        feeds_itself = steps and any(local.name == known.name for local in locals_in([value]))
        return self._widen(key, kind, feeds_itself)

    def accumulate(self, key: Hashable, step: Expr, times: float) -> Local | None:
        """The variable, wide enough to take so many steps, or None if it can't be."""
        known = self._known[key]
        if known.kind is not s64 or not is_exact(step) or times > s64.hi:
            return None
        down, up = self._added.get(key, (0, 0))
        down, up = down + min(step.lo, 0) * int(times), up + max(step.hi, 0) * int(times)
        if not s64.holds(known.assigned[0] + down, known.assigned[1] + up):
            return None
        self._added[key] = down, up
        return self._widen(key, s64)

    def _widen(self, key: Hashable, kind: DType, keeps_growing: bool = False) -> Local:
        known, (down, up) = self._known[key], self._added.get(key, (0, 0))
        kind = next(each for each in _WIDEST_FIRST if each in (kind, known.kind))
        lo = max(min(known.lo, known.assigned[0] + down), s64.lo)
        hi = min(max(known.hi, known.assigned[1] + up), s64.hi)
        if keeps_growing or self._parses > _PATIENCE:
            lo = known.lo if lo == known.lo else s32.lo if lo >= s32.lo else s64.lo
            hi = known.hi if hi == known.hi else s32.hi if hi <= s32.hi else s64.hi
        if kind is not known.kind or (kind is s64 and (lo, hi) != (known.lo, known.hi)):
            self.widenings += 1
        known.kind, known.lo, known.hi = kind, lo, hi
        return Local.make(known.name, kind, *((lo, hi) if kind is s64 else (kind.lo, kind.hi)))
