"""Passes over a loop kernel's statements. None changes a result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import s64
from pixloom.runtime.ir.expr import Expr, rewrite, walk
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import is_exact
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Local, Pointwise

_CURVED = 2

Finish = Callable[[st.For, set[str]], st.Statement]


def trip_count(start: Expr, stop: Expr, step: Expr) -> Expr:
    """The length of a range, or a number below 1 if it is empty."""
    span, size = (
        (ar.sub(stop, start), step) if step.lo > 0 else (ar.sub(start, stop), ar.sub(0, step))
    )
    return span if size is ar.ONE else ar.add(ar.floordiv(ar.sub(span, 1), size), 1)


def move_checks_out(loop: st.For, finish: Finish = lambda loop, _: loop) -> list[st.Statement]:
    """The loop with as few checks in it as may be, since one that can fail can't be vectorised.

    `finish` may replace the loop that is left. It is told the variables that were added for it.
    """
    checks, loop = _hoist_index_checks(loop)
    early: list[st.Statement] = []
    while loads := _same_in_every_turn(loop):
        loop = replace(loop, body=tuple(s for s in loop.body if s not in loads))
        more, loop = _hoist_index_checks(loop)
        early += [*loads, *more]
    before, loop, after = _split_sums(loop)
    block = [*before, finish(loop, {statement.local.name for statement in before}), *after]
    if not early and not checks:
        return block
    runs = ar.lt(loop.start, loop.stop) if loop.step.lo > 0 else ar.gt(loop.start, loop.stop)
    return (
        [st.If(runs, (*checks, *early, *block))] if early else [st.If(runs, tuple(checks)), *block]
    )


def _same_in_every_turn(loop: st.For) -> list[st.Statement]:
    """The loads that can come before an innermost loop, with the assignments around them.

    An index that adds such a number to the counter then moves in a line.
    """
    inner = list(st.statements(loop.body))
    plain = st.Assign | st.Load | st.Store | st.CheckIndex | st.If | st.Continue
    if not all(isinstance(statement, plain) for statement in inner):
        return []
    times = Counter(local.name for s in inner for local in st.targets(s))
    changing = {loop.local.name, *times}
    written = {array for array, writes in st.array_uses(loop.body) if writes}
    found: list[st.Statement] = []
    read: set[str] = set()
    for statement in loop.body:
        if not isinstance(statement, st.Assign | st.Load | st.Store):
            break  # what follows a branch or a check may rely on it
        names = {local.name for local in st.locals_in(st.operands(statement))}
        read |= names
        if isinstance(statement, st.Store) or names & changing:
            continue
        stale = isinstance(statement, st.Load) and written.intersection(statement.element.arrays)
        if times[name := statement.local.name] == 1 and name not in read and not stale:
            found.append(statement)
            changing.remove(name)
    return found if any(isinstance(statement, st.Load) for statement in found) else []


def _split_sums(loop: st.For) -> tuple[list[st.Assign], st.For, list[st.Statement]]:
    """Add to a variable that might overflow once, after summing its steps in one that can't."""
    steps: dict[str, list[st.Assign]] = {}
    for statement in _unnested(loop.body):
        if isinstance(statement, st.Assign) and isinstance(total := statement.value, Pointwise):
            own = getattr(total.args[0], "name", None) == statement.local.name
            if own and total.checked and total.op in (Op.ADD, Op.SUB):
                steps.setdefault(statement.local.name, []).append(statement)
    if not steps:
        return [], loop, []
    inner = list(st.statements(loop.body))
    uses = Counter(e.name for s in inner for e in (*st.targets(s), *st.locals_in(st.operands(s))))
    new: dict[st.Statement, st.Statement] = {}
    before: list[st.Assign] = []
    after: list[st.Statement] = []
    for name, own_steps in steps.items():
        total, terms = own_steps[0].local, [step.value.args[1] for step in own_steps]
        most = sum(max(-term.lo, term.hi) for term in terms) * (loop.local.hi - loop.local.lo + 2)
        alone = uses[name] == 2 * len(terms) and all(e.name != name for e in st.locals_in(terms))
        if alone and most <= s64.hi // 2:
            part = Local.make(f"{name}.{loop.local.name}", s64, -most, most)
            before.append(st.Assign(part, ar.term(0)))
            after.append(st.Assign(total, ar.add(total, part)))
            new |= {
                s: st.Assign(part, s.value.with_args([part, s.value.args[1]])) for s in own_steps
            }
    return before, replace(loop, body=st.transformed(loop.body, lambda s: [new.get(s, s)])), after


def _unnested(block: st.Block) -> Iterator[st.Statement]:
    """The statements that run at most once when a block does."""
    for statement in block:
        yield statement
        if isinstance(statement, st.If):
            yield from _unnested(statement.then + statement.otherwise)


def _hoist_index_checks(loop: st.For) -> tuple[list[st.Statement], st.For]:
    """Check the first and last value of each index that moves in a line, before the loop.

    A loop that may stop early for a reason of its own might never reach its last index, so it is
    left as it is.
    """
    if not any(isinstance(s, st.CheckIndex) for s in loop.body):
        return [], loop
    inner = list(st.statements(loop.body))
    if any(st.jumps(loop.body)) or any(map(_may_stop, inner)):
        return [], loop
    try:
        return _hoisted(loop, Counter(local.name for s in inner for local in st.targets(s)))
    except KernelError:  # outside the loop, an end of an index might pass s64 with no check
        return [], loop


