"""The manual's links lead somewhere, and its pages on kernels, Python and networks run."""

import csv
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage

import pixloom as px
from pixloom.runtime.documents.registry import ENTRY_POINT
from pixloom.runtime.networks.onnx import reader as onnx_reader
from pixloom.runtime.networks.tflite import reader as tflite_reader
from tests import networks
from tests.support import ROOT, noise, photo, pixloom, run_both, samples, shell, write_kernels

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub("`[^`]*`", "", prose(page))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        headings = re.findall(r"(?m)^#+ (.*)", prose(target)) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
            link
        )


def test_the_readme_lists_every_page_and_its_commands_can_be_run():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert not [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]
    for line in "".join(samples("../README.md", "sh")).splitlines():
        assert os.access(ROOT / line.split()[0], os.X_OK), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_name_of_px_exists(page):
    assert set(re.findall(r"\bpx\.([A-Za-z]\w*)", page.read_text("utf-8"))) <= set(px.__all__)


@pytest.mark.long
def test_the_guides_commands_run_one_after_the_other(example):
    for page in ("inspection.md", "objects.md", "tracking.md", "tags.md"):
        (command,) = samples(page, "sh")
        subprocess.run(shell(command), cwd=example, check=True)
        named = re.findall(r"`(\w+\.(?:csv|html|mp4))`", prose(ROOT / "docs" / page))
        out = example / re.search(r"--out (\S+)", command)[1]
        assert named and all((out / name).is_file() for name in named)


def test_the_kernels_page(tmp_path):
    for number, sample in enumerate(samples("kernels.md", "python")):
        write_kernels(tmp_path, "", f"sample{number}").write_text(sample, "utf-8")
    assert px.validate(tmp_path) == []
    src = noise((5, 7))

    def run(name, image):
        return run_both(f"workspace:{name}", {"src": image}, folder=tmp_path)["dst"]

    sharp = src - ndimage.laplace(src.astype(int), mode="nearest")
    np.testing.assert_array_equal(run("sharpen", src), sharp.clip(0, 255))
    np.testing.assert_array_equal(run("transposed", src), src.T)
    assert run("smear", np.uint8([[0, 90, 0]])).tolist() == [[30, 30, 30]]
    (pack,) = samples("kernels.md", "toml")
    assert [*tomllib.loads(pack)["project"]["entry-points"]] == [ENTRY_POINT]


def test_the_table_of_formulas():
    table = prose(ROOT / "docs" / "kernels.md").partition("| Formula |")[2].partition("\n\n")[0]
    formulas, inputs = re.findall(r"(?m)^\| `(.*?)` \|", table), {"a": noise((5, 7, 3))}
    assert len(formulas) == table.count("\n") - 1
    for formula in formulas:
        run_both("formula", inputs | {"b": noise((5, 7))}, {"formula": formula})


def run_page(name, folder, monkeypatch):
    (script := folder / "samples.py").write_text("\n".join(samples(name, "python")), "utf-8")
    monkeypatch.chdir(folder)
    return runpy.run_path(str(script))


def test_the_python_page(example, monkeypatch):
    names = run_page("python.md", example, monkeypatch)
    assert names["dx"].shape == (240, 320) and (example / "slopes.graph.json").is_file()


def test_every_c_call_of_the_tengine_table_exists():
    page, folder = (ROOT / "docs" / "python.md").read_text("utf-8"), ROOT / "resources" / "c"
    headers = "".join(path.read_text("utf-8") for path in folder.glob("*.h"))
    assert not {name for name in re.findall(r"px_graph_\w+", page) if f"{name}(" not in headers}


@pytest.mark.long
def test_the_networks_page(tmp_path, monkeypatch):
    found = np.array([[[320, 322], [320, 320], [100, 100], [50, 50], [0.9, 0.8]]], np.float32)
    nodes = [
        ("ReduceMin", ["images"], "least", {"keepdims": 0}),
        ("Add", ["least", "found"], "output0", {}),
    ]
    ports = {"images": [1, 3, 640, 640]}, {"output0": [1, 5, 2]}
    networks.save_onnx(tmp_path / "detector.onnx", nodes, *ports, {"found": found})
    graph = run_page("networks.md", tmp_path, monkeypatch)["graph"]
    boxes = graph.run({"photo": photo()[:160, :320] * 0})["boxes"]
    assert boxes[["left", "top", "width", "height"]].tolist() == [(135, 67.5, 50, 25)]


def published_files(folder):
    """Stands in for the download: a ResNet-18 of two channels, whose second class always wins."""
    layers = [("conv1", "bn1", 3)]
    for block in (f"layer{stage}.{i}" for stage in (1, 2, 3, 4) for i in (0, 1)):
        layers += [(f"{block}.conv{n}", f"{block}.bn{n}", 2) for n in (1, 2)]
    weights = {"fc.weight": np.zeros((3, 2), "f4"), "fc.bias": np.float32([0, 1, 0])}
    for conv, norm, inputs in layers:
        weights[f"{conv}.weight"] = noise((2, inputs, 3, 3), "float32")
        for key in ("weight", "bias", "running_mean", "running_var"):
            weights[f"{norm}.{key}"] = np.ones(2, "f4")
    training = {"input_size": [3, 32, 32], "crop_pct": 0.95, "mean": [0.5] * 3, "std": [0.2] * 3}
    config = {"pretrained_cfg": training, "num_classes": 3, "id2label": dict(enumerate("abc"))}
    (folder / "config.json").write_text(json.dumps(config))
    return {
        "huggingface_hub": SimpleNamespace(hf_hub_download=lambda _, name: folder / name),
        "safetensors.numpy": SimpleNamespace(load_file=lambda _: weights),
    }


@pytest.mark.long
def test_the_commands_of_the_networks_page(tmp_path, monkeypatch):
    for name, module in published_files(tmp_path).items():
        monkeypatch.setitem(sys.modules, name, module)
    (commands,) = samples("networks.md", "sh")
    _, script, edit, run = (
        [word.replace("~", str(tmp_path)) for word in shlex.split(line)[1:]]
        for line in commands.splitlines()
    )
    monkeypatch.setattr(sys, "argv", script)
    runpy.run_path(str(ROOT / script[0]), run_name="__main__")
    assert px.validate(*edit) == []
    assert pixloom(*run).returncode == 0
    table = (tmp_path / "classify" / "out" / "subjects.csv").read_text("utf-8")
    best = [(row["file"], row["label"]) for row in csv.DictReader(table.splitlines())][::3]
    assert best == [("cat.png", "b"), ("coffee.png", "b")]


def test_the_networks_page_lists_the_operators_that_are_compiled():
    section = (ROOT / "docs" / "networks.md").read_text("utf-8").partition("\n## Operators")[2]
    rows = re.findall(r"(?m)^\| .*? \| (.*) \|$", section.partition("\n### ")[0])
    tables = [*onnx_reader.OPERATORS.values(), tflite_reader.OPERATORS, ["If"]]
    names = {name.split()[-1] for table in tables for name in table}
    assert set(re.findall(r"`(\w+)`", " ".join(rows))) == names
