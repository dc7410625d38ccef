"""Runs a model's checks on sizes and tunables ahead of any run, as far as they can be decided."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

import numpy as np

from pixloom.runtime.documents import schema
from pixloom.runtime.errors import Diagnostic
from pixloom.runtime.ir.dtypes import boolean
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.job import Check
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Symbol
from pixloom.runtime.ir.scalars import Scalars
from pixloom.runtime.model.inputs import shape_fault
from pixloom.runtime.model.typed import Model

Shapes = dict[str, tuple[int, ...]]

_TYPICAL_SIZES = (1, 3, 480, 640)
"""The last of these stand in for an input's unknown sizes. Most checks hold for them."""
_SEARCHED_SIZES = (range(1, 1 << 11), range(1 << 11, 1 << 16))


def check_sizes(model: Model, input_shapes: Mapping[str, tuple[int, ...]]) -> Shapes:
    """Add to the model's faults, and give the NumPy shape of each tensor whose size is known.

    The tensors after a check that fails leave the model, so one fault isn't reported twice.
    """
    checker, failed = _Checker(model, input_shapes), set[str]()
    for name, record in model.traces.items():
        node = model.flat.nodes[name]
        if not failed.isdisjoint(node.inputs.values()):
            failed.update(node.outputs.values())
            continue
        for check in record.checks:
            if message := checker.failure(check):
                model.faults.append(Diagnostic(node.place, message, check.port))
                failed.update(node.outputs.values())
                break
    for name in failed:
        del model.tensors[name]
    shapes: Shapes = {}
    for name, tensor in (model.tensors | model.layers).items():
        with contextlib.suppress(KeyError):
            shapes[name] = tensor.type.shape(checker.known.all(tensor.dims))
    for wire in model.flat.boundaries:
        is_known = isinstance(wire.declared, schema.Input) and wire.tensor in shapes
        if is_known and (message := shape_fault(wire.declared, shapes[wire.tensor])):  # type: ignore[arg-type]
            model.faults.append(Diagnostic(wire.place, message, wire.port))
    return shapes


class _Checker:
    def __init__(self, model: Model, input_shapes: Mapping[str, tuple[int, ...]]) -> None:
        self.known = model.scalars(input_shapes)
        ranks = {
            name: model.tensors[name].type.rank
            for name in model.flat.document.sources
            if name in model.tensors
        }
        typical = {name: _TYPICAL_SIZES[len(_TYPICAL_SIZES) - n :] for name, n in ranks.items()}
        self._typical = model.scalars(typical | dict(input_shapes))

    def failure(self, check: Check) -> str | None:
        """The check's message if it fails for the known sizes, whatever the others are."""
        try:
            if (message := self._typical.failure(check)) is None:
                return None
        except KeyError:  # it depends on the row of an `each`
            return None
        failing = [part for part in _conjuncts(check.condition) if not self._typical(part)]
        if any(not self._open_sizes(part) for part in failing):
            return message
        if any(map(self._never_holds, failing)):
            return f"{message} (with a made-up size of the input; no other size fits either)"
        return None

    def _open_sizes(self, expr: Expr) -> set[Symbol]:
        symbols = (each for each in walk([expr]) if isinstance(each, Symbol))
        return {symbol for symbol in symbols if symbol.name not in self.known.symbols}

    def _never_holds(self, condition: Expr) -> bool:
        """Decided only for a condition on one size, by trying every likely value of it at once."""
        size, *others = self._open_sizes(condition)
        if others or not all(each.channels == 1 for each in walk([condition])):
            return False
        constants = (each.value for each in walk([condition]) if isinstance(each, Const))
        large = [int(n) + step for n in constants if 1 < n < 1 << 30 for step in (-1, 0, 1)]
        # Half of one pixel is one pixel, and sizes stop at their limit. No graph relies on either.
        least = 2 if all(map(self._open_sizes, condition.args)) else 1
        for sizes in (*_SEARCHED_SIZES, [*large, *(1 << n for n in range(16, 31))]):
            tried = np.array(sizes)
            tried = tried[(tried >= least) & (tried < size.hi)]
            if np.any(Scalars({**self.known.symbols, size.name: tried})(condition)):
                return False
        return True


def _conjuncts(condition: Expr) -> Iterator[Expr]:
    pending = [condition]
    while pending:
        if (part := pending.pop()).op is Op.AND and part.dtype is boolean:
            pending += part.args
        else:
            yield part
