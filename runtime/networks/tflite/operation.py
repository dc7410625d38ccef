"""An operator of a TFLite file, as its function sees it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.networks.tensors import Tensor, UnsupportedError

_ACTIVATIONS = {0: (-math.inf, math.inf), 1: (0.0, math.inf), 2: (-1.0, 1.0), 3: (0.0, 6.0)}
"""The bounds of each fused activation that is a clamp, by its number in the schema."""


class Operation(NamedTuple):
    inputs: Sequence[Tensor | None]
    options: Any
    """The schema's table for this operator, or None where the file leaves it out."""
    output_types: Sequence[DType]

    def operand(self, position: int) -> Tensor:
        if (tensor := self.optional(position)) is None:
            raise LookupError(position)
        return tensor

    def optional(self, position: int) -> Tensor | None:
        return self.inputs[position] if position < len(self.inputs) else None

    @property
    def x(self) -> Tensor:
        return self.operand(0)

    @property
    def operands(self) -> list[Tensor]:
        return [*map(self.operand, range(len(self.inputs)))]

    def numbers(self, position: int) -> list[Any]:
        return self.operand(position).numbers()

    def option(self, name: str, default: Any = 0) -> Any:
        return getattr(self.options, name, default)

    @property
    def bounds(self) -> tuple[float, float]:
        """Of its fused activation."""
        if (found := _ACTIVATIONS.get(self.option("fusedActivationFunction"))) is None:
            raise UnsupportedError("with a fused activation other than a ReLU")
        return found


Operator = Callable[[Operation], Tensor | Sequence[Tensor]]
