"""Comparison with a good part, on rendered parts at known poses."""

import numpy as np
import pytest

import pixloom as px
from scripts.samples import parts
from tests.support import load_kernel, write, write_kernels

_SIZE = 120
_POSE = """
@px.loop
def poses(numbers: px.Image[px.f64]) -> px.Table[px.Pose]:
    rows = px.table(1, px.Pose)
    if numbers[0, 3] > 0:
        rows.append((numbers[0, 0], numbers[0, 1], numbers[0, 2], numbers[0, 3]))
    return rows
"""
_ALL = [(-99, -99), (99, -99), (99, 99), (-99, 99)]


@pytest.fixture(scope="module")
def inspect(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("defects"), np.random.default_rng(3)
    write_kernels(folder, _POSE)
    wires = {"src": "src", "good": "good", "pose": "pose.dst"}
    nodes = {
        "pose": {"kernel": "workspace:poses", "in": {"numbers": "numbers"}},
        "find": {"kernel": "find_defects", "params": {"polygon": _ALL}, "in": wires},
    }
    inputs = {"src": {}, "good": {}, "numbers": {}}
    outputs = {port: {"from": f"find.{port}"} for port in ("defects", "summary", "mask")}
    graph = px.load(write(folder, "g.graph.json", inputs=inputs, nodes=nodes, outputs=outputs))

    def results(part, good, angle, scale=1, x=100.3, polygon=_ALL, noise=3, is_found=True):
        """The light is dimmer and uneven, the focus is softer, and the pose is a little off."""
        image = parts.ground(200, 180)
        parts.paint(image, part, _SIZE * scale, x, 90.6, angle)
        lit = image * np.linspace(0.6, 0.9, 200, dtype="f") + 12
        graph.set("find.polygon", polygon)
        return graph.run({
            "src": parts.photographed(lit, random, noise, blur=0.9),
            "good": parts.template(good, _SIZE, random),
            "numbers": np.array([[x + 0.3, 90.3, angle + 0.2, scale * is_found]]),
        })  # fmt: skip

    return results


@pytest.mark.parametrize("part", parts.PARTS)
def test_good_parts_pass_at_every_angle(inspect, part):
    for angle, noise in zip(range(0, 360, 45), (0, 2, 4, 8) * 2, strict=True):
        (summary,) = inspect(part, part, angle + 7 * (angle > 90), noise=noise)["summary"]
        assert summary["count"] == 0


@pytest.mark.parametrize(("angle", "scale", "value"), [(0, 1, 150), (58, 1, 230), (-137, 1.2, 150)])
def test_a_scratch_of_two_pixels_is_found_where_it_is(inspect, angle, scale, value):
    scratched = parts.scratched(parts.bracket, 4 / _SIZE / scale, (-0.7, 0.3), (-0.1, 0.6), value)
    found = inspect(scratched, parts.bracket, angle, scale)
    (defect,), (summary,) = found["defects"], found["summary"]
    middle = (100.3 + 90.6j) + (-0.4 + 0.45j) * 60 * scale * np.exp(1j * np.radians(angle))
    assert abs(defect["x"] + 1j * defect["y"] - middle) < 2
    assert 60 < defect["area"] == summary["area"] == np.count_nonzero(found["mask"]) < 170
    elsewhere = [(0, 0), (60, 0), (60, 60), (0, 60)]
    assert len(inspect(scratched, parts.bracket, angle, scale, polygon=elsewhere)["defects"]) == 0


def test_an_edge_may_move_by_the_tolerance_and_no_further(inspect):
    for pixels, count in ((1.5, 0), (-1.5, 0), (4.5, 1), (-4.5, 1)):

        def part(x, y, pixels=pixels):
            return parts.bracket(x, y, arm=0.6 + pixels / 60)

        assert len(inspect(part, parts.bracket, 20)["defects"]) == count


def test_a_missing_part_is_a_defect_and_a_missing_pose_no_result(inspect):
    assert inspect(lambda x, y: [], parts.chip, 0)["summary"]["area"] > 500
    nothing = inspect(parts.chip, parts.chip, 0, is_found=False)
    assert not (len(nothing["summary"]) or len(nothing["defects"]) or nothing["mask"].any())
    (half,) = inspect(parts.chip, parts.chip, 0, x=199)["summary"]
    assert half["count"] == 0 and half["seen"] == pytest.approx(0.5, abs=0.02)


def test_a_stain_of_another_colour_outside_the_mask_doesnt_count():
    good = np.full((40, 60, 3), (900, 2000, 3000), np.uint16)
    src, mask = good.copy(), np.full((40, 60), 255, np.uint8)
    src[10:15, 10:15] = src[10:15, 45:50] = (1300, 1800, 3000)
    mask[:, 30:] = 0
    inputs = {"src": src, "good": good, "mask": mask}
    found = load_kernel("find_defects", inputs).run(inputs)
    assert found["defects"][["x", "y"]].tolist() == [(12, 12)]
    assert found["difference"][12, 12] == pytest.approx(400, abs=5)
