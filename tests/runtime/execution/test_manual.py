"""The samples of the pages on the Python API and on networks run as written."""

import re
import runpy

import numpy as np

from tests import networks
from tests.support import ROOT, photo


def run_page(name, folder, monkeypatch):
    samples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / name).read_text("utf-8"), re.S)
    (script := folder / "samples.py").write_text("\n".join(samples), "utf-8")
    monkeypatch.chdir(folder)
    return runpy.run_path(str(script))


def test_the_python_page(example, monkeypatch):
    names = run_page("python.md", example, monkeypatch)
    assert names["dx"].shape == (240, 320) and (example / "slopes.graph.json").is_file()


def test_every_c_call_of_the_tengine_table_exists():
    page, folder = (ROOT / "docs" / "python.md").read_text("utf-8"), ROOT / "resources" / "c"
    headers = "".join(path.read_text("utf-8") for path in folder.glob("*.h"))
    assert not {name for name in re.findall(r"px_graph_\w+", page) if f"{name}(" not in headers}


def test_the_networks_page(tmp_path, monkeypatch):
    found = np.array([[[320, 322], [320, 320], [100, 100], [50, 50], [0.9, 0.8]]], np.float32)
    nodes = [
        ("ReduceMin", ["images"], "least", {"keepdims": 0}),
        ("Add", ["least", "found"], "output0", {}),
    ]
    ports = {"images": [1, 3, 640, 640]}, {"output0": [1, 5, 2]}
    networks.save_onnx(tmp_path / "detector.onnx", nodes, *ports, {"found": found})
    graph = run_page("networks.md", tmp_path, monkeypatch)["graph"]
    boxes = graph.run({"photo": photo()[:160, :320] * 0})["boxes"]
    assert boxes[["left", "top", "width", "height"]].tolist() == [(135, 67.5, 50, 25)]
