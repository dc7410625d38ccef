"""The search finds the built-in kernels by the words that people try."""

import pytest

import pixloom as px
from pixloom.app.cli import main
from pixloom.runtime.documents.registry import registry, searchable
from pixloom.runtime.search import Searchable, search
from tests.support import write

ITEMS = [searchable(kernel) for kernel in registry().kernels.values()]


def found(query):
    return [ITEMS[hit.position].name for hit in search(ITEMS, query)]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("findContours", "contours"),
        ("cv2.findContours", "contours"),
        ("cvtColor", "rgb_to_gray"),
        ("COLOR_BGR2GRAY", "rgb_to_gray"),
        ("greyscale", "rgb_to_gray"),
        ("cv::GaussianBlur", "gaussian_blur"),
        ("skimage.measure.regionprops", "measure_objects"),
        ("analyse particles", "connected_components"),
        ("analyze part", "connected_components"),
        ("roi", "crop"),
        ("gausian", "gaussian_blur"),
        ("gausi", "gaussian_blur"),
        ("treshold", "threshold"),
        ("regoinprops", "measure_objects"),
        ("sharpen the image", "unsharp_mask"),
        ("color map", "colour_map"),
        ("normalise", "normalize"),
        ("remove noise", "median_blur"),
        ("convert to gray", "rgb_to_gray"),
        ("otsu", "threshold_otsu"),
    ],
)
def test_what_people_type_finds_the_kernel(query, name):
    assert name in found(query)[:2]


def test_a_kernels_own_name_finds_it_first_and_each_alias_finds_it():
    for item in ITEMS:
        assert found(item.name)[0] == item.name
    for item in ITEMS[::9]:
        assert all(item.name in found(alias) for alias in item.aliases)


@pytest.mark.parametrize("query", ["([", "qqqqqq", "blur qqqqqq", "_"])
def test_nonsense_finds_nothing(query):
    assert found(query) == []


def test_a_hit_names_the_alias_and_any_script_is_searched():
    items = [Searchable("soften", ("GaussianBlur",)), Searchable("放大", help="Größer")]
    assert search(items, "gaussian") == [(0, "GaussianBlur")]
    assert search(items, "soft") == [(0, "")]
    assert search(items, "放") == search(items, "GRÖSSER") == [(1, "")]


def test_validation_suggests_by_another_tools_name(tmp_path):
    path = write(tmp_path, "a.graph.json", nodes={"n": {"kernel": "regionprops"}})
    with pytest.raises(px.DocumentError, match="did you mean 'measure_objects'"):
        px.load(path)


def test_the_command_searches_and_explains(capsys):
    def said(*words):
        with pytest.raises(SystemExit) as ended:
            main(["kernels", *words])
        return ended.value.code, capsys.readouterr().out

    assert said("rolling", "ball")[1].startswith("subtract_background")
    assert "invert = false: Whether" in said("threshold")[1]
    assert said("qqqqqq") == (1, "")
