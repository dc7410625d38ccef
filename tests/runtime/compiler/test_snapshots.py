"""The plans and the C of a few graphs, so that a lost optimisation fails a test.

After a change that is meant, run them with `PIXLOOM_SNAPSHOTS=renew` and read the diff.
"""

import os
from itertools import pairwise
from pathlib import Path

import pytest

import pixloom as px
from pixloom.runtime.compiler import planner
from pixloom.runtime.compiler.dump import dump
from pixloom.runtime.compiler.printing.phases import print_plan
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace

FOLDER = Path(__file__).with_name("snapshots")
CHAINS = {
    "edges": (3, [("rgb_to_gray", {}), ("gaussian_blur", {"size": 5}), ("sobel", {})]),
    "mask": (1, [("threshold", {"level": 99}), ("erode", {"size": 5}), ("dilate", {"size": 5})]),
    "resize": (3, [("resize", {"width": 320, "height": 200, "method": "linear"})]),
    "pyramid": (3, [("pyr_down", {})]),
    "warp": (1, [("warp_affine", {"matrix": [[0.9, 0.2, -3], [-0.1, 1.2, 2]]})]),
    "channel": (3, [("extract_channel", {"channel": 1}), ("convert", {"dtype": "s16"})]),
    "copy": (1, [("copy", {})]),
    "mirror": (1, [("gaussian_blur", {"size": 3, "border": "mirror"})]),
    "flip": (3, [("flip", {})]),
    "otsu": (1, [("threshold_otsu", {})]),
    "table": (1, [("colour_map", {})]),
    "box": (3, [("workspace:highlights", {}), ("box_blur", {"size": 7})]),
    "layers": (3, [("workspace:layers", {})]),
    "choice": (1, [("workspace:choice", {})]),
}
"""The channels of a u8 image, and the kernels that it goes through."""


def job_of(name):
    channels, kernels = CHAINS[name]
    graph = px.Builder(FOLDER / f"{name}.graph.json")
    image = graph.input("image", px.u8, channels=channels)
    for kernel, params in kernels:
        image = graph.node(kernel, kernel.removeprefix("workspace:"), src=image, **params)
    ports = Workspace(FOLDER).kernel(kernel).signature.outputs
    for port in ports:
        graph.output(port, image[port])
    model = px.Graph(Document(graph.document.path, graph.document.tree), backend="reference").model
    return model.job(model.flat.outputs)


def assert_unchanged(name, text):
    if os.environ.get("PIXLOOM_SNAPSHOTS") == "renew":
        (FOLDER / name).write_text(text, encoding="utf-8")
    assert text == (FOLDER / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", CHAINS)
def test_the_plan_and_its_c(name):
    plan = planner.plan(job_of(name))
    assert_unchanged(f"{name}.plan", dump(plan) + "\n")
    assert_unchanged(f"{name}.c", "\n".join(code.text for code in print_plan(plan).values()))


def test_every_pass_shows_in_a_snapshot():
    changing = set()
    for name in CHAINS:
        texts = [(step, dump(ir)) for step, ir in planner.run_passes(job_of(name))]
        changing |= {step for (_, before), (step, after) in pairwise(texts) if before != after}
    assert {each.__name__ for each in planner.PASSES} - changing == set()
