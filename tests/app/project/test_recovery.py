"""Unsaved work survives a kill of the editor."""

import subprocess
import sys

import pytest

from pixloom.runtime.documents import storage
from tests.support import ROOT

KILLED = """
import os, pathlib, sys
from PySide6.QtWidgets import QApplication
from pixloom.app.user_data.example import data_folder
from tests.app.user import User, wait_until

application = QApplication([])
user = User(pathlib.Path(sys.argv[1]), "kernels/upsample.py", "edges.graph.json")
user.select("blur")
user.set("size", "9")
user.open("kernels/upsample.py")
user.write_code("Double", "Enlarge")
wait_until(lambda: list(data_folder().glob("recovery/*/[!.]*.json")))
os.kill(os.getpid(), 9)
"""


def blur_size(path):
    return storage.read(path).diagram.nodes["blur"].params["size"]


@pytest.mark.long
def test_unsaved_work_comes_back_after_a_kill(start, example):
    killed = subprocess.run([sys.executable, "-c", KILLED, example], cwd=ROOT, check=False)
    assert killed.returncode not in (0, 1)
    graph, kernel = example / "edges.graph.json", example / "kernels" / "upsample.py"
    kernel.write_text(kernel.read_text() + "# changed meanwhile\n")
    user = start(example)
    assert "Enlarge" in user.tabs.page_of(kernel).text.source
    assert "changed on disk" in user.tabs.page_of(kernel).notice.label.text()
    user.open(graph.name)
    assert user.document.diagram.nodes["blur"].params["size"] == 9 and blur_size(graph) == 5
    assert start(example).tabs.page_of(graph) is None  # a living window's work stays its own
    user.press("Save", user.page.notice)
    assert blur_size(graph) == 9
    user.leave()
    assert not any(file.modified for file in start(example).project.files)
