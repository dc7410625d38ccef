"""Recognises a scan: a loop that stores a running value, such as a sum so far, in every turn."""

from __future__ import annotations

from collections.abc import Hashable

from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st


def is_scan(loop: st.For) -> bool:
    """For a loop that only assigns, loads and stores. Each turn waits for the one before."""
    # For each variable and element that a turn sets: those whose old values it is made of.
    made_of: dict[Hashable, set[Hashable]] = {}

    def sources(value: Expr) -> set[Hashable]:
        names = (local.name for local in st.locals_in([value]))
        return {source for name in names for source in made_of.get(name, {name})}

    moving: set[Hashable] = set()
    for statement in loop.body:
        if isinstance(statement, st.Assign):
            made_of[statement.local.name] = sources(statement.value)
        elif isinstance(statement, st.Load | st.Store):
            element = statement.element
            place = (element.array, element.row, element.column, element.field)
            if loop.local.name in sources(element.row) | sources(element.column):
                moving.add(place)
            if isinstance(statement, st.Load):
                made_of[statement.local.name] = made_of.get(place, {place})
            else:
                made_of[place] = sources(statement.value)
    running = {place for place, old in made_of.items() if place in old - moving and old & moving}
    return any(running & made_of.get(place, set()) for place in moving)
