"""Pairs rows with columns for the greatest total gain, by shortest augmenting paths."""

import math
from typing import Any, NamedTuple

import pixloom as px


class Offer(NamedTuple):
    """A column that a row may take."""

    column: px.s32
    gain: px.f64


class _Path(NamedTuple):
    cost: px.f64
    column: px.s32
    row: px.s32
    gain: px.f64


@px.loop
def _assign(offers: Any, firsts: Any, objects: Any, taken: Any) -> None:
    """Fill `taken` with each row's column, or -1. Row `i` has the offers from `firsts[i]` on.

    There is a column for each of `objects`, and one for each row with no gain, which stands for
    taking none. Columns have prices, at which every row prefers what it holds. A new row displaces
    others along the cheapest path to a free column, so the search stays among its competitors.
    """
    rows, columns = len(firsts) - 1, len(objects)
    room = px.capacity(firsts) + px.capacity(objects)
    price = px.zeros(columns + rows, px.f64, capacity=room)
    holder = px.empty(len(price), px.s32, capacity=room)
    reached = px.empty(len(price), _Path, capacity=room)
    held = px.empty(rows, px.f64, capacity=room)
    paths = px.heap(_Path, capacity=px.capacity(offers) + px.capacity(firsts))
    closed = px.list(px.s32, capacity=room)
    holder[:] = -1
    for column in range(len(reached)):
        reached[column].cost = math.inf
    for new in range(rows):
        paths.clear()
        row, cost = new, px.cast(0, px.f64)
        while row >= 0:
            paths.push((cost + price[columns + row], columns + row, row, 0))
            for offer in offers[firsts[row] : firsts[row + 1]]:
                paths.push((cost + price[offer.column] - offer.gain, offer.column, row, offer.gain))
            path = paths.pop()
            while reached[path.column].cost < math.inf:
                path = paths.pop()
            reached[path.column] = path
            closed.append(path.column)
            row = holder[path.column]
            if row >= 0:
                cost = path.cost + held[row] - price[path.column]
        column = closed[-1]
        total = reached[column].cost
        while row != new:
            row = reached[column].row
            holder[column], held[row] = row, reached[column].gain
            column, taken[row] = taken[row], column
        for column in closed:
            price[column] += total - reached[column].cost
            reached[column].cost = math.inf
        closed.clear()
    for row in range(rows):
        taken[row] = taken[row] if taken[row] < columns else -1
