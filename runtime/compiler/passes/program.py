"""A job as the first passes rewrite it: the image IR, and the buffers that it must fill."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pixloom.runtime.compiler.passes.operations import Transpose
from pixloom.runtime.compiler.plan.storage import Buffer
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.calls import Result
from pixloom.runtime.ir.expr import Expr, Stack, walk
from pixloom.runtime.ir.images import Array, Copy, Data, Pack, Reduce, Unpack
from pixloom.runtime.ir.job import Job

_FIXED_TYPE = (Result, Copy, Reduce, Pack, Unpack, Transpose)
"""These are written as their own type, and can't be converted on the way into a buffer."""


@dataclass(frozen=True)
class ImageProgram:
    job: Job
    outputs: list[tuple[Expr, Buffer]]
    """What must end up in the caller's memory."""
    effects: list[Expr]
    became: dict[Expr, Expr]
    """What each of the job's expressions has been rewritten to."""

    @staticmethod
    def of(job: Job) -> ImageProgram:
        outputs = []
        for name, (expr, kind, dims) in job.outputs.items():
            grid = ar.grid_of(dims)
            buffer = Buffer(name, "output", kind.dtype, kind.channels, grid)
            outputs.append((ar.on_grid(expr, grid), buffer))
        for array, expr in job.states.items():
            buffer = Buffer(array.name, "next", array.dtype, array.channels, array.size)
            outputs.append((expr, buffer))
        roots = [*(expr for expr, _ in outputs), *job.effects]
        return ImageProgram(job, outputs, list(job.effects), {e: e for e in walk(roots)})

    @property
    def roots(self) -> list[Expr]:
        return [*(expr for expr, _ in self.outputs), *self.effects]

    @cached_property
    def states(self) -> set[str]:
        return {array.name for array in self.job.states}

    def rewritten(self, new: Mapping[Expr, Expr]) -> ImageProgram:
        """`new` maps everything under the roots to an equal expression."""
        return ImageProgram(
            self.job,
            [(new[expr], buffer) for expr, buffer in self.outputs],
            [new[effect] for effect in self.effects],
            {old: new.get(now, now) for old, now in self.became.items()},
        )

    def origins(self) -> dict[Expr, str]:
        """The node of each expression. What a pass made belongs to its reader's node."""
        origins: dict[Expr, str] = {}
        for old, new in self.became.items():
            if old in self.job.origins:
                split = isinstance(new, Stack) and not isinstance(old, Stack)
                for part in (new, *(new.args if split else ())):
                    origins.setdefault(part, self.job.origins[old])
        for expr in reversed(walk(self.became.values())):
            for arg in expr.args if expr in origins else ():
                origins.setdefault(arg, origins[expr])
        return origins

    def node_results(self) -> set[Expr]:
        """The expressions that pass from one node to another."""
        results = {self.became[expr] for expr in self.job.seams if expr in self.became}
        return results | {plane for e in results if isinstance(e, Stack) for plane in e.args}


def copy_to_outputs(program: ImageProgram, target: Target) -> ImageProgram:
    """Add a copy for each output that can't be computed straight into the caller's buffer."""
    outputs: dict[Expr, Buffer] = {}
    read_as_bytes = {
        e.source for e in walk(program.roots) if isinstance(e, Transpose | Pack | Unpack)
    }
    for expr, buffer in program.outputs:
        keeps_type = isinstance(expr, _FIXED_TYPE) or expr in read_as_bytes
        retyped = keeps_type and expr.dtype is not buffer.dtype
        if expr in outputs or isinstance(expr, Array | Data) or retyped:
            expr = Copy.make(expr, buffer.dtype, f"{buffer.role} {buffer.name}")
        outputs[expr] = buffer
    return replace(program, outputs=list(outputs.items()))
