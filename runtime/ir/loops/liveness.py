"""Which locals hold a value that is still to be read, at the start of each turn of each loop."""

from __future__ import annotations

from pixloom.runtime.ir.loops import statements as st


def live_in_loops(function: st.Function) -> dict[st.Statement, set[str]]:
    found: dict[st.Statement, set[str]] = {}

    def visit(block: st.Block, after: set[str], at_jumps: set[str]) -> None:
        """A jump is taken to need all that its loop's next turn or end does."""
        for statement in reversed(block):
            if isinstance(statement, st.For | st.Forever):
                after = found[statement] = after | at_jumps | _exposed(statement.body)
                visit(statement.body, after, after)
            else:
                for arm in st.blocks_of(statement):
                    visit(arm, after, at_jumps)
                after = after | at_jumps if isinstance(statement, st.If) else after
                after = after - {local.name for local in st.targets(statement)}
            after = after | _exposed((statement,))

    visit(function.body, set(), set())
    return found


def _exposed(block: st.Block) -> set[str]:
    """The locals that a block may read before it assigns them."""
    read: set[str] = set()
    assigned: set[str] = set()
    for statement in block:
        own = {local.name for local in st.locals_in(st.operands(statement))}
        counter = {statement.local.name} if isinstance(statement, st.For) else set()
        inside = set().union(*map(_exposed, st.blocks_of(statement))) - counter
        read |= (own | inside) - assigned
        assigned |= {local.name for local in st.targets(statement)} - counter
    return read
