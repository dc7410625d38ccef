"""The examples that find shapes find what their images are known to hold."""

import json

import numpy as np
import pytest

import pixloom as px
from scripts.samples import shapes
from scripts.samples.page import page_ink
from tests.support import EXAMPLE, photo


@pytest.mark.long
def test_the_scanner_finds_and_straightens_its_page():
    graph, desk = px.load(EXAMPLE / "scan_document.graph.json"), photo("desk.jpg")
    found = graph.run({"photo": desk})
    (corners,) = found["outline"]["points"]
    np.testing.assert_allclose(sorted(corners.tolist()), sorted(shapes.PAGE_CORNERS), atol=2)
    inner = np.s_[10:-10, 10:-10]
    page, ink = found["page"][inner].mean(2), page_ink()[inner]
    assert np.corrcoef(page.ravel(), ink.ravel())[0, 1] < -0.8
    none = graph.run({"photo": np.zeros_like(desk)})
    assert len(none["outline"]) == 0 and not none["page"].any()
    grain = np.random.default_rng(0).normal(90, 8, desk.shape).astype(np.uint8)
    assert len(graph.run({"photo": grain})["outline"]) == 0


@pytest.mark.long
def test_the_target_is_the_red_triangle():
    graph, scene = px.load(EXAMPLE / "find_target.graph.json"), photo("targets.png")
    (target,) = graph.run({"frame": scene})["target"]
    assert target[["x", "y"]].item() == pytest.approx(shapes.TARGET, abs=1)
    assert len(graph.run({"frame": scene[:, :150].copy()})["target"]) == 0


@pytest.mark.parametrize(
    "program", ["scan_document", "find_target", "grader", "nuclei", "inspection"]
)
def test_no_graph_has_more_than_twelve_blocks(program):
    pending = [f"{program}.program.json"]
    for name in pending:
        tree = json.loads((EXAMPLE / name).read_text(encoding="utf-8"))
        assert sum(len(section) for section in tree.values() if isinstance(section, dict)) <= 12
        pending += [f"{n['graph']}.graph.json" for n in tree["nodes"].values() if "graph" in n]
