"""`locate`, on rendered parts whose poses are known and on photos."""

import cv2
import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.ir.tensors import CapacityError
from scripts.samples import parts
from tests.kernels.cases import KERNELS
from tests.support import SHARED, assert_same, load_kernel, photo

_GRAY = np.zeros((9, 9), np.uint8)
_PARAMETERS = KERNELS["locate"].signature.parameters
_DEFAULTS = {name: p.default for name, p in _PARAMETERS.items() if name != "polarity"}


@pytest.fixture(scope="module")
def locate():
    graph = load_kernel("locate", {"src": _GRAY, "template": _GRAY})

    def matches(src, template, **params):
        for name, value in (_DEFAULTS | params).items():
            graph.variables[f"locate.{name}"] = value
        return graph.run({"src": src, "template": template})["matches"]

    return matches


@pytest.fixture
def random():
    return np.random.default_rng(7)


def scatter(image, part, size, random, hidden=0.0):
    """Paint a row of parts at random angles, and give their poses."""
    poses = []
    for x in np.arange(0.7 * size, image.shape[1] - 0.6 * size, 1.35 * size):
        poses.append(
            (x + random.random(), len(image) / 2 + random.random(), random.uniform(-180, 180))
        )
        before = image.copy()
        parts.paint(image, part, size, *poses[-1])
        if hidden:
            parts.hide(image, before, hidden, random)
    return poses


def assert_found(matches, poses, pixels=0.05, degrees=0.05):
    assert len(matches) == len(poses)
    rms = np.sqrt((parts.errors(matches, poses) ** 2).mean(0))
    assert rms[0] < pixels and rms[1] < degrees


@pytest.mark.long
def test_it_needs_no_more_room_than_it_states(locate, monkeypatch):
    """Python would repeat the frame with more, but a firmware's memory is fixed."""
    monkeypatch.setattr(CapacityError, "__init__", lambda _, *said: pytest.fail(str(said)))
    assert len(locate(photo("brackets/1_good.png"), photo("bracket.png"))) == 1


@pytest.mark.parametrize("part", parts.PARTS)
def test_parts_are_found_to_a_twentieth_of_a_pixel_and_of_a_degree(locate, random, part):
    image = parts.ground(620, 210)
    poses = scatter(image, part, 150, random)
    matches = locate(parts.photographed(image, random), parts.template(part, 150, random))
    assert_found(matches, poses)
    assert matches["score"].min() > 0.95 and (np.diff(matches["score"]) <= 0).all()


@pytest.mark.parametrize("part", [parts.bracket, parts.spanner, parts.wire, parts.label])
def test_hidden_parts_among_clutter_in_uneven_light(locate, random, part):
    image = parts.ground(620, 210)
    parts.clutter(image, random, 40, 150)
    poses = scatter(image, part, 150, random, hidden=0.3)
    scene = parts.photographed(image * np.linspace(0.3, 1.1, 620, dtype="f") + 15, random)
    assert_found(locate(scene, parts.template(part, 150, random)), poses, 0.2, 0.2)


