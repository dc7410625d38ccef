"""Two whole jobs, built as their guides describe, with no typed coordinate and no JSON.

Each takes an empty workspace's user, and yields the name of each step when it is on the screen.
"""

import shutil

from PySide6.QtCore import QPoint

from pixloom.app.canvas.descriptions import NEW_INPUT
from tests.app.viewing import draw, show
from tests.support import EXAMPLE


def extend(user, source, words):
    """Drop a port's wire on the empty canvas, and take the first kernel that the search finds."""
    assert user.faults == [], user.faults
    user.drag(user.output(source), user.empty())
    user.search(words)


def tidy(user):
    user.click(user.empty())
    user.keys("Ctrl+L")
    user.keys("Home")


def inspection(user):
    shutil.copytree(EXAMPLE / "images" / "brackets", user.root / "brackets")
    user.new("Ctrl+Shift+N", "inspection")
    user.drop_files([user.root / "brackets"], QPoint(120, 100))
    stage = show(user, "brackets")
    yield "photos"

    draw(user, stage, "rectangle", (178, 40), (348, 234))
    yield "offers"
    user.menu("locate")
    stage = show(user, "locate")
    yield "taught"

    draw(user, stage, "circle", (252, 90), (266, 90))
    user.menu("measure_circle")
    stage = show(user, "measure_circle")
    yield "hole"

    draw(user, stage, "segment", (284, 143), (256, 208))
    user.menu("measure_width")
    stage = show(user, "measure_width")
    yield "arm"

    corners = (238, 44), (297, 70), (265, 142), (344, 179), (322, 231), (182, 168)
    draw(user, stage, "polygon", *corners)
    user.menu("find_defects")
    show(user, "find_defects")
    user.previews.panes.frame_controls.slider.setValue(4)
    show(user, "find_defects")
    yield "scratch"

    tidy(user)
    extend(user, "measure_circle.dst", "record")
    user.menu("diameter")
    for source, column in (("measure_width.dst", "width"), ("find_defects.summary", "count")):
        tidy(user)
        assert user.faults == [], user.faults
        user.drag(user.output(source), user.input(f"record.{NEW_INPUT}"))
        user.menu(column)
    show(user, "record")
    user.set("low", "28.4, 47.2, 0")
    user.set("high", "29.2, 48.8, 0")
    tidy(user)
    extend(user, "record.dst", "outlet")
    tidy(user)
    show(user, "record")
    user.keys("Ctrl+S")
    yield "verdict"


def nuclei(user):
    shutil.copy(EXAMPLE / "images" / "nuclei_dna.png", user.root / "dna.png")
    user.new("Ctrl+Shift+N", "nuclei")
    user.drop_files([user.root / "dna.png"], QPoint(120, 100))
    show(user, "dna")
    yield "stain"

    for source, words, node in (
        ("dna", "rolling ball", "subtract_background"),
        ("subtract_background.dst", "gausian", "gaussian_blur"),
        ("gaussian_blur.dst", "otsu", "threshold_otsu"),
        ("threshold_otsu.dst", "fill holes", "fill_holes"),
        ("fill_holes.dst", "split touching", "split_objects"),
        ("split_objects.labels", "regionprops", "measure_objects"),
    ):
        extend(user, source, words)
        tidy(user)
        show(user, node)
        yield node

    extend(user, "measure_objects.objects", "outlet")
    tidy(user)
    show(user, "measure_objects")
    user.keys("Ctrl+S")
    yield "saved"
