"""Manual schedules for the suite's Halide algorithms: strips in parallel, and sliding windows."""

from __future__ import annotations

import halide as hl

from benchmarks.halide_algorithms import Stages, c, x, y

strip, lane = hl.Var("strip"), hl.Var("lane")
STRIPS_PER_THREAD = 4
"""Enough to even out the threads. Each strip computes the rows above it again."""


class Schedule:
    """Runs the result in strips, a row at a time. A stage that isn't placed is inlined."""

    def __init__(
        self, stages: Stages, result: hl.Func, machine: hl.Target, height: int, threads: int
    ) -> None:
        self.stages, self.result = stages, result
        self.bytes, self.words, self.floats = (
            machine.natural_vector_size(kind) for kind in (hl.UInt(8), hl.UInt(16), hl.Float(32))
        )
        strips = STRIPS_PER_THREAD * threads if threads > 1 else 1
        # With a guarded tail, Halide would fail to slide a chain of more than two windows.
        result.split(y, strip, y, -(-height // strips), hl.TailStrategy.ShiftInwards)
        # Otherwise a strip that touches the top or the bottom clamps every column too.
        result.never_partition([strip, y])
        if threads > 1:
            result.parallel(strip)

    def rings(self, lanes: int, *names: str) -> None:
        """For stages that are read in several rows. Halide computes only the new one."""
        for name in names:
            self._vectors(name, lanes).compute_at(self.result, y).store_at(self.result, strip)

    def rows(self, lanes: int, *names: str, reader: str) -> None:
        """For stages that are read in one row.

        They go in their reader's loop. In the result's, they would fill the reader's whole window
        for each new row of it.
        """
        for name in names:
            func = self._vectors(name, lanes).compute_at(self.stages[reader], y)
            func.hoist_storage(self.result, strip)

    def _vectors(self, name: str, lanes: int) -> hl.Func:
        func = self.stages[name].align_storage(x, self.bytes).never_partition([y])
        return func.vectorize(x, lanes, hl.TailStrategy.RoundUp)


def edges(s: Schedule) -> None:
    s.result.vectorize(x, s.bytes)
    s.rings(s.bytes, "gray", "blur", "mask")
    s.rows(s.words, "blur_down", reader="blur")
    s.rows(s.words, "smooth", "slope", reader="mask")
    s.rows(s.bytes, "dilate_down", reader="dilate")
    s.stages["slope"].compute_with(s.stages["smooth"], x)


def unsharp(s: Schedule) -> None:
    s.result.vectorize(x, s.bytes)
    s.rows(s.words, "blur_down", reader="sharp")


def harris(s: Schedule) -> None:
    s.result.vectorize(x, s.floats)
    s.rings(s.bytes, "padded")
    s.rings(s.words, "dx", "dy")
    s.rows(s.floats, "sum_xx_down", "sum_xy_down", "sum_yy_down", reader="response")
    s.stages["dy"].compute_with(s.stages["dx"], x)
    for name in ("sum_xy_down", "sum_yy_down"):
        s.stages[name].compute_with(s.stages["sum_xx_down"], x)


def morphology(s: Schedule) -> None:
    s.result.vectorize(x, 2 * s.bytes)
    s.rings(s.bytes, "mask", "pass_a", "pass_b", "pass_c")
    for name in ("pass_a", "pass_b", "pass_c", "pass_d"):
        s.rows(s.bytes, f"{name}_down", reader=name)


def hsv_mask(s: Schedule) -> None:
    s.result.vectorize(x, s.bytes)
    s.rings(s.bytes, "mask", "erode")
    for name in ("erode", "dilate"):
        s.rows(s.bytes, f"{name}_down", reader=name)


def bayer(s: Schedule) -> None:
    """The look-up stays scalar: x86 has no gather of bytes, and building vectors costs more."""
    s.result.reorder(x, c, y, strip).unroll(c).unroll(x, 8)
    s.rings(s.bytes, "padded")
    s.rows(s.bytes, "linear", reader="gamma")
    s.stages["linear"].reorder(c, x, y).unroll(c)


def network_input(s: Schedule) -> None:
    s.result.split(x, x, lane, s.floats).reorder(lane, c, x, y, strip).vectorize(lane).unroll(c)
    for name in ("left", "right", "past"):
        s.stages[name].compute_root().vectorize(x, s.floats)
    rows = s.stages["rows"].compute_at(s.result, y).hoist_storage(s.result, strip)
    rows.split(x, x, lane, s.words).reorder(lane, c, x, y).vectorize(lane).unroll(c)


SCHEDULES = {
    "edges": edges,
    "unsharp mask": unsharp,
    "Harris": harris,
    "morphology": morphology,
    "HSV mask": hsv_mask,
    "Bayer and gamma": bayer,
    "resize and normalise": network_input,
}
