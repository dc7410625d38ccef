"""When a workspace's code runs, and which version of it a graph gets."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.documents.workspace import Workspace
from tests.support import pixloom, write, write_kernels

ONES = {"image": np.ones((2, 3), np.uint8)}
SCALE = """
    {}
    @px.kernel
    def scale(src: px.Image[px.u8]) -> px.Image[px.u8]:
        {}
        return src * GAIN
"""


def using(folder, kernel):
    nodes = {"n": {"kernel": kernel, "in": {"src": "image"}}}
    tree = {"inputs": {"image": {}}, "nodes": nodes, "outputs": {"out": {"from": "n.dst"}}}
    return write(folder, "a.graph.json", **tree)


@pytest.mark.parametrize(
    ("file", "first_line", "in_the_kernel"),
    [
        ("gain.py", "from .gain import GAIN", "pass"),
        ("lib/__init__.py", "from .lib import GAIN", "pass"),
        ("lib/deep/gain.py", "from .lib.deep.gain import GAIN", "pass"),
        ("lib/gain.py", "", "from .lib.gain import GAIN"),
        ("gain.txt", "GAIN = int(open(__file__[:-6] + 'gain.txt').read()[7:])", "pass"),
    ],
)
def test_each_load_gets_the_folder_as_it_is_then(tmp_path, file, first_line, in_the_kernel):
    write_kernels(tmp_path, SCALE.format(first_line, in_the_kernel))
    (changing := tmp_path / "kernels" / file).parent.mkdir(parents=True, exist_ok=True)
    path, graphs = using(tmp_path, "workspace:scale"), []
    for gain in (2, 13, 14):
        changing.write_text(f"GAIN = {gain}\n")
        graphs.append(px.load(path, backend="reference"))
    assert [graph.run(ONES)["out"].max() for graph in graphs] == [2, 13, 14]
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_loop_kernel_keeps_its_source(tmp_path):
    source = """
        @px.loop
        def fill(src: px.Image[px.u8]) -> px.Image[px.u8]:
            dst = px.zeros_like(src)
            dst[0, 0] = {}
            return dst
    """
    graphs = []
    for value in (2, 13):
        write_kernels(tmp_path, source.format(value))
        graphs.append(px.load(using(tmp_path, "workspace:fill"), backend="reference"))
    assert [graph.run(ONES)["out"].max() for graph in graphs] == [2, 13]


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    write_kernels(tmp_path, SCALE.format("from .lib import GAIN", "pass"))
    (tmp_path / "common").mkdir()
    (tmp_path / "common" / "__init__.py").write_text("GAIN = 5")
    (tmp_path / "kernels" / "lib").symlink_to(tmp_path / "common")
    (tmp_path / "common" / "back").symlink_to(tmp_path / "kernels")
    files = [file.relative_to(tmp_path).as_posix() for file in Workspace(tmp_path).kernel_sources]
    assert files == ["kernels/lib/__init__.py", "kernels/own.py"]


def test_threads_that_load_at_once_all_get_the_whole_folder(tmp_path):
    log = f"open({str(tmp_path / 'log')!r}, 'a').write('x')"
    write_kernels(tmp_path, SCALE.format(f"import time; time.sleep(0.05); GAIN = 3; {log}", "pass"))
    path = using(tmp_path, "workspace:scale")
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda _: px.load(path, backend="reference").run(ONES), range(6))
    assert [each["out"].max() for each in results] == [3] * 6
    assert (tmp_path / "log").read_text() == "x"


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize("kernel", ["invert", "scale"])
def test_a_document_that_names_no_workspace_kernel_runs_none_of_its_code(tmp_path, kernel):
    write_kernels(tmp_path, SCALE.format(f"open({str(tmp_path / 'ran')!r}, 'w')", "pass"))
    np.save(tmp_path / "a.npy", ONES["image"])
    program = write(
        tmp_path,
        "a.program.json",
        inlets={"image": {"path": "a.npy"}},
        nodes={"n": {"graph": "a", "in": {"image": "image"}}},
        outlets={"out": {"from": "n.out"}},
    )
    using(tmp_path, kernel)
    faults = px.validate(program)
    assert ["'workspace:scale'" in fault.message for fault in faults] == [True] * (
        kernel == "scale"
    )
    with contextlib.suppress(px.DocumentError):
        px.load(program, backend="reference").run()
    commands = [["inspect"], ["run", "--out", "results"], ["emit", "--out", "c"]]
    commands += [
        ["emit", "--out", form, "--as", form] for form in ("model", "python") if not faults
    ]
    for command, *options in commands:
        done = pixloom(command, program, *options, cwd=tmp_path)
        assert bool(done.returncode) == bool(faults), done.stderr
    assert not (tmp_path / "ran").exists()
