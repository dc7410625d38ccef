"""The commands and samples in docs/shipping.md and docs/emit.md run as they are written."""

import json
import re
import sys

import pytest

from tests.emitted import STRICT, run
from tests.support import pixloom, samples, shell


@pytest.mark.long
def test_the_commands_and_the_python_sample(example):
    run(*shell("".join(samples("shipping.md", "sh"))), cwd=example)
    assert (example / "edges-c" / "libedges.a").is_file()
    (sample,) = samples("shipping.md", "python")
    run(sys.executable, "-c", sample + "assert mask.shape == (480, 640)", cwd=example)


@pytest.mark.long
def test_the_c_samples(example):
    printed = b""
    # The sample with a network runs in test_onnx_glue.py.
    for number, sample in enumerate(s for s in samples("emit.md", "c") if "from: " in s):
        run(*shell(re.search(r"from: (.*) \*/", sample)[1] + f" --out c{number}"), cwd=example)
        (folder := example / f"c{number}").joinpath("sample.c").write_text(sample, encoding="utf-8")
        run("gcc", *STRICT, "-pthread", *folder.glob("*.c"), cwd=folder)
        printed += run(folder / "a.out").stdout
    assert b"blur: gaussian_blur\n" in printed and b"area 2\n" in printed


def test_the_configuration(example):
    (sample,), graph = samples("shipping.md", "json"), example / "edges.graph.json"
    graph.write_text(json.dumps(json.loads(graph.read_bytes()) | json.loads(sample)))
    assert pixloom("emit", graph).returncode == 0
    assert b"px_buffer blur_dst;" in (example / "build" / "edges" / "edges.h").read_bytes()
