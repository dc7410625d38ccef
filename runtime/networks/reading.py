"""What reading either format keeps: the tensors so far, and what stands in the way of compiling."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.job import Check
from pixloom.runtime.language import tracing
from pixloom.runtime.networks.tensors import Tensor, UnsupportedError

MALFORMED = (KernelError, LookupError, ValueError, TypeError, ArithmeticError)
"""What a layer raises for operands that make no sense. The runtime then says what is wrong."""


@dataclass
class Reading:
    tensors: dict[str, Tensor] = field(default_factory=dict)
    """What the layers give, by the file's names."""
    operators: dict[str, str] = field(default_factory=dict)
    """What made each of those."""
    checks: dict[Expr, Check] = field(default_factory=dict)
    obstacles: dict[str, str] = field(default_factory=dict)
    """Each operator that can't be compiled, as in "Resize with antialias", and its first layer."""
    is_suspect: bool = False
    """Whether a layer's operands made no sense, so that the file may be damaged."""

    @contextmanager
    def layer(self, name: str, operator: str) -> Iterator[None]:
        """Trace a layer. Its checks get its name, and an error ends it and becomes an obstacle."""
        try:
            with tracing.recording(trace := tracing.Trace()):
                yield
        except UnsupportedError as error:
            self.obstacles.setdefault(f"{operator} {error}".strip(), name)
        except MALFORMED as error:
            cause = (
                "a tensor or an attribute is missing" if isinstance(error, LookupError) else error
            )
            if not (self.obstacles and isinstance(error, LookupError)):  # else an earlier one's
                self.obstacles.setdefault(f"{operator} as it is used here ({cause})", name)
                self.is_suspect = True
        made = itertools.islice(reversed(self.tensors), len(self.tensors) - len(self.operators))
        self.operators |= dict.fromkeys(made, operator)
        where = f"the layer {name!r} ({operator})".replace("{", "{{").replace("}", "}}")
        for check in trace.checks:
            joint = " " if check.message.startswith("needs") else ": "
            self.checks.setdefault(
                check.condition, check._replace(message=where + joint + check.message)
            )
