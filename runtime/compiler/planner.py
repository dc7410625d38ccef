"""The compiler's passes, in order: from a job to a plan that the C writer prints."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from pixloom.runtime.compiler.passes.byte_tables import tabulate_bytes
from pixloom.runtime.compiler.passes.downsampling import skip_unused_pixels
from pixloom.runtime.compiler.passes.fusion import fuse
from pixloom.runtime.compiler.passes.hoisting import hoist_invariants
from pixloom.runtime.compiler.passes.idling import rest_idle_stages
from pixloom.runtime.compiler.passes.indices import clamp_gathers, tabulate_columns
from pixloom.runtime.compiler.passes.interiors import find_interiors
from pixloom.runtime.compiler.passes.lowering import lower
from pixloom.runtime.compiler.passes.margins import join_samples
from pixloom.runtime.compiler.passes.masks import pack_masks
from pixloom.runtime.compiler.passes.memory import share_memory
from pixloom.runtime.compiler.passes.merging import merge_loops
from pixloom.runtime.compiler.passes.moves import find_moves
from pixloom.runtime.compiler.passes.planes import split_channels
from pixloom.runtime.compiler.passes.prefetching import add_prefetches
from pixloom.runtime.compiler.passes.program import ImageProgram, copy_to_outputs
from pixloom.runtime.compiler.passes.results import drop_unread_results
from pixloom.runtime.compiler.passes.running_sums import find_running_sums
from pixloom.runtime.compiler.passes.scheduling import Schedule, schedule
from pixloom.runtime.compiler.passes.specialising import (
    flatten_channels,
    narrow_lanes,
    unswitch_loops,
)
from pixloom.runtime.compiler.passes.spreading import spread_masks
from pixloom.runtime.compiler.passes.tasks import TaskGraph, find_tasks
from pixloom.runtime.compiler.passes.tensors.calls import lay_out_tensors
from pixloom.runtime.compiler.passes.tensors.inlining import inline_tensors
from pixloom.runtime.compiler.passes.vectorising.loops import vectorise
from pixloom.runtime.compiler.passes.vectorising.nests import vectorise_nests
from pixloom.runtime.compiler.passes.warps import widen_warp_loads
from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.target import PORTABLE, Target
from pixloom.runtime.ir.job import Job

IR = ImageProgram | TaskGraph | Schedule | Plan

PASSES: tuple[Callable[[Any, Target], IR], ...] = (
    # The image IR: expressions over whole images.
    drop_unread_results,
    inline_tensors,
    lay_out_tensors,
    skip_unused_pixels,
    tabulate_bytes,
    split_channels,
    pack_masks,
    spread_masks,
    join_samples,
    find_running_sums,
    clamp_gathers,
    tabulate_columns,
    copy_to_outputs,
    # What is stored, where, and when.
    find_tasks,
    fuse,
    schedule,
    # The plan: loops along rows.
    lower,
    unswitch_loops,
    narrow_lanes,
    flatten_channels,
    merge_loops,
    rest_idle_stages,
    find_moves,
    find_interiors,
    widen_warp_loads,
    add_prefetches,
    share_memory,
    # Vectors: each operation on one register.
    vectorise,
    vectorise_nests,
    hoist_invariants,
)


def run_passes(job: Job, target: Target = PORTABLE) -> Iterator[tuple[str, IR]]:
    """The IR as it was traced, and then after each pass, with that pass's name."""
    ir: IR = ImageProgram.of(job)
    yield "trace", ir
    for apply in PASSES:
        ir = apply(ir, target)
        yield apply.__name__, ir


def plan(job: Job, target: Target = PORTABLE) -> Plan:
    *_, (_, last) = run_passes(job, target)
    assert isinstance(last, Plan)
    return last
