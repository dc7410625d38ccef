"""Runs each costly node, such as a network, apart from the rest of a preview.

A node that finds poses counts as one, since each drag of a region that follows would repeat it.
An edit before or after it then leaves its code alone, and it runs again only when its inputs have
changed. No pass changes a pixel, so the results are those of the graph in one piece.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from pixloom.app.previews.worker.tensors import has_same_bytes, states_pose
from pixloom.runtime.execution.runner import Runner
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import MEMORY, Expr, walk
from pixloom.runtime.ir.images import Array, Coord, Gather
from pixloom.runtime.ir.job import Job, Tensor
from pixloom.runtime.ir.points import Const, Symbol
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language.inputs import input_tensor
from pixloom.runtime.library.hosts import host_calls
from pixloom.runtime.model.typed import Model

Arrays = Mapping[str, NDArray]
Inputs = Mapping[str, Tensor]
NewRunner = Callable[[Job, Inputs], Runner]


def work_of(job: Job, inputs: Inputs) -> object:
    """Equal for jobs that one runner serves."""
    return job.outputs, job.checks, job.effects, job.states, inputs


class _Step:
    """A job that runs before the last one. If it `remembers`, it isn't run twice on the same."""

    def __init__(self, runner: Runner, remembers: bool) -> None:
        self.runner, self._remembers = runner, remembers
        self.uncut: object = None
        """The work that it was last cut from."""
        exprs = walk(runner.job.roots)
        self._arrays = [expr.name for expr in exprs if isinstance(expr, Array)]
        self._symbols = [expr.name for expr in exprs if isinstance(expr, Symbol)]
        self._last: tuple[object, list[NDArray], Arrays] | None = None

    def run(self, inputs: Arrays, symbols: Mapping[str, Any]) -> Arrays:
        if not self._remembers:
            return self.runner.run(inputs, symbols)
        given = (
            [inputs[name].shape for name in self.runner.inputs],
            [repr(symbols.get(name)) for name in self._symbols],  # since 0.0 equals -0.0
        )
        arrays, last = [inputs[name] for name in self._arrays], self._last
        if last is None or last[0] != given or not all(map(has_same_bytes, last[1], arrays)):
            last = self._last = given, arrays, self.runner.run(inputs, symbols)
        return last[2]


class SplitRunner:
    """The steps give further inputs to the `last` runner, which has the job's outputs and state."""

    def __init__(self, steps: list[_Step], last: Runner) -> None:
        self._steps, self.last = steps, last

    def run(self, inputs: Arrays, symbols: Mapping[str, Any]) -> dict[str, NDArray]:
        capacity = 0  # a table that has grown in one step needs as much room in the later ones
        for step in self._steps:
            step.runner.reserve(capacity)
            inputs = {**inputs, **step.run(inputs, symbols)}
            capacity = max(capacity, step.runner.capacity)
        self.last.reserve(capacity)
        return self.last.run(inputs, symbols)


class CostlyNodes:
    """Keeps the steps of one document from edit to edit."""

    def __init__(self) -> None:
        self._steps: dict[tuple[str, str], _Step] = {}

    def split(self, model: Model, job: Job, inputs: Inputs, new: NewRunner) -> SplitRunner:
        self._steps = {key: step for key, step in self._steps.items() if key[0] in model.flat.nodes}
        cuts, steps = _Cuts(inputs), list[_Step]()
        costly = [
            name
            for name, trace in model.traces.items()
            if trace.is_costly or _finds_poses(model, name)
        ]
        reached = set(walk(job.roots)) if costly else set()
        for name in costly:
            for side, part in _parts(model, name, reached).items():
                step, uncut = self._steps.get((name, side)), work_of(part, cuts.inputs)
                if step is None or step.uncut != uncut:
                    cut = cuts.applied(part), cuts.inputs
                    if step is None or work_of(step.runner.job, step.runner.inputs) != work_of(
                        *cut
                    ):
                        step = self._steps[name, side] = _Step(new(*cut), side == "outputs")
                    step.uncut = uncut
                steps.append(step)
                cuts.add(part)
        return SplitRunner(steps, new(cuts.applied(job), cuts.inputs))


def _finds_poses(model: Model, name: str) -> bool:
    """Whether it takes an image, and gives nothing but a table of poses that has no lists."""
    node = model.flat.nodes[name]
    kinds = [model.tensors[t].type for t in node.outputs.values() if t in model.tensors]
    if len(kinds) != 1 or not states_pose(kinds[0]):
        return False
    takes_image = any(model.tensors[t].type.is_image for t in model.wired(node))
    return takes_image and not any(column.is_list for column in kinds[0].columns or ())


def _parts(model: Model, name: str, reached: set[Expr]) -> dict[str, Job]:
    """The jobs that give a node's inputs and its outputs, as far as they are needed."""
    node, trace = model.flat.nodes[name], model.traces[name]
    # A tapped layer stays with the last job, so that the choice of another compiles little.
    outputs = [tensor for port, tensor in node.outputs.items() if port != trace.tap]

    def job(side: str, tensors: Iterable[str]) -> Job:
        stored = (t for t in tensors if model.tensors[t].expr.varies & MEMORY)
        return model.job({f"{name}.{side}.{place}": t for place, t in enumerate(stored)})

    before, own = job("inputs", node.inputs.values()), job("outputs", outputs)
    if node.each or own.states or reached.isdisjoint(t.expr for t in own.outputs.values()):
        return {}
    if not trace.is_costly:  # it is kept with all that leads to it, which then runs once more
        is_pure = not any(host_calls(walk(own.roots), own.origins))
        words = {n: t._replace(type=replace(t.type, columns=None)) for n, t in own.outputs.items()}
        return {"outputs": replace(own, outputs=words)} if is_pure else {}
    own = replace(own, checks=tuple(trace.checks), effects=tuple(trace.effects))
    return {side: part for side, part in (("inputs", before), ("outputs", own)) if part.outputs}


class _Cuts:
    """What earlier jobs have computed, which later ones take as inputs."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._stand_ins: dict[Expr, Expr] = {}
        self._effects: set[Expr] = set()

    def add(self, job: Job) -> None:
        self._effects.update(job.effects)
        for name, (expr, kind, dims) in job.outputs.items():
            fixed = tuple(size.hi if isinstance(size, Const) else None for size in dims)
            self.inputs = {**self.inputs, name: (array := input_tensor(name, kind, fixed))}
            read = array.expr
            if read.grid != expr.grid:  # its readers know its sizes by other expressions
                read = Gather.make(read, Coord.make(expr.size, "x"), Coord.make(expr.size, "y"))
            if kind.dtype.is_integer and (expr.lo, expr.hi) != kind.dtype.limits:
                read = ar.clamp(read, expr.lo, expr.hi)  # they were traced for this range
            self._stand_ins[expr] = read

    def applied(self, job: Job) -> Job:
        if not self._stand_ins:
            return job
        job = replace(job, effects=tuple(e for e in job.effects if e not in self._effects))
        new = dict(self._stand_ins)
        for expr in walk(job.roots, new.__contains__):
            if expr not in new:
                new[expr] = expr.with_args([new[arg] for arg in expr.args])
        return Job(
            {name: tensor._replace(expr=new[tensor.expr]) for name, tensor in job.outputs.items()},
            job.checks,
            tuple(new[effect] for effect in job.effects),
            {array: new[kept] for array, kept in job.states.items()},
            {new[expr]: node for expr, node in job.origins.items() if expr in new},
            frozenset(new[expr] for expr in job.seams if expr in new),
        )
