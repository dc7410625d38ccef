"""Times the phases of the plan that Emit writes, which has no taps."""

from __future__ import annotations

import time

from pixloom.app.previews.protocol.messages import PhaseProfile
from pixloom.app.previews.worker.evaluator import DocumentEvaluator
from pixloom.runtime.compiler.plan.nests import TensorRoutine
from pixloom.runtime.compiler.plan.phases import Group
from pixloom.runtime.compiler.plan.storage import Buffer
from pixloom.runtime.execution.runner import Runner
from pixloom.runtime.ir.each import EachRoutine
from pixloom.runtime.ir.routines import HostRoutine, Routine
from pixloom.runtime.library.native import Native

_MOST_RUNS, _MOST_SECONDS = 15, 0.2
_KINDS = {Routine: "Loop", HostRoutine: "Host", EachRoutine: "Each", TensorRoutine: "Tensor"}


def profile(evaluator: DocumentEvaluator, threads: int) -> list[PhaseProfile]:
    """Each phase's best time over a few runs. Raises PixloomError if a run fails."""
    model, inputs = evaluator.model, evaluator.read([])
    failed = model.flat.document.sources.keys() - inputs.keys()
    sound = set(evaluator.reachable(model.flat.outputs.values(), failed))
    if not (outputs := {name: t for name, t in model.flat.outputs.items() if t in sound}):
        return []
    runner = Runner(model.job(outputs), {n: model.tensors[n] for n in inputs}, threads=threads)
    native = runner.backend
    assert isinstance(native, Native)
    runs: list[list[float]] = []
    end = time.perf_counter() + _MOST_SECONDS
    while len(runs) < _MOST_RUNS and (not runs or time.perf_counter() < end):
        runs.append([])
        runner.run(inputs, evaluator.symbols(inputs), seconds=runs[-1])
    info, seen = [], set[Buffer]()
    for phase, *times in zip(native.plan.phases, *runs, strict=True):
        buffers = {b for b in phase.buffers if b.role not in ("input", "constant")} - seen
        seen |= buffers
        info.append(
            PhaseProfile(
                "Fused" if isinstance(phase, Group) else _KINDS[type(phase.routine)],
                phase.nodes or (phase.name,),
                min(times),
                runner.scalars(phase.scratch) * (threads if phase.banded else 1),
                sum(runner.scalars(buffer.size) for buffer in buffers),
                native.code[phase].text if phase in native.code else "",
            )
        )
    return info
