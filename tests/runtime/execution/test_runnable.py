"""The calls that graphs and networks share: preparing, running and listing."""

import threading

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.compiler.toolchain import zig
from tests.support import EXAMPLE, opencv_edges, photo, write_kernels

RGB = photo()[100:164, 200:290].copy()


def test_prerun_leaves_nothing_to_compile_and_a_new_shape_works(graph, monkeypatch):
    assert graph.tensor("gradient.dx").shape == (-1, -1)
    graph.prerun({"image": RGB.shape})
    monkeypatch.setattr(zig, "compile_library", None)
    dx = graph.tensor("gradient.dx")
    assert (dx.shape, dx.dtype, dx.nbytes, dx.layout) == ((64, 90), np.int16, 64 * 90 * 2, None)
    graph.inputs["image"].shape = (20, 30, 3)
    assert dx.shape == graph.outputs["edges"].shape == (20, 30)
    np.testing.assert_array_equal(graph.run({"image": RGB})["edges"], opencv_edges(RGB))
    assert dx.shape == (64, 90)
    graph.postrun()
    with pytest.raises(px.RunError, match="no value"):
        dx.numpy()
    with pytest.raises(px.RunError, match="follows from the inputs"):
        dx.shape = (1, 1)


def test_nodes_list_their_operations_and_tensors():
    program = px.load(EXAMPLE / "edges.program.json")
    assert [n.operation for n in program.nodes[:3]] == ["rgb_to_gray", "gaussian_blur", "sobel"]
    assert [n.name for n in program.input_nodes] == ["find.gray"]
    assert [n.name for n in program.output_nodes] == ["find.thicken"]
    mask = program.node("find.mask")
    assert {p: t.name for p, t in mask.inputs.items()} == {
        "src": "find.narrow.dst",
        "level": "find.level",
    }
    assert mask.inputs["level"].numpy() == 80 == program.variables["find.mask.level"]
    assert program.node("find.blur").attributes["size"] == 5
    program.prerun()
    assert program.tensor("find.edges").shape == photo().shape[:2]


VIEWS = {
    "crop": lambda a: a[3:40, 5:50],
    "upside down": lambda a: a[::-1],
    "mirrored": lambda a: a[:, ::-1],
    "every other": lambda a: a[::2, ::2],
    "Fortran": np.asfortranarray,
}


@pytest.mark.parametrize("backend", ["native", "reference"])
@pytest.mark.parametrize("view", VIEWS)
def test_views_in_and_out(view, backend):
    graph = px.load(EXAMPLE / "edges.graph.json", backend=backend)
    whole = np.full((64, 90), 7, np.uint8)
    image, out = VIEWS[view](RGB.copy()), VIEWS[view](whole)
    for _ in range(2):
        graph.run({"image": image}, out={"edges": out})
        np.testing.assert_array_equal(out, opencv_edges(np.ascontiguousarray(image)))
        image //= 2
    assert view == "Fortran" or (whole != 7).sum() == out.size


def test_wrong_arrays_are_named(graph):
    frame, out = RGB.copy(), np.empty((64, 90), np.uint8)
    graph.run({"image": frame}, {"edges": out})
    for inputs, outs, message in [
        ({"image": RGB.astype(np.float32)}, None, "'image' needs u8, and gets f32"),
        ({"image": RGB[:, :, 0]}, None, "needs 3 channels, and gets 1"),
        ({"image": RGB[None]}, None, "'image'.*4-D"),
        ({"image": RGB[:0]}, None, "can't be empty"),
        ({"image": None}, None, "'image'.*object"),
        ({"imag": RGB}, None, "did you mean 'image'"),
        ({}, None, "'image' is missing"),
        (RGB, None, "by name"),
        ({"image": RGB}, {"edge": out}, "did you mean 'edges'"),
        ({"image": RGB}, {"edges": out[1:]}, r"shape \(64, 90\), and is uint8 of shape \(63, 90"),
        ({"image": RGB}, {"edges": []}, "must be a NumPy array"),
        ({"image": frame}, {"edges": frame[:, :, 0]}, "overlaps 'image'"),
    ]:
        with pytest.raises(px.RunError, match=message):
            graph.run(inputs, outs)
    graph.run({"image": frame}, {"edges": out})
    out.flags.writeable = False
    with pytest.raises(px.RunError, match="read-only"):
        graph.run({"image": frame}, {"edges": out})


def test_a_run_releases_the_gil(tmp_path):
    """The kernel says that it has started, and ends only once Python has answered."""
    write_kernels(
        tmp_path,
        """
        @px.loop
        def wait(flag: px.Image[px.u8]) -> px.Image[px.u8]:
            dst = px.zeros_like(flag)
            turns = 0
            while turns < 3_000_000_000:
                turns += 1
                dst[0, turns & 1] = flag[0, turns & 1] + 1
                if dst[0, 0] > 1:
                    break
            return dst
        """,
    )
    built = px.Builder(tmp_path / "wait.graph.json")
    built.output("seen", built.node("workspace:wait", flag=built.input("flag")))
    graph, flag = px.Graph(built.document), np.zeros((1, 2), np.uint8)
    graph.run({"flag": flag + 1})
    threading.Timer(0.05, flag.fill, [1]).start()
    assert graph.run({"flag": flag})["seen"][0, 0] == 2


def test_masked_elements_are_not_taken_for_pixels(graph):
    with pytest.raises(px.RunError, match="masked elements"):
        graph.run({"image": np.ma.masked_less(RGB, 100)})
    unmasked = graph.run({"image": np.ma.masked_array(RGB)})["edges"]
    np.testing.assert_array_equal(unmasked, opencv_edges(RGB))


def test_a_prepared_run_sees_every_change_since_the_last(graph):
    image, edges = RGB.copy(), np.empty(RGB.shape[:2], np.uint8)
    graph.tensor("image").bind(image)
    graph.tensor("edges").bind(edges)
    for _ in range(2):
        image[:] = image[::-1].copy()
        assert graph.run()["edges"] is edges
        np.testing.assert_array_equal(edges, opencv_edges(image))
        assert not (graph.tensor("mask.dst").numpy() & ~edges).any()
    graph.set("level", 255)
    assert not graph.run()["edges"].any()
    edges.flags.writeable = False
    with pytest.raises(px.RunError, match="read-only"):
        graph.run()
    edges.flags.writeable = True
    graph.run()
    image.shape = (90, 64, 3)
    with pytest.raises(px.RunError, match="must be uint8 of shape"):
        graph.run()
