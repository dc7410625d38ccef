"""The C samples in docs/emit.md run as they are written."""

import re

from tests.emitted import STRICT, emit_file, run
from tests.support import EXAMPLE, ROOT

PAGE = (ROOT / "docs" / "emit.md").read_text(encoding="utf-8")


def samples(language):
    found = re.findall(rf"(?s)```{language}\n(.*?)```", PAGE)
    assert found
    return found


def test_the_c_samples(tmp_path):
    emit_file(EXAMPLE / "edges.graph.json", tmp_path, taps=["blur.dst"])
    run("gcc", "-c", "edges.c", cwd=tmp_path)
    for sample in samples("c"):
        (tmp_path / "sample.c").write_text(sample, encoding="utf-8")
        run("gcc", *STRICT, "-pthread", "sample.c", "edges.o", cwd=tmp_path)
        printed = run(tmp_path / "a.out").stdout
    assert b"blur: gaussian_blur\n" in printed
