"""The verifier finds what a faulty pass would leave behind."""

from dataclasses import replace

import pytest

import pixloom as px
from pixloom.runtime.compiler import planner
from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.rows import column_index
from pixloom.runtime.compiler.plan.storage import Ring
from pixloom.runtime.compiler.plan.vectors import Body, Vector, VectorOp
from pixloom.runtime.compiler.verifier import verify_ir
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Grid, rewrite
from pixloom.runtime.ir.images import Coord
from pixloom.runtime.ir.verifier import MalformedError
from tests.support import EXAMPLE


def after(name, document="edges"):
    model = px.load(EXAMPLE / f"{document}.program.json", backend="reference").model
    return next(
        ir for step, ir in planner.run_passes(model.job(model.flat.outputs)) if step == name
    )


def with_values(plan, change):
    def changed(loop):
        return [loop._replace(writes=tuple(w._replace(value=change(w.value)) for w in loop.writes))]

    return plan.map_loops(changed)


def test_tasks_out_of_order():
    graph = after("find_tasks")
    with pytest.raises(MalformedError, match="before its readers"):
        verify_ir(replace(graph, phases=graph.phases[::-1]))


def test_a_ring_that_is_too_short_or_too_narrow():
    for field, rule in (("rows", "lacks a row"), ("left", "too narrow")):
        schedule = after("schedule")
        targets = [each.stage.targets[0] for each in schedule.phases[0]]
        ring = max((t for t in targets if isinstance(t, Ring)), key=lambda t: getattr(t, field))
        setattr(ring, field, getattr(ring, field) - 1)
        with pytest.raises(MalformedError, match=rule):
            verify_ir(schedule)


def test_an_image_operation_left_in_a_plan():
    column = Coord.make(Grid(ar.term(2), ar.term(2)), "x")
    with pytest.raises(MalformedError, match="no such operation"):
        verify_ir(with_values(after("lower"), lambda value: ar.bit_xor(value, column)))


def test_a_value_that_its_row_cannot_hold():
    with pytest.raises(MalformedError, match="can't hold"):
        verify_ir(with_values(after("lower"), lambda value: ar.add(value, 70_000)))


def test_stages_out_of_order():
    with pytest.raises(MalformedError, match="nothing has written"):
        verify_ir(after("merge_loops").map_stages(lambda stages: stages[::-1]))


def with_vectors(change):
    def changed(loop):
        new = rewrite(loop.vectors.body.stores, change, lambda expr: not isinstance(expr, Vector))
        stores = tuple(new[store] for store in loop.vectors.body.stores)
        return [loop._replace(vectors=loop.vectors._replace(body=Body(stores)))]

    return after("vectorise").map_loops(changed)


def test_lanes_that_are_too_narrow():
    def narrowed(expr):
        if not isinstance(expr, Vector) or (expr.opcode, expr.dtype) != (VectorOp.ADD, px.u16):
            return expr
        return Vector.node(expr.args, expr.opcode, px.u8, ())

    with pytest.raises(MalformedError, match="can't take lanes of u16"):
        verify_ir(with_vectors(narrowed))


def test_an_operation_with_no_vector_form():
    def scalar(expr):
        loads = isinstance(expr, Vector) and expr.opcode is VectorOp.LOAD
        return column_index(ar.term(100)) if loads else expr

    with pytest.raises(MalformedError, match="no vector form"):
        verify_ir(with_vectors(scalar))


def test_two_live_buffers_in_one_slot():
    plan = after("share_memory", "coins")
    first = {}
    for buffer in plan.buffers:
        if buffer.slot is not None:
            buffer.slot = first.setdefault(buffer.size, buffer.slot)
    with pytest.raises(MalformedError, match="slot is taken"):
        verify_ir(Plan(plan.phases, plan.slots))
