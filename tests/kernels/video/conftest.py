"""A graph that tracks given boxes and counts them, which the tests of both steps share."""

import numpy as np
import pytest

import pixloom as px
from tests.support import write_kernels

_BOXES = """
@px.host(gives=lambda: px.table(100, **dict.fromkeys(px.Box._fields, px.f64)))
def boxes(src: px.Image[px.f64]) -> px.Table:
    return np.asarray(src)[1:]
"""


@pytest.fixture(scope="session")
def _counter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracking")
    write_kernels(folder, _BOXES)
    build = px.Builder(folder / "counter.graph.json")
    boxes = build.node("workspace:boxes", src=build.input("rows", px.f64, channels=1))
    tracks = build.node("track_objects", "follow", src=boxes)["tracks"]
    gate = build.node("count_crossings", "gate", tracks=tracks, line=[100, 0, 100, 100])
    corners = [[100, 0], [200, 0], [200, 100], [150, 40], [100, 100]]
    zone = build.node("count_in_zone", "zone", tracks=tracks, zone=corners)
    outputs = {"tracks": tracks, "line": gate["counts"], "crossed": gate["crossed"]}
    for name, port in (outputs | {"area": zone["counts"], "inside": zone["inside"]}).items():
        build.output(name, port)
    return build.document


@pytest.fixture
def follow(_counter):
    """Runs frames of (x, y) or (x, y, width, height), by their centres, and gives all results."""

    def run(frames, settings=None, **options):
        results = []
        with px.Graph(_counter, settings=settings or {}, **options) as graph:
            for frame in frames:
                rows = np.array([(0, 0, 0, 0), *((*box, 11, 11)[:4] for box in frame)], float)
                rows[:, :2] -= (rows[:, 2:] - 1) / 2
                results.append({k: v.copy() for k, v in graph.run({"rows": rows}).items()})
        return results

    return run
