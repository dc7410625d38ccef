"""`pixloom inspect --passes`."""

import re

from pixloom.runtime.compiler.planner import PASSES
from tests.each import write_parts
from tests.support import EXAMPLE, pixloom, write


def test_it_shows_the_ir_after_each_pass():
    done = pixloom("inspect", EXAMPLE / "edges.program.json", "--passes")
    _, *parts = re.split(r"==== edges.program.json: (\w+) ====\n", done.stdout)
    texts = dict(zip(parts[::2], parts[1::2], strict=True))
    assert list(texts) == ["trace", *(each.__name__ for each in PASSES)]
    assert "= array('photo')" in texts["trace"]
    assert texts["split_channels"] == "(no change)\n"
    assert "ring of 5 rows" in texts["schedule"]
    assert ": u16 = load_widened(" in texts["vectorise"]


def test_it_shows_the_job_inside_a_node_with_each(tmp_path):
    done = pixloom("inspect", write_parts(tmp_path), "--passes")
    passes = re.findall(r"==== \S+, each row of parts: (\w+) ====", done.stdout)
    assert passes == ["trace", *(each.__name__ for each in PASSES)], done.stderr


def test_an_input_with_no_type_is_named(tmp_path):
    nodes = {"blur": {"kernel": "box_blur", "in": {"src": "image"}}}
    ends = {"inputs": {"image": {}}, "outputs": {"out": {"from": "blur.dst"}}}
    done = pixloom("inspect", write(tmp_path, "g.graph.json", nodes=nodes, **ends), "--passes")
    assert done.returncode == 1
    assert "image: its type isn't known" in done.stderr
