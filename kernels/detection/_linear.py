"""Solves a few linear equations, written out in full."""

from typing import Any


def solved(rows: list[list[Any]]) -> list[Any]:
    """Gaussian elimination. Each row ends in its target, and the matrix is positive definite."""
    if not rows:
        return []
    pivot, *rest = rows[0]
    later = solved(
        [[a - row[0] / pivot * b for a, b in zip(row[1:], rest, strict=True)] for row in rows[1:]]
    )
    return [(rest[-1] - sum(a * b for a, b in zip(rest, later, strict=False))) / pivot, *later]
