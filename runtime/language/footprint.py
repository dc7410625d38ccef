"""A kernel's ek sizes and spatial dependency: inferred, and checked against its declarations."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from fractions import Fraction
from typing import NamedTuple

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir.calls import Call
from pixloom.runtime.ir.elements import Element
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.images import Gather, Histogram, Pack, Planes, Reduce, Sample, Tile, Unpack
from pixloom.runtime.language.annotations import Reach, Step
from pixloom.runtime.language.signature import Signature


@dataclass(frozen=True)
class Footprint:
    step: Step
    reach: Reach | None
    """None where a result can depend on any pixel of the input."""


class _Axis(NamedTuple):
    """Position p reads the input from `floor(p * scale) + first` to `... + last`."""

    scale: Fraction = Fraction(1)
    first: Fraction = Fraction(0)
    last: Fraction = Fraction(0)


_Window = tuple[_Axis, _Axis] | None
"""What an expression reads of one input, across and down, or None if that may be any pixel."""
_READS_ANYWHERE = (Reduce, Histogram, Call, Planes, Pack, Unpack, Element)


def footprints(inputs: Mapping[str, Expr], outputs: Mapping[str, Expr]) -> dict[str, Footprint]:
    """The footprint of each port. The inputs must be distinct expressions."""
    sources = set(inputs.values())
    order = walk(outputs.values(), sources.__contains__)
    windows = {name: _windows(order, source, sources) for name, source in inputs.items()}
    found: dict[str, Footprint] = {}
    for name, by_expr in windows.items():
        reached = {port: by_expr[expr] for port, expr in outputs.items() if expr in by_expr}
        local = [window for window in reached.values() if window is not None]
        if not local or len(local) < len(reached):
            found[name] = Footprint(Step(), None if reached else Reach())
            continue
        steps = [math.lcm(*(window[axis].scale.numerator for window in local)) for axis in (0, 1)]
        sides = []
        for axis in (0, 1):
            sides.append(max(0, *(-math.floor(window[axis].first) for window in local)))
            lasts = (
                window[axis].last - max(window[axis].scale, Fraction(1)) + 1 for window in local
            )
            sides.append(max(0, *map(math.ceil, lasts)))
        found[name] = Footprint(Step(*steps), Reach(*sides))
        for port, window in reached.items():
            assert window is not None
            given = Step(*(int(n / axis.scale) for n, axis in zip(steps, window, strict=True)))
            found.setdefault(port, Footprint(given, Reach()))
    return {name: found.get(name, Footprint(Step(), Reach())) for name in (*inputs, *outputs)}


def _windows(order: list[Expr], source: Expr, sources: set[Expr]) -> dict[Expr, _Window]:
    windows: dict[Expr, _Window] = {source: (_Axis(), _Axis())}
    for expr in order:
        below = [] if expr in sources else [windows[arg] for arg in expr.args if arg in windows]
        if not below:
            continue
        known = [window for window in below if window is not None]
        anywhere = isinstance(expr, _READS_ANYWHERE) or (
            isinstance(expr, Gather) and expr.args[0] in windows
        )
        if anywhere or len(known) < len(below) or len({(x.scale, y.scale) for x, y in known}) > 1:
            windows[expr] = None
            continue
        x, y = (
            _Axis(axes[0].scale, min(a.first for a in axes), max(a.last for a in axes))
            for axes in zip(*known, strict=True)
        )
        if isinstance(expr, Sample):
            at = expr.sampling
            x, y = _sampled(x, at.dx, at.sx), _sampled(y, at.dy, at.sy)
        elif isinstance(expr, Tile):
            x, y = (
                x._replace(scale=x.scale / expr.across),
                y._replace(scale=y.scale / expr.down),
            )
        windows[expr] = (x, y)
    return windows


def _sampled(axis: _Axis, offset: int, step: int) -> _Axis:
    shift = offset * axis.scale
    return _Axis(axis.scale * step, axis.first + shift, axis.last + shift)


def _step_multiple(declared: Step, least: Step, alone: bool) -> tuple[int, int]:
    """Several ports may declare the same multiple of their least steps. A single port may not."""
    if alone:
        return 1, 1
    return max(declared.width // least.width, 1), max(declared.height // least.height, 1)


def check_declared(signature: Signature, found: Mapping[str, Footprint]) -> None:
    """Raise KernelError where the code breaks what a port declares."""
    ports = signature.inputs | signature.outputs
    stepped = [name for name, port in ports.items() if port.step]
    multiple: tuple[int, int] | None = None
    """How many of the code's least steps make a declared one. It is the same at every port."""
    for name, port in ports.items():
        if (actual := found.get(name)) is None:
            continue
        if port.step:
            least = actual.step
            multiple = multiple or _step_multiple(port.step, least, alone=len(stepped) == 1)
            if port.step != (step := Step(least.width * multiple[0], least.height * multiple[1])):
                raise KernelError(f"{name!r} declares px.{port.step}, and the code has px.{step}")
        if port.reach and (
            actual.reach is None
            or any(a > b for a, b in zip(astuple(actual.reach), astuple(port.reach), strict=True))
        ):
            reads = f"px.{actual.reach}" if actual.reach else "the whole image"
            raise KernelError(f"{name!r} declares px.{port.reach}, and the code reads {reads}")
