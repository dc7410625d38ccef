"""Checks that the operands of an operation have one size, and channels that can be combined."""

from __future__ import annotations

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.language import tracing


def require_same_size(a: tuple[Expr, ...], b: tuple[Expr, ...]) -> None:
    if a != b:
        size = "×".join(["{}"] * len(a))
        order = slice(None, None, -1 if len(a) == 2 else 1)  # images are named width first
        tracing.require(
            ar.every([ar.eq(p, q) for p, q in zip(a, b, strict=True)]),
            f"the sizes differ, {size} and {size}; resize or crop one to match",
            *a[order], *b[order], port=tracing.current().ports.get(b),
        )  # fmt: skip


def require_same_channels(exprs: list[Expr]) -> None:
    if len(counts := {expr.channels for expr in exprs} - {1}) > 1:
        raise KernelError(f"{' and '.join(map(str, sorted(counts)))} channels can't be combined")
