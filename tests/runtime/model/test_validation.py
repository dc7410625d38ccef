"""One pass reports every fault, with its document, node and port."""

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.model import validation
from tests.support import write, write_kernels


def found(path):
    return {(f.place.document.name, f.place.node, f.port): f.message for f in px.validate(path)}


def node(kernel, params=None, **wires):
    return {"kernel": kernel, "params": params or {}, "in": wires}


@pytest.mark.long
def test_the_example_has_no_faults(example):
    assert px.validate(example) == []


def test_every_fault_is_reported_at_once(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((4, 6), np.uint8))
    np.save(tmp_path / "b.npy", np.zeros((4, 7), np.uint8))
    np.save(tmp_path / "f.npy", np.zeros((4, 6), np.float32))
    write_kernels(tmp_path, "import nothing_like_it", name="broken")
    write(tmp_path, "self.graph.json", nodes={"again": {"graph": "self"}})
    write(tmp_path, "future.graph.json", format=2, sparkles=True)
    write(tmp_path, "colour.graph.json", inputs={"image": {"channels": 3}})
    nodes = {
        "typo": node("gausian_blur", src="a"),
        "lost": {"graph": "colur"},
        "port": node("erode", {"sise": 3}, scr="a"),
        "key": node("erode", src="a") | {"parms": {}},
        "types": node("add", a="a", b="f"),
        "channels": node("rgb_to_gray", src="a"),
        "sizes": node("add", a="a", b="b"),
        "range": node("threshold", {"level": 300}, src="a"),
        "even": node("median_blur", {"size": 4}, src="a"),
        "hen": node("erode", src="egg.dst"),
        "egg": node("erode", src="hen.dst"),
        "output": node("erode", src="even.dts"),
        "inner": {"graph": "self"},
        "newer": {"graph": "future"},
        "grey": {"graph": "colour", "in": {"image": "a"}},
        "own": node("workspace:broken"),
    }
    inlets = {name: {"path": f"{name}.npy"} for name in ("a", "b", "f", "absent")}
    faults = found(write(tmp_path, "p.program.json", inlets=inlets, nodes=nodes, outlets={"o": {}}))
    here = "p.program.json"
    expected = {
        (here, "typo", None): "did you mean 'gaussian_blur'",
        (here, "lost", None): "did you mean 'colour'",
        (here, "port", "scr"): "did you mean 'src'",
        (here, "port", "sise"): "did you mean 'size'",
        (here, "port", "src"): "isn't wired",
        (here, "key", None): "did you mean 'params'",
        (here, "types", "b"): "gets f32 while 'a' gets u8",
        (here, "channels", "src"): "needs 3 or 4 channels, and gets 1",
        (here, "sizes", "b"): "6×4 and 7×4",
        (here, "range", "level"): "from 0 to 255",
        (here, "even", "size"): "odd",
        (here, "hen", "src"): "cycle",
        (here, "egg", "src"): "cycle",
        (here, "output", "src"): "did you mean 'dst'",
        ("self.graph.json", "again", None): "contains itself: self → self",
        ("future.graph.json", None, None): "newer",
        (here, "grey", "image"): "needs 3 channels",
        (here, "own", None): "broken.py fails to import",
        (here, "absent", None): "absent.npy",
        (here, "o", None): "nothing is wired",
    }
    assert faults.keys() == expected.keys()
    for key, text in expected.items():
        assert text in faults[key]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"programs": ["upsampel"]}, "did you mean 'upsample'"),
        ({"programs": ["upsample"], "targets": ["a53-linus"]}, "did you mean 'a53-linux'"),
        (
            {"programs": ["upsample"], "display": {"panes": [{"show": "upsample.image"}]}},
            "image_in",
        ),
    ],
)
def test_applications(example, change, message):
    (fault,) = px.validate(write(example, "a.app.json", **change))
    assert message in fault.message


BRANCHES = """
    T = TypeVar("T", px.u8, px.f32)

    @px.kernel
    def pick(
        src: px.Image[T],
        other: px.Image[T] | None = None,
        mode: Literal["a", "b"] = "a",
        fast: Annotated[bool, px.Structural] = False,
    ) -> px.Image[T]:
        red, green, blue = src
        if {}:
            {}
        return red
"""


@pytest.mark.parametrize(
    "condition", ["True", "mode == 'b'", "fast", "other is not None", "src.dtype is px.f32"]
)
def test_each_branch_that_a_kernels_signature_shows_is_traced(tmp_path, condition):
    (fault,) = px.validate(write_kernels(tmp_path, BRANCHES.format(condition, "red = nonsense")))
    assert (fault.place.node, fault.line) == ("pick", 15)


def test_a_kernel_may_refuse_a_combination(tmp_path):
    source = BRANCHES.format("fast and other is None", "raise ValueError('fast needs other')")
    assert px.validate(write_kernels(tmp_path, source)) == []


def test_a_kernel_that_takes_no_made_up_arguments_is_named(tmp_path):
    source = BRANCHES.format("mode == 'a'", "raise px.PortError('mode', 'choose b')")
    report = validation.check(write_kernels(tmp_path, source))
    (note,) = report.unchecked
    assert (report.faults, note.place.node) == ([], "pick")
    assert "mode: choose b" in note.message


def test_a_document_whose_ending_has_the_wrong_case_is_not_passed_over(tmp_path):
    write(tmp_path, "a.graph.json")
    write(tmp_path, "b.graph.JSON")
    assert "ends in .graph.json" in found(tmp_path)["b.graph.JSON", None, None]


def test_a_kernel_that_exits_does_not_end_the_check(tmp_path):
    (fault,) = px.validate(write_kernels(tmp_path, BRANCHES.format("True", "raise SystemExit(0)")))
    assert fault.line == 15