@pytest.mark.parametrize(("size", "blur", "degrees"), [(28, 0.6, 0.3), (420, 3, 0.05)])
def test_small_sharp_parts_and_large_soft_ones(locate, random, size, blur, degrees):
    image = parts.ground(3 * size, 3 * size // 2)
    poses = scatter(image, parts.bracket, size, random)
    template = parts.template(parts.bracket, size, random, blur=blur)
    assert_found(
        locate(parts.photographed(image, random, blur=blur), template), poses, 0.07, degrees
    )


def test_overlapping_copies_and_one_that_leaves_the_image(locate, random):
    image, poses = parts.ground(300, 200), [(100, 100, 10), (104, 98, 75), (272, 90, -160)]
    for pose in poses:
        parts.paint(image, parts.spanner, 150, *pose)
    template = parts.template(parts.spanner, 150, random)
    assert_found(locate(parts.photographed(image, random), template), poses, 0.15, 0.15)


def test_scales(locate, random):
    image, poses = (
        parts.ground(520, 220),
        [(70, 100, 20, 0.62), (210, 110, -70, 1), (400, 110, 133, 1.55)],
    )
    for *pose, scale in poses:
        parts.paint(image, parts.bracket, 100 * scale, *pose)
    scene, template = parts.photographed(image, random), parts.template(parts.bracket, 100, random)
    matches = np.sort(locate(scene, template, min_scale=0.5, max_scale=1.7), order="x")
    assert_found(matches, poses, 0.1, 0.1)
    np.testing.assert_allclose(matches["scale"], [0.62, 1, 1.55], rtol=0.003)
    np.testing.assert_allclose(matches["width"], 100 * matches["scale"], rtol=1e-6)
    assert_found(locate(scene, template), poses[1:2])


def test_angles_and_the_limit(locate, random):
    image, poses = parts.ground(420, 140), [(70, 70, 0), (210, 70, 170), (350, 70, -165)]
    for pose in poses:
        parts.paint(image, parts.label, 100, *pose)
    scene, template = parts.photographed(image, random), parts.template(parts.label, 100, random)
    turned = locate(scene, template, min_angle=160, max_angle=200, min_score=0.8)
    np.testing.assert_allclose(sorted(turned["angle"]), [170, 195], atol=0.1)
    (upright,) = locate(scene, template, min_angle=0, max_angle=0, min_score=0.8)
    assert upright["angle"] == 0 and upright["x"] == pytest.approx(70, abs=0.05)
    assert np.array_equal(locate(scene, template, limit=2), locate(scene, template)[:2])
    with pytest.raises(px.PixloomError, match=r"min_angle, 9.*is above max_angle"):
        locate(scene, template, min_angle=9, max_angle=3)


def test_a_round_part_is_found_once(locate, random):
    def ring(x, y):
        return [(abs(parts.disc(x, y, 0, 0, 0.6)) - 0.2, 200)]

    image = parts.ground(400, 100)
    poses = scatter(image, ring, 60, random)
    matches = locate(parts.photographed(image, random), parts.template(ring, 60, random))
    assert_found(matches, poses, degrees=181)


def test_a_piece_of_a_photo(locate):
    image = cv2.cvtColor(photo(), cv2.COLOR_RGB2GRAY)
    turned = cv2.warpAffine(image, cv2.getRotationMatrix2D((219.5, 129.5), -37, 1), (512, 512))
    assert_found(locate(turned // 2 + 40, image[70:190, 170:270]), [(219.5, 129.5, 37)])


def test_nothing_is_found_where_there_is_no_part(locate, random):
    template, others = parts.template(parts.bracket, 80, random), parts.ground(700, 120)
    for i, part in enumerate(parts.PARTS[1:]):
        parts.paint(others, part, 80, 50 + 100 * i, 60, 40 * i)
    grain = random.integers(0, 256, (200, 300), np.uint8)
    scenes = [
        parts.photographed(others, random),
        photo("coins.png"),
        grain,
        grain * 0,
        grain[:1, :1],
    ]
    for scene in (*scenes, cv2.GaussianBlur(grain, (0, 0), 2), 255 - template):
        assert len(locate(scene, template)) == 0
    for blank in (template * 0, template[:2, :2], template[:1]):
        assert len(locate(template, blank)) == 0


@pytest.mark.skipif(not (SHARED / "samples" / "matching").exists(), reason="needs the samples")
@pytest.mark.parametrize(("number", "count"), [(3, 36), (4, 24), (8, 3)])
def test_real_parts(locate, number, count):
    scene, part = (
        cv2.imread(str(SHARED / f"samples/matching/{name}{number}.png"), 0)
        for name in ("scene", "part")
    )
    matches = locate(scene, part)
    assert len(matches) == count
    for match in matches:
        turn = cv2.getRotationMatrix2D(match[["x", "y"]].item(), float(match["angle"]), 1)
        turn[:, 2] += (np.array(part.shape[::-1]) - 1) / 2 - match[["x", "y"]].item()
        upright = cv2.warpAffine(scene, turn, part.shape[::-1])
        assert np.corrcoef(upright.ravel(), part.ravel())[0, 1] > 0.6


@pytest.mark.long
def test_a_mask_and_either_polarity_in_deep_colour(random):
    """The template's print is masked out, and the ground is brighter than the second part."""
    image = parts.ground(300, 140)
    image[:, 150:] = 250
    poses = [(75.2, 70.4, 33), (225.7, 69.1, -101)]
    for pose in poses:
        parts.paint(image, parts.bracket, 100, *pose)
    template = parts.template(parts.bracket, 100, random)
    mask = np.full_like(template, 255)
    template[4:50, 52:96], mask[:54, 48:] = (
        np.kron(random.integers(0, 255, (23, 22)), np.ones((2, 2))),
        0,
    )
    scene = (parts.photographed(image, random)[:, :, None] * (16, 12, 5)).astype(np.uint16)
    inputs = {"src": scene, "template": template, "mask": mask}
    graph = load_kernel("locate", inputs, {"polarity": "any"})
    matches = graph.run(inputs)["matches"]
    assert_found(matches, poses, 0.1, 0.1)
    assert matches["score"].min() > 0.95
    with pytest.raises(px.RunError, match="must have the size of `template`"):
        graph.run(inputs | {"mask": mask[1:]})


def test_the_reference_and_any_number_of_threads_agree(random):
    image = parts.ground(60, 44)
    parts.paint(image, parts.bracket, 30, 31.3, 21.8, 8)
    template = parts.template(parts.bracket, 30, random)
    inputs = {"src": parts.photographed(image, random), "template": template}
    params = {"min_angle": -15, "max_angle": 15, "min_score": 0.8}
    first, *others = (
        load_kernel("locate", inputs, params, **options).run(inputs)
        for options in ({"threads": 1}, {"threads": 3}, {"backend": "reference"})
    )
    assert len(first["matches"]) == 1
    for other in others:
        assert_same(other, first)
