"""A preview runs a network apart, gives the graph's own bits, and doesn't pay for it twice."""

import copy

import numpy as np
import pytest

import pixloom as px
from pixloom.app.previews.worker.evaluator import DocumentEvaluator
from pixloom.runtime.documents import storage
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.execution.runner import Runner
from tests import networks
from tests.support import noise, write


@pytest.fixture
def network_runs(monkeypatch):
    """The runner of each run that has computed the node `net`."""
    runners, run = [], Runner.run

    def noted(self, *args):
        if "net.outputs.0" in self.job.outputs:
            runners.append(self)
        return run(self, *args)

    monkeypatch.setattr(Runner, "run", noted)
    return runners


@pytest.mark.parametrize("use_runtime", [False, pytest.param(True, marks=pytest.mark.long)])
def test_edits_around_a_network_of_open_size(tmp_path, network_runs, use_runtime):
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
    assert first.any() and not darker.any() and len(network_runs) == 1
    inverted = {"kernel": "invert", "in": {"src": "photo"}}
    after = {"kernel": "mean_scale", "params": {"scale": [1]}, "in": {"src": "image.dst"}}
    assert (preview(more=after, last=nodes["last"] | {"in": {"src": "more.dst"}}) == first).all()

    found = preview(inverted=inverted, real=nodes["real"] | {"in": {"src": "inverted.dst"}})
    np.testing.assert_array_equal(found, px.load(path).run({"photo": ~image})["out"])
    if not use_runtime:  # a host kernel is a new one in each trace
        assert network_runs == [network_runs[0]] * 2
