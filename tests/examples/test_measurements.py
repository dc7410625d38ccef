"""The example programs measure what their images are known to hold."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage
from skimage import feature, filters, measure, segmentation

import pixloom as px
from scripts.samples import ball, nuclei, page, road, sensor
from tests.support import EXAMPLE, SHARED, photo, pixloom


@pytest.fixture
def run(tmp_path):
    """Run a program as a user would, and give a reader of the files that it wrote."""

    def read(name):
        if name.endswith(".csv"):
            return np.genfromtxt(tmp_path / name, delimiter=",", names=True, ndmin=1)
        return cv2.imread(str(tmp_path / name))[:, :, ::-1]

    def started(program):
        done = pixloom("run", EXAMPLE / f"{program}.program.json", "--out", tmp_path)
        assert done.returncode == 0, done.stderr
        return read

    return started


@pytest.mark.long
def test_coins(run):
    image, read = photo("coins.png"), run("coins")
    markers = np.select([image < 30, image > 150], [1, 2])
    regions = ndimage.binary_fill_holes(segmentation.watershed(filters.sobel(image), markers) == 2)
    expected = [r for r in measure.regionprops(measure.label(regions)) if r.area > 300]
    coins = read("coins.csv")
    assert len(coins) == len(expected) == read("summary.csv")["count"] == 24
    for region in expected:
        gaps = np.hypot(coins["y"] - region.centroid[0], coins["x"] - region.centroid[1])
        assert gaps.min() < 2
        assert coins["area"][gaps.argmin()] == pytest.approx(region.area, rel=0.1)


@pytest.mark.long
def test_nuclei(run):
    read = run("nuclei")
    rows = read("nuclei.csv")
    assert len(rows) == len(nuclei.nuclei()) == read("summary.csv")["count"]
    for centre, radius, level in nuclei.nuclei():
        gaps = abs(rows["x"] + 1j * rows["y"] - centre)
        assert gaps.min() < 1.5
        assert rows["diameter"][gaps.argmin()] == pytest.approx(2 * radius, rel=0.08)
        assert rows["mean"][gaps.argmin()] == pytest.approx(level, rel=0.15)


@pytest.mark.long
def test_a_field_of_noise_has_no_nuclei():
    graph, random = px.load(EXAMPLE / "nuclei.graph.json"), np.random.default_rng(0)
    white = random.normal(size=(300, 400))
    smooth = ndimage.gaussian_filter(white, 1.5)
    glow = 40 * np.hanning(900)[300:600, None] * np.hanning(1200)[400:800]
    for field in (20 + white, 40 + 12 * white, 3 * white, random.poisson(2, white.shape),
                  50 + 5 * smooth / smooth.std(), glow + 3 * white):  # fmt: skip
        frame = field.round().clip(0, 255).astype(np.uint8)
        assert len(graph.run({"dna": frame, "marker": frame})["nuclei"]) == 0


@pytest.mark.long
@pytest.mark.skipif(not (SHARED / "samples" / "cells").exists(), reason="needs the sample cells")
def test_real_nuclei_are_counted_as_by_their_bright_centres():
    """The rival looks for blobs of intensity, and so shares no step with splitting by shape."""
    dna, marker = (cv2.imread(str(SHARED / f"samples/cells/d{i}.tif"), -1) for i in (0, 1))
    rows = px.load(EXAMPLE / "nuclei.graph.json").run({"dna": dna, "marker": marker})["nuclei"]
    blobs = feature.blob_log(dna, 3, 7, 5, threshold=0.03, overlap=0.5)
    assert len(rows) == pytest.approx(len(blobs), rel=0.05)


@pytest.mark.long
@pytest.mark.parametrize(
    ("program", "table", "error"), [("track_colour", "target", 0.01), ("motion", "objects", 1)]
)
def test_the_ball_is_found_in_each_frame(run, program, table, error):
    rows = run(program)(f"{table}.csv")
    frames = range(1, ball.FRAMES)
    assert rows["frame"].tolist() == [*frames]
    assert_allclose(rows[["x", "y"]].tolist(), [*map(ball.ball_position, frames)], atol=error)


@pytest.mark.long
def test_clean_page(run):
    found, ink = run("clean_page")("text.png")[:, :, 0] == 0, page.page_ink() > 0.5
    assert (found & ink).sum() / (found | ink).sum() > 0.9
    assert not (found & ~ndimage.binary_dilation(ink, iterations=3)).any()


def test_develop(run):
    found = run("develop")("picture.png").astype(float)
    linear = cv2.cvtColor(sensor.mosaic() - sensor.BLACK_LEVEL, cv2.COLOR_BayerRGGB2RGB)
    linear = (linear * sensor.SENSOR_GAINS).round() @ np.transpose(sensor.SENSOR_MATRIX)
    expected = 255 * (linear.round() / (4095 - sensor.BLACK_LEVEL)).clip(0, 1) ** (1 / 2.2)
    assert np.percentile(abs(found - expected)[1:-1, 1:-1], 99.9) <= 1
    assert_allclose(found.mean((0, 1)), sensor.sensor_scene().mean((0, 1)), atol=1)


@pytest.mark.long
def test_lanes(run):
    read, y = run("lanes"), np.arange(160, road.ROAD_HEIGHT)
    for side, name in ((-1, "left.csv"), (1, "right.csv")):
        assert len(read(name)) == 4
        for frame, fit in enumerate(read(name)):
            x = fit["c0"] + fit["c1"] * y + fit["c2"] * y**2
            assert_allclose(x, road.lane_x(y, side, frame), atol=0.5)
