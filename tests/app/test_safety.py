"""Nothing is lost and nothing freezes: kills, failed saves, other editors and bad kernels."""

import errno
import os
import subprocess
import sys

import numpy as np

from pixloom.runtime.documents import storage
from tests.app.user import wait_until
from tests.support import ROOT, noise, write, write_kernels

KILLED = """
import os, pathlib, sys
from PySide6.QtWidgets import QApplication
from pixloom.app.example import data_folder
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


def test_saving_destroys_nothing(start, example, monkeypatch):
    graph = example / "edges.graph.json"
    original = graph.read_text()
    user = start(example, graph.name)
    graph.write_text(original.replace('"size": 5', '"size": 7'))
    wait_until(lambda: user.document.diagram.nodes["blur"].params["size"] == 7)

    user.select("blur")
    user.set("size", "3")
    graph.write_text(original)
    user.window.files.save()  # before the watcher has noticed
    assert "changed on disk" in user.dialog().text() and graph.read_text() == original
    user.dialog().reject()

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        user.press("Overwrite it with mine", user.page.notice)
        assert "No space" in user.window.statusBar().currentMessage()
        assert not user.window.close()
        user.press("Save")
        assert user.window.isVisible() and graph.read_text() == original
        user.dialog().reject()
    user.press("Overwrite it with mine", user.page.notice)
    assert blur_size(graph) == 3

    graph.unlink()
    wait_until(user.page.notice.isVisible)
    user.keys("Ctrl+S")
    assert blur_size(graph) == 3

    user.select("blur")
    user.set("size", "5")
    user.keys("Ctrl+W")
    user.open(graph.name)
    assert user.page.file.modified

    user.keys("Ctrl+S")
    user.keys("Ctrl+W")
    graph.unlink()
    wait_until(lambda: graph not in user.window.tree.entries)
    user.keys("Ctrl+S")
    assert not graph.exists()


def test_files_keep_their_form_and_broken_json_can_be_mended(start, example):
    kernel, graph = example / "kernels" / "upsample.py", example / "edges.graph.json"
    windows = b"\xef\xbb\xbf" + (kernel.read_bytes() + "# a\u00a0b\n".encode()).replace(
        b"\n", b"\r\n"
    )
    kernel.write_bytes(windows)
    graph.write_text(graph.read_text().replace('"format": 1,', '"format": one,'))
    user = start(example, "kernels/upsample.py")
    user.write_code("Double", "Enlarge")
    user.keys("Ctrl+S")
    assert kernel.read_bytes() == windows.replace(b"Double", b"Enlarge")
    user.open(graph.name)
    assert "line 2" in user.faults[0] and list(user.page.editor.faults) == [2]
    user.write_code("one,", "1,")
    user.keys("Ctrl+S")
    assert user.canvas and user.pixels("edges").any()


def test_a_stranger_s_kernels_wait_for_trust_and_can_t_take_the_editor_down(start, tmp_path):
    np.save(tmp_path / "in.npy", noise((9, 9)))
    write_kernels(
        tmp_path,
        """
        import os, pathlib, time
        pathlib.Path(__file__).with_name("ran").touch()

        @px.host
        def moody(src: px.Image[px.u8], mood: int = 0) -> px.Image[px.u8]:
            if mood == 1:
                pathlib.Path(__file__).with_name("hangs").touch()
                time.sleep(1000)
            if mood == 2:
                os._exit(3)
            if mood == 3:
                raise ValueError("<b>no</b>")
            return 255 - src
        """,
    )
    write(
        tmp_path,
        "main.program.json",
        inlets={"photo": {"path": "in.npy"}},
        nodes={"odd": {"kernel": "workspace:moody", "in": {"src": "photo"}}},
        outlets={"result": {"from": "odd.dst"}},
    )
    user = start(tmp_path, trusted=False)
    assert "trust" in user.faults[0] and len(user.canvas.all_pipes()) == 2
    user.keys("Ctrl+E")
    user.dialog().reject()
    user.new("Ctrl+K", "mine")
    assert user.faults == [] and not (tmp_path / "kernels" / "ran").exists()
    user.open("main.program.json")
    user.press("Trust and run them", user.window.trust_notice)
    np.testing.assert_array_equal(user.pixels("result"), 255 - noise((9, 9)))

    user.select("odd")
    user.set("mood", "1")
    wait_until(user.live.stop_button.isVisible)
    assert user.live.busy_bar.isVisible()
    wait_until(lambda: (tmp_path / "kernels" / "hangs").exists())
    user.push(user.live.stop_button)
    assert "odd: the preview was stopped" in user.faults[0] and "result" not in user.panes
    user.set("mood", "2")
    assert "odd: its kernel crashed" in user.faults[0] and user.item("odd").faulty
    user.set("mood", "3")
    assert "<b>no</b>" in user.faults[0] and user.item("odd").faulty and "photo" in user.panes
    user.set("mood", "0")
    assert user.pixels("result").any()


def test_a_file_that_hangs_on_import_can_be_stopped_and_mended(start, tmp_path):
    write_kernels(tmp_path, "import time; time.sleep(1000)")
    user = start(tmp_path, "kernels/own.py")
    user.keys("Shift+F5")
    assert "stopped" in user.faults[0]
    user.write_code("1000", "0")
    user.keys("Ctrl+S")
    assert user.faults == []


def test_a_moved_workspace_works_and_a_missing_image_is_marked(start, example, tmp_path):
    moved = example.rename(tmp_path / "<i>elsewhere & more")
    image = moved / "images" / "in_grey_256x256.png"
    away = image.rename(tmp_path / "away.png")
    user = start(moved, "upsample.program.json")
    assert len(user.faults) == 1 and user.item("image_in").faulty
    assert len(user.canvas.all_pipes()) == 2
    away.rename(image)
    wait_until(lambda: "image_out" in user.panes)
    assert user.pixels("image_out").shape == (512, 512)


def test_quitting_asks_while_a_build_runs(start, tmp_path):
    write_kernels(tmp_path, "import time; time.sleep(1000)")
    user = start(tmp_path, "kernels/own.py")
    user.keys("Ctrl+Shift+B")
    log = user.window.shipping.log
    assert log.isVisible() and not user.window.close()
    assert "Build own.py" in user.dialog().text()
    user.press("Cancel")
    assert log.process.is_running
    ended = []
    log.process.ended.connect(ended.append)
    user.window.close()
    user.press("Stop it")
    assert ended == [False]
