"""The plans of kernels and of short chains, for the tests of passes."""

import numpy as np

import pixloom as px
from pixloom.runtime.compiler import planner
from pixloom.runtime.compiler.plan.phases import Group
from pixloom.runtime.compiler.plan.rows import is_fixed
from pixloom.runtime.compiler.plan.vectors import Vector
from pixloom.runtime.ir.dtypes import BY_NUMPY
from pixloom.runtime.ir.expr import walk
from tests.support import assert_same, write


def checked_plan(folder, src, *steps):
    """The plan of a chain of kernels with their parameters, which gives the reference's bits."""
    nodes, port = {}, "src"
    for n, (kernel, params) in enumerate(steps):
        nodes[f"step{n}"] = {"kernel": kernel, "params": params, "in": {"src": port}}
        port = f"step{n}.dst"
    typed = {"dtype": BY_NUMPY[src.dtype].name, "channels": np.atleast_3d(src).shape[2]}
    tree = {"inputs": {"src": typed}, "nodes": nodes, "outputs": {"dst": {"from": port}}}
    path = write(folder, "chain.graph.json", **tree)
    reference = px.load(path, backend="reference")
    assert_same(px.load(path).run({"src": src}), reference.run({"src": src}))
    return planner.plan(reference.model.job(reference.model.flat.outputs))


def stages_of(plan):
    return [stage for phase in plan.phases if isinstance(phase, Group) for stage in phase.stages]


def operations(plan, opcode):
    """Those of one kind in all the vector loops."""
    loops = [loop.vectors for stage in stages_of(plan) for loop in stage.loops if loop.vectors]
    found = (expr for loop in loops for expr in walk(loop.roots, is_fixed))
    return [expr for expr in found if isinstance(expr, Vector) and expr.opcode is opcode]
