"""Checks the IR that a pass gave. The tests run it after every pass."""

from __future__ import annotations

from pixloom.runtime.compiler.passes.operations import Fetch, RunningSum, Transpose
from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.passes.scheduling import Schedule, ScheduledCall
from pixloom.runtime.compiler.passes.tasks import Task, TaskGraph
from pixloom.runtime.compiler.plan.nests import PANEL_NUMBER, Nest, Total
from pixloom.runtime.compiler.plan.phases import CallPhase, Group, Plan, TensorPhase
from pixloom.runtime.compiler.plan.rows import Index, Pitch, RowAddress, RowLoad, is_fixed
from pixloom.runtime.compiler.plan.stages import RowLoop, Stage
from pixloom.runtime.compiler.plan.storage import Buffer, Ring, Storage
from pixloom.runtime.compiler.plan.vectors import Place, Vector
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.compiler.planner import IR
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.points import Const, Pointwise, Symbol
from pixloom.runtime.ir.verifier import IMAGE_LEVEL, Level, require, verify

_PASSES_IMAGE_LEVEL: Level = (*IMAGE_LEVEL, Fetch, Index, RunningSum, Transpose)
_ROW_LEVEL: Level = (Const, Symbol, Pointwise, Index, RowAddress, Pitch, RowLoad)
_ANY_OPERANDS = frozenset(
    {
        V.REINTERPRET,
        V.ZIP,
        V.ZIP_SEGMENTS,
        V.UNZIP_SEGMENTS,
        V.REVERSE,
        V.IN_ORDER,
        V.IN_ORDER_TWICE,
        V.LOW_HALVES,
    }
)
_OF_ONE_SIZE = frozenset({V.LT, V.LE, V.EQ, V.NE, V.CONVERT, V.NEAREST, V.NEAREST_UP_TO, V.EACH})
_GROWTH = dict.fromkeys(
    (V.WIDEN_LOW, V.WIDEN_HIGH, V.UNPACK_LOW, V.UNPACK_HIGH, V.DOT_LOW, V.DOT_HIGH, V.DOT_CHANNELS),
    2.0,
)
_GROWTH |= {V.DOT_BYTES: 2.0, V.PACK_EXACT: 0.5}
_GROWTH |= {V.ADD_PRODUCTS: 2.0, V.DOT_PAIRS: 2.0, V.PACK: 0.5, V.NARROW: 0.5, V.ADD_BYTES: 4.0}


def verify_ir(ir: IR) -> None:
    """Raise MalformedError at the first rule that is broken."""
    match ir:
        case ImageProgram():
            _verify_program(ir)
        case TaskGraph():
            _verify_tasks(ir)
        case Schedule():
            for phase in ir.phases:
                if not isinstance(phase, ScheduledCall):
                    _verify_timing([scheduled.stage for scheduled in phase])
        case Plan():
            _verify_plan(ir)


def _verify_program(program: ImageProgram) -> None:
    verify(program.roots, _PASSES_IMAGE_LEVEL)
    for expr, buffer in program.outputs:
        require(
            expr.grid and expr.channels == buffer.channels, buffer.name, "it must fill its buffer"
        )
        require(expr.dtype.is_float == buffer.dtype.is_float, buffer.name, "a store never converts")


def _verify_tasks(graph: TaskGraph) -> None:
    done: set[Task] = set()
    phase_of = {task: phase for phase in graph.phases for task in phase}
    for task in graph.tasks:
        done.add(task)
        rates = phase_of[task]
        require(not task.is_call or len(rates) == 1, task.expr, "a call is a phase of its own")
        for reader, sampling in task.readers:
            require(reader not in done, task.expr, "it must run before its readers")
            if reader in rates:
                require(sampling, task.expr, "a reader of any row must wait for a later phase")
                rows = (
                    rates[reader] // reader.rows_per_source_row * (sampling.sy if sampling else 1)
                )
                require(
                    rates[task] == rows, task.expr, "it must make rows as fast as they are read"
                )


def _verify_timing(stages: list[Stage]) -> None:
    """Each row of a ring is made before it is read, and is still there then."""
    makers = {target: stage for stage in stages for target in stage.targets}
    for reader in stages:
        for ring, at in reader.reads:
            if not isinstance(ring, Ring):
                continue
            maker, every = makers[ring], reader.rows_per_source_row
            first = reader.lead // every * at.sy + at.dy - reader.running
            last = (reader.lead + reader.rate - 1) // every * at.sy + max(at.dy, 0)
            newest = maker.lead + maker.rate - 1
            require(stages.index(maker) < stages.index(reader), ring.name, "it is read too early")
            require(newest - ring.rows < first <= last <= newest, ring.name, "it lacks a row")
            wide = ring.left >= -at.dx and ring.right >= at.dx + at.beyond[0]
            require(wide, ring.name, "its border is too narrow")


