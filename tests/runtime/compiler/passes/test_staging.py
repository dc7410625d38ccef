"""Long chains run in passes over several blocks, and scans are unrolled."""

import numpy as np

import pixloom as px
from pixloom.runtime.compiler import planner
from pixloom.runtime.compiler.printing.phases import print_plan
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.ir.dtypes import BY_NUMPY
from pixloom.runtime.model.kernel_graphs import kernel_graph
from tests.support import EXAMPLE, noise, run_both


def c_of(kernel, src):
    entries = {"src": {"dtype": BY_NUMPY[src.dtype].name, "channels": np.atleast_3d(src).shape[2]}}
    workspace = Workspace(EXAMPLE)
    graph = kernel_graph(workspace, kernel, {}, entries)
    model = px.Graph(graph, workspace, backend="reference").model
    plan = planner.plan(model.job(model.flat.outputs))
    return "\n".join(code.text for code in print_plan(plan).values())


def test_a_polynomial_is_cut_and_keeps_its_bits():
    src = noise((3, 613), np.dtype("f4"))
    assert c_of("gamma", src).count("V_IN_RUN") > 2
    assert "V_IN_RUN" not in c_of("invert", src)
    run_both("gamma", {"src": src})


def test_only_a_scan_is_unrolled():
    src = noise((9, 70, 3))
    assert "PX_UNROLLED" in c_of("integral", src)
    assert "PX_UNROLLED" not in c_of("resize", src)
