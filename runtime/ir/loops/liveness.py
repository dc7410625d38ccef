"""Which locals hold a value that is still to be read, at the start of each turn of each loop."""

from __future__ import annotations

from functools import cache

from pixloom.runtime.ir.loops import statements as st


def live_in_loops(function: st.Function) -> dict[st.Statement, set[str]]:
    found: dict[st.Statement, set[str]] = {}

    @cache
    def read_by(statement: st.Statement) -> set[str]:
        """The locals that it may read before it assigns them."""
        counter = {statement.local.name} if isinstance(statement, st.For) else set()
        inside = set[str]().union(*map(exposed, st.blocks_of(statement))) - counter
        return inside | {local.name for local in st.locals_read(statement)}

    def exposed(block: st.Block) -> set[str]:
        read: set[str] = set()
        for statement in reversed(block):
            if not isinstance(statement, st.For):
                read.difference_update(local.name for local in st.targets(statement))
            read |= read_by(statement)
        return read

    def visit(block: st.Block, after: set[str], at_jumps: set[str]) -> None:
        """A jump is taken to need all that its loop's next turn or end does."""
        for statement in reversed(block):
            if isinstance(statement, st.For | st.Forever):
                after = found[statement] = after | at_jumps | exposed(statement.body)
                visit(statement.body, after, after)
            else:
                for arm in st.blocks_of(statement):
                    visit(arm, after, at_jumps)
                after = after | at_jumps if isinstance(statement, st.If) else after
                after = after - {local.name for local in st.targets(statement)}
            after = after | read_by(statement)

    visit(function.body, set(), set())
    return found
