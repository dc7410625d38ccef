"""`run --report`, and its page in a real browser."""

import base64
import io
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from pixloom.runtime.review import page
from tests.batches import stack
from tests.support import write

HOSTILE = "<!--<script><img src=x onerror=document.body.remove()>&amp;{script} 猫.png"


def data(path):
    (text,) = re.findall(r'(?s)id="data">(.*?)</script>', path.read_text("utf-8"))
    return json.loads(text)["sections"]


def thumbnail(row):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(row["thumbnail"]))))


def report(station, *words):
    status, _ = station("run", "--out", station.folder / "out", "--report", *words)
    return status, station.folder / "out" / "report.html"


def test_every_sample_has_its_values_verdict_and_picture(station):
    (station.folder / "parts" / "e.png").write_bytes(b"no image")
    status, path = report(station)
    (section,) = data(path)
    rows = section["rows"]
    assert status == 1 and str(path) in station.out
    assert [row["verdict"] for row in rows] == ["pass", "pass", "fail", "fail", "error"]
    assert [dict(row["tables"][1]["columns"])["size"] for row in rows[:4]] == [
        [12.5], [18], [50], [None],
    ]  # fmt: skip
    assert section["limits"] == {"result.size": [10, 20]}
    assert (thumbnail(rows[2]) > 127).sum() == 100 and rows[2]["link"] == "mask/c.png"
    assert "can't be read" in rows[4]["notes"][0]
    assert not re.search(r"(src|href)=|url\(|@import", path.read_text("utf-8"))


def test_a_run_with_no_work_reports_the_same_and_others_files_stay(station):
    _, path = report(station)
    first = path.read_bytes()
    assert report(station)[0] == 0 and "4 up to date" in station.err
    assert path.read_bytes() == first
    path.write_text("mine")
    assert report(station)[0] == 1 and path.read_text() == "mine"


def test_frames_are_samples_and_an_application_has_sections(station):
    stack(station.folder / "pages.tif", [0, 200])
    station.file = write(station.folder, "all.app.json", programs=["judge"])
    _, path = report(station, "--in", f"photo={station.folder / 'pages.tif'}")
    rows = data(path)[0]["rows"]
    assert [(row["name"], thumbnail(row).max() > 127) for row in rows] == [
        ("pages.tif [0]", False), ("pages.tif [1]", True),
    ]  # fmt: skip


def test_thumbnails_are_limited(station, monkeypatch):
    monkeypatch.setattr(page, "MAX_THUMBNAILS", 3)
    rows = data(report(station)[1])[0]["rows"]
    assert [bool(row["thumbnail"]) for row in rows] == [True, True, True, False]


GESTURES = """
const names = () => [...document.querySelectorAll("tbody tr")].map(r => r.cells[1].textContent);
const all = (selector) => [...document.querySelectorAll(selector)];
const give = (control, value) => { control.value = value; control.oninput(); };
const seen = { totals: document.querySelector(".totals").textContent, first: names() };
seen.limits = all("line.limit + text").map(label => label.textContent);
const size = all("th").find(heading => heading.textContent.startsWith("size"));
size.click(); size.click(); seen.sorted = names();
give(all("[aria-label=Verdict]")[0], "Failed"); seen.failed = names();
give(all("[aria-label=Verdict]")[0], "All samples");
give(all("[type=search]")[0], "B.PNG"); seen.found = names();
give(all("[type=search]")[0], ""); all("svg g").at(-1).onclick(); seen.bar = names();
document.body.textContent = btoa(unescape(encodeURIComponent(JSON.stringify(seen))));
"""


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium isn't installed")
def test_a_browser_sorts_filters_and_keeps_text_as_text(station):
    station.add(HOSTILE, 7)
    _, path = report(station)
    # The page's policy admits only its own script, so the one with the gestures needs it lifted.
    text = re.sub("<meta http-equiv.*", "", path.read_text("utf-8"), count=1)
    path.write_text(f"{text}<script>{GESTURES}</script>", "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={station.folder / 'browser'}", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=200).stdout
    assert json.loads(base64.b64decode(re.findall("<body>([^<]*)", dom)[0])) == {
        "totals": "40%yield5samples2passed3failed",
        "first": [HOSTILE, "a.png", "b.png", "c.png", "d.png"],
        "limits": ["10", "20"],
        "sorted": ["c.png", HOSTILE, "b.png", "a.png", "d.png"],
        "failed": ["c.png", HOSTILE, "d.png"],
        "found": ["b.png"],
        "bar": ["c.png"],
    }