def _verify_plan(plan: Plan) -> None:
    written: set[Storage] = {b for b in plan.buffers if b.role in ("input", "state", "constant")}
    for phase in plan.phases:
        if isinstance(phase, CallPhase):
            verify(phase.roots, _ROW_LEVEL)
            read = phase.stores[: phase.routine.arrays]
            require(written.issuperset(read), phase.name, "it reads what nothing has written")
            written.update(phase.stores)
            for nest in phase.routine.nests if isinstance(phase, TensorPhase) else ():
                _verify_nest(nest, phase.name)
        else:
            _verify_group(phase, written)
    if plan.slots:
        _verify_slots(plan)


def _verify_group(group: Group, written: set[Storage]) -> None:
    for stage in group.stages:
        require(bool(stage.loops) != bool(stage.primitive), stage.name, "it needs one kind of work")
        verify(stage.roots, _ROW_LEVEL)
        read = {row.storage for row in stage.rows_read}
        read -= {ring for ring in stage.targets if isinstance(ring, Ring) and ring.rows > 1}
        require(written >= read, stage.name, "it reads what nothing has written")
        for loop in stage.loops:
            _verify_loop(loop, stage)
        written.update(stage.targets)


def _verify_loop(loop: RowLoop, stage: Stage) -> None:
    require(loop.condition.dtype is boolean, stage.name, "a condition must be a truth value")
    require(is_fixed(loop.condition) and not loop.length.varies, stage.name, "its bounds vary")
    places = [(write.row, write.offset) for write in loop.writes]
    require(len(set(places)) == len(places), stage.name, "it writes an element twice")
    for write in loop.writes:
        value, stored = write.value, write.row.dtype
        require(write.row.storage in stage.targets, stage.name, "it writes outside its targets")
        fits = value.dtype.is_float if stored.is_float else stored.holds(value.lo, value.hi)
        require(fits, stage.name, f"a {stored} can't hold {value!r}")
    if loop.vectors:
        _verify_vectors(loop.vectors.roots)


def _verify_nest(nest: Nest, name: str) -> None:
    verify(nest.roots, (*_ROW_LEVEL, Total))
    known = {PANEL_NUMBER, *(counter.variable for counter in nest.counters)}
    used = {expr for expr in walk(nest.roots) if isinstance(expr, Index) and is_fixed(expr)}
    require(used <= known, name, "it uses a counter that no loop has")
    if nest.vectors:
        _verify_vectors([register for registers in nest.vectors for register in registers])


def _verify_vectors(roots: list[Expr]) -> None:
    """Each operation gets the types that it takes, and only scalars that hold for the whole row."""
    for expr in walk(roots, lambda e: not isinstance(e, Vector | Place)):
        if not isinstance(expr, Vector):
            require(isinstance(expr, Place) or is_fixed(expr), expr, "it has no vector form")
        elif expr.opcode not in _ANY_OPERANDS:
            for operand in (arg.dtype for arg in expr.args if isinstance(arg, Vector)):
                if expr.opcode in _GROWTH or expr.opcode in _OF_ONE_SIZE:
                    right = operand.size * _GROWTH.get(expr.opcode, 1) == expr.dtype.size
                else:
                    right = operand is expr.dtype
                require(right, expr, f"it can't take lanes of {operand}")


def _verify_slots(plan: Plan) -> None:
    """No buffer takes a slot while another one still needs it."""
    last = {buffer: phase for phase in plan.phases for buffer in phase.buffers}
    holders: dict[int, Buffer] = {}
    for phase in plan.phases:
        work = [(b.slot, b) for b in phase.buffers if b.role == "work"]
        for slot, buffer in work:
            require(slot is not None, buffer.name, "it has no memory")
            require(
                holders.setdefault(slot or 0, buffer) is buffer, buffer.name, "its slot is taken"
            )
            room = plan.slots[slot or 0]
            fits = room.lo >= buffer.size.hi or room is ar.maximum(buffer.size, room.lo)
            require(fits or room is buffer.size, buffer.name, "it has no room")
        holders = {slot: buffer for slot, buffer in holders.items() if last[buffer] is not phase}
