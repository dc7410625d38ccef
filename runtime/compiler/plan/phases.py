"""A plan: the phases that compute a job, one after the other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

from pixloom.runtime.compiler.plan.inner_loops import InnerLoops
from pixloom.runtime.compiler.plan.nests import TensorRoutine
from pixloom.runtime.compiler.plan.rows import RowAddress, is_setting
from pixloom.runtime.compiler.plan.stages import RowLoop, Stage
from pixloom.runtime.compiler.plan.storage import Buffer, Ring, Storage
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.calls import AnyRoutine
from pixloom.runtime.ir.expr import Expr, Grid, walk
from pixloom.runtime.ir.points import Const, Symbol
from pixloom.runtime.ir.routines import HostRoutine, Routine
from pixloom.runtime.limits import MAX_PIXELS

_SMALLEST_SHARED = 60_000
"""Elements in all of a phase's stages, below which handing bands over costs more than it gains."""
_LEAST_SHARED_WORK = 20_000
"""The same for a tensor's innermost loops. Short layers gain too, as rows stay in one core."""


@dataclass(eq=False)
class Phase:
    """Runs after the phases before it are complete."""

    name: str
    nodes: tuple[str, ...]

    @property
    def roots(self) -> list[Expr]:
        """The expressions that its code evaluates."""
        return []

    @property
    def arrays(self) -> list[Storage]:
        """The buffers and rings that it uses whole."""
        return []

    @property
    def rings(self) -> list[Ring]:
        return [store for store in self.arrays if isinstance(store, Ring)]

    @property
    def steps(self) -> Expr:
        """How many bands it could be split into: 1 if it is serial."""
        return ar.ONE

    @property
    def banded(self) -> bool:
        return self.steps is not ar.ONE

    @property
    def least_steps(self) -> int:
        """Those of a band, if a thread is to have several."""
        return 16

    @property
    def work(self) -> Counter[Grid]:
        """How many elements it computes for each pixel of each grid."""
        channels: Counter[Grid] = Counter()
        for store in self.arrays:
            channels[store.grid] += store.channels
        return channels

    @cached_property
    def bands(self) -> Expr:
        """How many bands it runs in, on `arithmetic.BANDS` threads."""
        if isinstance(self, Group) and self.histograms:
            return ar.BANDS
        if not self.banded:
            return ar.ONE
        sizes = (ar.mul(ar.minimum(ar.mul(*g), MAX_PIXELS), n) for g, n in self.work.items())
        large = ar.ge(reduce(ar.add, sizes, ar.term(0)), _SMALLEST_SHARED)
        # More bands than threads let a thread that starts late catch up, but each repeats rows.
        least = self.least_steps
        each = ar.clamp(ar.floordiv(self.steps, ar.mul(ar.BANDS, least)), 1, 4)
        shared = ar.clamp(self.steps, 1, ar.mul(ar.BANDS, each))
        return ar.select(ar.every([large, ar.gt(ar.BANDS, 1)]), shared, 1)

    @cached_property
    def scratch(self) -> Expr:
        """The bytes that each band needs."""
        total = ar.term(0)
        for ring in self.rings:
            total = ar.add(total, ar.mul(ring.stride, self.ring_rows(ring)))
        return total

    def ring_rows(self, ring: Ring) -> Expr:
        return ring.grid.height

    @cached_property
    def _leaves(self) -> list[Expr]:
        sizes = [size for ring in self.rings for size in (ring.stride, self.ring_rows(ring))]
        nodes = walk([*self.roots, *sizes], is_setting)
        return [e for e in nodes if isinstance(e, RowAddress) or is_setting(e)]

    @cached_property
    def buffers(self) -> list[Buffer]:
        """Its C function takes a struct of these, each an address and a stride, then `symbols`."""
        stores = [*self.arrays, *(e.storage for e in self._leaves if isinstance(e, RowAddress))]
        return [store for store in dict.fromkeys(stores) if isinstance(store, Buffer)]

    @cached_property
    def symbols(self) -> list[Symbol]:
        """Each takes eight bytes: an `int64_t`, or a `double`."""
        return [e for e in walk(self.settings) if isinstance(e, Symbol)]

    @cached_property
    def settings(self) -> list[Expr]:
        """The scalars that it is given: the largest that depend only on sizes and tunables.

        They are computed once for all phases, so a phase's code doesn't grow with those before it.
        """
        return [e for e in self._leaves if is_setting(e) and not isinstance(e, Const)]


