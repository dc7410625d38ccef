"""A desk on a small workspace of its own."""

import shutil

import pytest
from PySide6.QtWidgets import QApplication

from tests.app.canvas.desk import Desk
from tests.support import EXAMPLE, write


@pytest.fixture
def desk(qtbot, tmp_path):
    """`chain.program.json` is open: photo, gray, blur, mask and out, in a row."""
    shutil.copy(EXAMPLE / "images" / "astronaut.png", tmp_path / "photo.png")
    write(
        tmp_path,
        "chain.program.json",
        inlets={"photo": {"path": "photo.png", "as": "rgb8"}},
        nodes={
            "gray": {"kernel": "rgb_to_gray", "in": {"src": "photo"}},
            "blur": {"kernel": "gaussian_blur", "params": {"size": 5}, "in": {"src": "gray.dst"}},
            "mask": {"kernel": "threshold", "params": {"level": 80}, "in": {"src": "blur.dst"}},
        },
        outlets={"out": {"from": "mask.dst"}},
    )
    desk = Desk(tmp_path)
    qtbot.addWidget(desk)
    yield desk.open("chain.program.json")
    while popup := QApplication.activePopupWidget():
        popup.close()
    desk.project.close()
    QApplication.clipboard().clear()
