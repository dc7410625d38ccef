"""The commands and samples in docs/emit.md run as they are written."""

import json
import re
import sys

import cv2
import numpy as np

from tests.emitted import STRICT, run
from tests.support import opencv_edges, photo, pixloom, samples, shell


def test_the_commands_and_the_python_sample(example):
    printed = run(*shell("".join(samples("emit.md", "sh"))), cwd=example).stdout
    assert b"host: matches the reference" in printed
    written = cv2.imread(str(example / "edges.pgm"), cv2.IMREAD_UNCHANGED)
    np.testing.assert_array_equal(written, opencv_edges(photo(), 60), strict=True)
    (sample,) = samples("emit.md", "python")
    run(sys.executable, "-c", sample + "assert mask.shape == (480, 640)", cwd=example)


def test_the_c_samples(example):
    folder = example / "build" / "edges-graph"
    for sample in samples("emit.md", "c"):
        run(*shell(re.search(r"from: (.*) \*/", sample)[1]), cwd=example)
        (folder / "sample.c").write_text(sample, encoding="utf-8")
        run("gcc", *STRICT, "-pthread", "sample.c", "edges.c", cwd=folder)
        printed = run(folder / "a.out").stdout
    assert b"blur: gaussian_blur\n" in printed


def test_the_configuration(example):
    (sample,), graph = samples("emit.md", "json"), example / "edges.graph.json"
    graph.write_text(json.dumps(json.loads(graph.read_bytes()) | json.loads(sample)))
    assert pixloom("emit", graph).returncode == 0
    assert b"px_buffer blur_dst;" in (example / "build" / "edges" / "edges.h").read_bytes()
