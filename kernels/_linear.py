"""Linear algebra on a few numbers: vectors of three, and small systems of equations."""

from collections.abc import Sequence
from typing import Any

import pixloom as px


def dot3(u: Sequence[Any], v: Sequence[Any]) -> Any:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


def cross3(u: Sequence[Any], v: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3))


def solved(rows: list[list[Any]]) -> list[Any]:
    """Elimination, written out. Each row ends in its target; the matrix is positive definite."""
    if not rows:
        return []
    pivot, *rest = rows[0]
    later = solved(
        [[a - row[0] / pivot * b for a, b in zip(row[1:], rest, strict=True)] for row in rows[1:]]
    )
    return [(rest[-1] - sum(a * b for a, b in zip(rest, later, strict=False))) / pivot, *later]


@px.loop
def _solve(system: Any, n: Any) -> Any:
    """Reduce normal equations in place, so that the last column is the answer, if there is one."""
    solvable = True
    for i in range(n):
        pivot = system[i, i]
        if not pivot > 1e-12:
            solvable = False
            break
        for j in range(n + 1):
            system[i, j] /= pivot
        for other in range(n):
            factor = 0 if other == i else system[other, i]
            for j in range(n + 1):
                system[other, j] -= factor * system[i, j]
    return solvable