def _hoisted(loop: st.For, changing: Counter[str]) -> tuple[list[st.Statement], st.For]:
    last = ar.sub(loop.stop, 1)
    if loop.step is not ar.ONE:
        trips = trip_count(loop.start, loop.stop, loop.step)
        last = ar.add(loop.start, ar.mul(ar.sub(trips, 1), loop.step))
    in_checks: set[str] = set()
    for statement in reversed(loop.body):
        feeds = isinstance(statement, st.Assign) and statement.local.name in in_checks
        if feeds or isinstance(statement, st.CheckIndex):
            in_checks.update(local.name for local in st.locals_in(st.operands(statement)))
    known: dict[str, Expr] = {}
    before: dict[tuple[Expr, Expr], st.Statement] = {}
    body: list[st.Statement] = []
    for statement in loop.body:
        if isinstance(statement, st.Assign) and statement.local.name in in_checks:
            if changing[statement.local.name] == 1:
                known[statement.local.name] = _replaced(statement.value, known)
        elif isinstance(statement, st.CheckIndex):
            index, size = _replaced(statement.index, known), _replaced(statement.size, known)
            degrees = [_degree(part, loop.local.name, changing) for part in (index, size)]
            if degrees[0] <= 1 and not degrees[1]:
                for end in (loop.start, last):
                    at = _replaced(index, {loop.local.name: end})
                    if at.lo < 0 or at.hi >= size.lo:
                        before.setdefault((at, size), st.CheckIndex(at, size, statement.message))
                continue
        body.append(statement)
    return list(before.values()), replace(loop, body=tuple(body))


def _may_stop(statement: st.Statement) -> bool:
    if isinstance(statement, st.Invoke | st.Fork):
        inside = st.statements(statement.function.body)
        return any(_may_stop(s) for s in inside if not isinstance(s, st.Return))
    return isinstance(statement, st.Fail | st.Return)


def _replaced(root: Expr, values: Mapping[str, Expr]) -> Expr:
    def value(expr: Expr) -> Expr:
        return values.get(expr.name, expr) if isinstance(expr, Local) else expr

    return rewrite([root], value, st.is_fixed)[root]


def _degree(root: Expr, counter: str, changing: Collection[str]) -> int:
    """0 if it is the same throughout a loop, 1 if it moves in a line, and otherwise more."""
    degree: dict[Expr, int] = {}
    for expr in walk([root], st.is_fixed):
        below = [] if st.is_fixed(expr) else [degree[arg] for arg in expr.args]
        if isinstance(expr, Local):
            degree[expr] = 1 if expr.name == counter else _CURVED * (expr.name in changing)
        elif not any(below):
            degree[expr] = 0
        elif expr.op in (Op.ADD, Op.SUB, Op.NEG, Op.MUL) and is_exact(expr):
            degree[expr] = sum(below) if expr.op is Op.MUL else max(below)
        else:
            degree[expr] = _CURVED
    return degree[root]


def drop_dead_code(block: st.Block) -> st.Block:
    """Remove what no store, call, jump or fault depends on."""
    sources: dict[str, list[Local]] = {}
    pending: list[Local] = []
    for statement in st.statements(block):
        read = st.locals_read(statement)
        if isinstance(statement, st.Assign | st.Load) and not _has_effect(statement):
            sources.setdefault(statement.local.name, []).extend(read)
        else:
            pending += read
    needed: set[str] = set()
    while pending:
        needed.add(name := pending.pop().name)
        pending += sources.pop(name, ())
    emptied = False

    def live(statement: st.Statement) -> Iterable[st.Statement]:
        nonlocal emptied
        if isinstance(statement, st.Assign | st.Load):
            return [statement] * (statement.local.name in needed or _has_effect(statement))
        if isinstance(statement, st.If) and statement.condition.lo == statement.condition.hi:
            return statement.then if statement.condition.lo else statement.otherwise
        empty = isinstance(statement, st.If | st.For) and not any(st.blocks_of(statement))
        if empty and not _has_effect(statement):
            emptied = True
            return ()
        return [statement]

    block = st.transformed(block, live)
    return drop_dead_code(block) if emptied else block


def _has_effect(statement: st.Statement) -> bool:
    return st.may_overflow(st.operands(statement))


def write_only(function: st.Function) -> set[st.ArrayRef]:
    """The arrays of a function whose contents don't bear on what it does."""
    unread = set(function.arrays)
    for statement in st.statements(function.body):
        match statement:
            case st.Load(_, element):
                unread -= set(element.arrays)
            case st.Store(element) if isinstance(element.array, st.Choice) or _has_effect(
                statement
            ):
                unread -= set(element.arrays)
            case st.Invoke(callee, arrays) | st.Fork(callee, arrays):
                theirs = write_only(callee)
                unread -= {a for a, b in zip(arrays, callee.arrays, strict=True) if b not in theirs}
    return unread


def drop_stores(function: st.Function, unwanted: Collection[st.ArrayRef]) -> st.Function:
    """The function without its stores to some of its `write_only` arrays."""

    def kept(statement: st.Statement) -> list[st.Statement]:
        if isinstance(statement, st.Invoke | st.Fork):
            pairs = zip(statement.arrays, statement.function.arrays, strict=True)
            if theirs := [inside for array, inside in pairs if array in unwanted]:
                return [replace(statement, function=drop_stores(statement.function, theirs))]
        dropped = isinstance(statement, st.Store) and statement.element.array in unwanted
        return [] if dropped else [statement]

    return replace(function, body=drop_dead_code(st.transformed(function.body, kept)))
