"""The page of a WebAssembly build, in a real browser."""

import base64
import functools
import json
import os
import queue
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.emit import build
from pixloom.runtime.media import outlets
from tests.emitted import subject_of
from tests.support import photo, write

FLAGS = (
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update",
    "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream",
)  # fmt: skip


def in_browser(folder, page):
    """What the page posts to its server."""
    posted = queue.SimpleQueue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            posted.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        command = ["chromium", *FLAGS, f"--user-data-dir={folder / 'profile'}"]
        command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        with subprocess.Popen([*command, f"http://127.0.0.1:{web.server_port}/{page}"]) as browser:
            try:
                return posted.get(timeout=180)
            finally:
                browser.terminate()
                web.shutdown()


def pixels(shown):
    content = base64.b64decode(shown["picture"].partition(",")[2])
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)[:, :, 0]


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs the package chromium")
def test_a_picture_a_slider_and_the_camera(tmp_path):
    graph = write(
        tmp_path, "<!--spots.graph.json", inputs={"image": {"dtype": "u8", "channels": 1}},
        variables={"level": {"dtype": "u8", "value": 200}},
        nodes={
            "cut": {"kernel": "threshold", "in": {"src": "image", "level": "level"}},
            "find": {"kernel": "connected_components", "in": {"src": "cut.dst"}},
        },
        outputs={"mask": {"from": "cut.dst"}, "<script>": {"from": "find.blobs"}},
    )  # fmt: skip
    out, image = tmp_path / "out", np.ascontiguousarray(photo("in_grey_256x256.png")[40:140, :150])
    build.build(subject_of(graph), out, ["wasm"], False, (), print)
    outlets.write(out / "picture.png", image)
    driver = Path(__file__).with_name("drive_page.js").read_text("utf-8")
    page = (out / "<!--spots.html").read_text("utf-8")
    (out / "driven.html").write_text(f'{page}<script type="module">{driver}</script>', "utf-8")
    seen = in_browser(out, "driven.html")
    assert seen.get("title") == "<!--spots", seen
    for step, level in (("first", 200), ("moved", 140)):
        expected = px.load(graph, settings={"level": level}).run({"image": image})
        np.testing.assert_array_equal(pixels(seen[step]), expected["mask"])
        names, *rows = seen[step]["rows"]
        areas = [int(row[names.index("area")]) for row in rows]
        assert areas and areas == expected["<script>"]["area"][:200].tolist()
    assert pixels(seen["camera"]).shape == (480, 640)
