"""A preview runs a costly node apart, gives the graph's own bits, and doesn't pay for it twice."""

import copy

import numpy as np
import pytest

import pixloom as px
from pixloom.app.previews.worker.evaluator import DocumentEvaluator
from pixloom.runtime.documents import edits, storage
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.execution.runner import Runner
from tests import networks
from tests.support import noise, write, write_kernels


@pytest.fixture
def costly_runs(monkeypatch):
    """The runner of each run that has computed the node `net`."""
    runners, run = [], Runner.run

    def noted(self, *args):
        if "net.outputs.0" in self.job.outputs:
            runners.append(self)
        return run(self, *args)

    monkeypatch.setattr(Runner, "run", noted)
    return runners


@pytest.mark.parametrize("use_runtime", [False, pytest.param(True, marks=pytest.mark.long)])
def test_edits_around_a_network_of_open_size(tmp_path, costly_runs, use_runtime):
    networks.segmenter(tmp_path / "net.onnx")
    np.save(tmp_path / "photo.npy", image := noise((21, 34, 3), "uint8"))
    params = {"model": "net.onnx", "use_runtime": use_runtime}
    nodes = {
        "real": {"kernel": "mean_scale", "in": {"src": "photo"}},
        "planes": {"kernel": "to_nchw", "in": {"src": "real.dst"}},
        "net": {"kernel": "infer", "params": params, "in": {"x": "planes.dst"}},
        "image": {"kernel": "to_image", "in": {"src": "net.scores"}},
        "last": {"kernel": "mean_scale", "in": {"src": "image.dst"}},
    }
    inputs = {"photo": {"dtype": "u8", "channels": 3, "sample": "photo.npy"}}
    outputs = {"out": {"from": "last.dst"}}
    path = write(tmp_path, "net.graph.json", inputs=inputs, nodes=nodes, outputs=outputs)
    evaluator, tree = DocumentEvaluator(1), storage.read(path).tree

    def preview(**changed):
        tree["nodes"] = copy.deepcopy(tree["nodes"]) | changed
        document = Document(path, copy.deepcopy(tree))
        evaluator.update(document, Workspace(tmp_path, {path: document}))
        computed = evaluator.compute(["last.dst"])
        assert not computed.faults
        return computed.arrays["last.dst"]

    first = preview()
    np.testing.assert_array_equal(first, px.load(path).run({"photo": image})["out"], strict=True)
    darker = preview(last=nodes["last"] | {"params": {"scale": [0.0]}})
    assert first.any() and not darker.any() and len(costly_runs) == 1
    inverted = {"kernel": "invert", "in": {"src": "photo"}}
    after = {"kernel": "mean_scale", "params": {"scale": [1]}, "in": {"src": "image.dst"}}
    assert (preview(more=after, last=nodes["last"] | {"in": {"src": "more.dst"}}) == first).all()

    found = preview(inverted=inverted, real=nodes["real"] | {"in": {"src": "inverted.dst"}})
    np.testing.assert_array_equal(found, px.load(path).run({"photo": ~image})["out"])
    if not use_runtime:  # a host kernel is a new one in each trace
        assert costly_runs == [costly_runs[0]] * 2


FINDER = """
    @px.loop
    def spots(src: px.Image[px.u8], level: int = 0) -> px.Table[px.Pose]:
        rows = px.table(1, x=px.f32, y=px.f32, angle=px.f32)
        for y in range(src.height):
            for x in range(src.width):
                if src[y, x] > level:
                    rows.append(x=x, y=y, angle=0)
        return rows

    @px.loop
    def total(poses: px.Table, plus: int = 0) -> px.Table:
        rows, sum_x = px.table(1, x=px.f32), 0.0
        for pose in poses:
            sum_x += pose.x
        rows.append(x=sum_x + plus)
        return rows
"""


def test_poses_are_found_again_only_if_they_may_differ(tmp_path, costly_runs):
    """The table outgrows its capacity, in a run that the later nodes know nothing of."""
    np.save(tmp_path / "photo.npy", image := noise((60, 90), "uint8"))
    write_kernels(tmp_path, FINDER)
    nodes = {
        "net": {"kernel": "workspace:spots", "in": {"src": "photo"}},
        "sum": {"kernel": "workspace:total", "in": {"poses": "net.dst"}},
    }
    path = write(
        tmp_path, "main.program.json", inlets={"photo": {"path": "photo.npy"}}, nodes=nodes
    )
    evaluator = DocumentEvaluator(1)
    for level, plus, runs in ((255, 0, 1), (250, 0, 2), (250, 7, 2), (3, 7, 3), (3, 1, 3)):
        document = edits.set_parameter(storage.read(path), "net", "level", level)
        document = edits.set_parameter(document, "sum", "plus", plus)
        evaluator.update(document, Workspace(tmp_path, {path: document}))
        computed, columns = evaluator.compute(["net.dst", "sum.dst"]), np.nonzero(image > level)[1]
        assert not list(map(str, evaluator.analysis.faults))
        assert not computed.faults and len(costly_runs) == runs
        np.testing.assert_array_equal(computed.arrays["net.dst"]["x"], columns)
        assert computed.arrays["sum.dst"]["x"] == columns.sum() + plus