@dataclass(eq=False)
class Group(Phase):
    """Fused stages: one pass down the image."""

    stages: list[Stage]
    common_steps: Expr
    """The steps that every stage has rows in. They are shared out among the bands."""
    all_steps: Expr
    invariants: list[Expr] = field(default_factory=list)
    """What each band computes before its first row."""

    @property
    def roots(self) -> list[Expr]:
        computed = [expr for stage in self.stages for expr in stage.roots]
        widths = [ring.grid.width for ring in self.rings if ring.left or ring.right]
        return [self.common_steps, self.all_steps, *computed, *widths]

    @property
    def arrays(self) -> list[Storage]:
        return [target for stage in self.stages for target in stage.targets]

    @property
    def steps(self) -> Expr:
        return ar.maximum(self.common_steps, 1)

    @property
    def work(self) -> Counter[Grid]:
        """A fold stores only a few numbers for a row of terms."""
        channels = super().work
        for stage in self.stages:
            for loop in (loop for loop in stage.loops[:1] if loop.folds):
                channels[Grid(stage.height, loop.length)] += 1
        return channels

    @property
    def least_steps(self) -> int:
        """A band repeats rows from above, and planning its windows takes as long as a few rows."""
        plans = any(loop.windows for stage in self.stages for loop in stage.loops)
        return 32 + 24 * (self.warm_up + 6 * plans)

    @property
    def warm_up(self) -> int:
        """The steps that a band takes before its first, to fill the rings."""
        return max(-((stage.lead + stage.behind) // -stage.rate) for stage in self.stages)

    @property
    def histograms(self) -> list[Stage]:
        """A group that has any must run in exactly `arithmetic.BANDS` bands."""
        return [stage for stage in self.stages if stage.counts_bins]

    @property
    def rings(self) -> list[Ring]:
        plans = [w.plan.storage for s in self.stages for loop in s.loops for w in loop.windows]
        return [*super().rings, *(plan for plan in plans if isinstance(plan, Ring))]

    def ring_rows(self, ring: Ring) -> Expr:
        return ar.term(ring.slots)


@dataclass(eq=False)
class CallPhase(Phase):
    """A call of a routine: `stores` are its array arguments and then its allocations."""

    routine: AnyRoutine
    stores: list[Storage]
    scalars: list[Expr]
    inner_loops: Callable[[], InnerLoops] = dict
    """Works them out, which is needless if the routine's C is remembered."""

    @property
    def roots(self) -> list[Expr]:
        return self.scalars

    @property
    def arrays(self) -> list[Storage]:
        return self.stores

    @property
    def forks(self) -> bool:
        """Whether it runs parallel loops. It is a serial phase all the same."""
        return isinstance(self.routine, Routine) and self.routine.forks

    @property
    def on_host(self) -> bool:
        return isinstance(self.routine, HostRoutine)


@dataclass(eq=False)
class TensorPhase(CallPhase):
    """The loop nests of one tensor. The bands share each nest's steps."""

    routine: TensorRoutine

    @property
    def roots(self) -> list[Expr]:
        return [expr for expr in walk(self.routine.roots, is_setting) if is_setting(expr)]

    @property
    def steps(self) -> Expr:
        return reduce(ar.maximum, (nest.steps for nest in self.routine.nests))

    @cached_property
    def bands(self) -> Expr:
        work = reduce(ar.add, (nest.work for nest in self.routine.nests))
        return ar.select(ar.ge(work, _LEAST_SHARED_WORK), ar.minimum(self.steps, ar.BANDS), 1)


@dataclass
class Plan:
    phases: list[Group | CallPhase]
    slots: list[Expr] = field(default_factory=list)
    """The bytes of each piece of work memory. Buffers whose lives don't overlap share one."""

    @cached_property
    def buffers(self) -> list[Buffer]:
        return list(dict.fromkeys(buffer for phase in self.phases for buffer in phase.buffers))

    def map_stages(self, change: Callable[[list[Stage]], list[Stage]]) -> Plan:
        """A plan with each group's stages changed. `change` gets copies, which it may alter."""
        phases = [
            replace(phase, stages=change([replace(stage) for stage in phase.stages]))
            if isinstance(phase, Group)
            else phase
            for phase in self.phases
        ]
        return Plan(phases, self.slots)

    def map_loops(self, change: Callable[[RowLoop], Iterable[RowLoop]]) -> Plan:
        """A plan in which each loop has made way for those that `change` gives."""

        def changed(stages: list[Stage]) -> list[Stage]:
            for stage in stages:
                stage.loops = tuple(new for loop in stage.loops for new in change(loop))
            return stages

        return self.map_stages(changed)
