"""Tensors, nodes, buffers, values and threads of a loaded graph."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.compiler import toolchain
from tests import networks
from tests.support import EXAMPLE, REPLICATE, noise, opencv_edges, photo, write_kernels

RGB = photo()[100:164, 200:290].copy()


@pytest.fixture
def graph():
    with px.load(EXAMPLE / "edges.graph.json") as loaded:
        yield loaded


def blurred(rgb):
    return cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (5, 5), 0, **REPLICATE)


def test_prerun_leaves_nothing_to_compile_and_a_new_shape_works(graph, monkeypatch):
    assert graph.tensor("gradient.dx").shape == (-1, -1)
    graph.prerun({"image": RGB.shape})
    monkeypatch.setattr(toolchain, "compile_library", None)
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


def test_bound_buffers_are_used_where_they_lie(graph):
    frame, edges, blur = np.zeros_like(RGB), bytearray(64 * 90), np.empty((64, 90), np.uint8)
    graph.tensor("image").bind(frame)
    graph.tensor("edges").bind(edges)
    graph.tensor("blur.dst").bind(blur)
    graph.prerun()
    for rgb in (RGB, RGB[::-1], 255 - RGB):
        frame[...] = rgb
        assert graph.run()["blur.dst"] is blur
        assert bytes(edges) == opencv_edges(frame).tobytes()
        np.testing.assert_array_equal(blur, blurred(frame))
    with pytest.raises(px.RunError, match="needs 5760 bytes"):
        graph.tensor("edges").bind(bytearray(5))
    with pytest.raises(px.RunError, match="is uint8, and the buffer is float64"):
        graph.tensor("edges").bind(np.empty((64, 90)))
    graph.close()
    edges.clear()  # refused while anything still holds the memory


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


def test_a_fused_tensor_is_of_the_last_run(graph):
    small, large = RGB.copy(), photo()
    graph.run({"image": small})
    small[...] = 0
    graph.variables["level"], graph.variables["blur.size"] = 10, 3
    np.testing.assert_array_equal(graph.tensor("blur.dst"), blurred(RGB))
    np.testing.assert_array_equal(
        graph.tensor("mask.dst"), graph.tensor("narrow.dst").numpy().__gt__(80) * 255
    )
    graph.variables["blur.size"] = 5
    graph.run({"image": large})
    np.testing.assert_array_equal(graph.tensor("blur.dst"), blurred(large))
    graph.run({"image": large})
    graph.run({"image": large})
    large[...] = large[::-1]
    with pytest.raises(px.RunError, match="'image' has changed since the last run"):
        graph.tensor("blur.dst").numpy()


def test_a_small_change_of_a_large_input_is_noticed_and_then_harmless():
    graph, frame = px.load(EXAMPLE / "edges.graph.json"), np.zeros((300, 400, 3), np.uint8)
    graph.run({"image": frame})
    frame[100:103, 200:203] = 255
    with pytest.raises(px.RunError, match="'image', or the result 'edges', has changed"):
        graph.tensor("blur.dst").numpy()
    for _ in range(2):
        expected = blurred(frame)
        graph.run({"image": frame})["edges"][...] = 7
        frame += 1
        np.testing.assert_array_equal(graph.tensor("blur.dst"), expected)


def delayed(folder):
    built = px.Builder(folder / "delayed.graph.json")
    late = built.node("delay", "late", src=built.input("image"))
    built.output("before", built.node("dilate", "grow", src=late, size=1))
    built.output("mask", built.node("threshold", "cut", src=built["image"], level=5))
    return px.load(built.save())


def test_state_and_values_survive_a_new_trace(tmp_path):
    graph = delayed(tmp_path)
    frames = [np.full((4, 5), n, np.uint8) for n in range(10, 60, 10)]
    graph.run({"image": frames[0]})
    graph.variables["cut.level"] = 25
    graph.prerun()
    assert graph.run({"image": frames[1]})["before"][0, 0] == 10
    graph.variables["grow.size"] = 3
    results = graph.run({"image": frames[2]})
    assert (results["before"][0, 0], results["mask"][0, 0]) == (20, 255)
    assert graph.tensor("late.dst").numpy()[0, 0] == 20
    with pytest.raises(px.DocumentError, match="must be from 1 to 255"):
        graph.variables["grow.size"] = 0
    assert graph.run({"image": frames[0]})["before"][0, 0] == 30
    results = graph.run({"image": frames[1].astype(np.uint16)})
    assert (results["before"][0, 0], results["mask"][0, 0]) == (20, 0)
    graph.variables["cut.level"] = 300
    with pytest.raises(px.DocumentError, match="must be from 0 to 255"):
        graph.run({"image": frames[1]})
    graph.reset()
    assert graph.run({"image": frames[4].astype(np.uint16)})["before"][0, 0] == 50


def test_values_of_every_kind_change_with_no_compile(tmp_path, monkeypatch):
    built = px.Builder(tmp_path / "values.graph.json")
    values = {"整数": 3, "real": 0.5, "flag": True, "text": "héllo 世界", "grid": np.eye(2)}
    for name, value in values.items():
        built.output(f"{name} out", built.variable(name, value))
    np.save(tmp_path / "block.npy", noise((2, 1, 3, 4), "int16"))
    block = built.constant("block", dtype=px.s16, path="block.npy", layout="NCHW")
    built.output("sum", built.node("add", a=block, b=built.input("x", px.s16, shape=[])))
    graph = px.load(built.save())
    expected = (noise((2, 1, 3, 4), "int16").astype(int) + 2).clip(max=32767)
    np.testing.assert_array_equal(graph.run({"x": 2})["sum"], expected)
    assert (graph.tensor("sum").layout, graph.tensor("x").shape) == ("NCHW", ())
    monkeypatch.setattr(toolchain, "compile_library", None)
    changed = {"整数": -4, "real": 2.25, "flag": False, "text": "שלום", "grid": np.ones((2, 2))}
    graph.variables.update(changed)
    results = graph.run({"x": 2})
    for name, value in changed.items():
        np.testing.assert_array_equal(results[f"{name} out"], value)
        np.testing.assert_array_equal(graph.tensor(name), value)
    assert graph.variables.keys() == changed.keys()
    with pytest.raises(px.RunError, match="needs s16, and gets f64"):
        graph.run({"x": 2.5})


def test_an_integer_plus_a_float_names_both_types(tmp_path):
    built = px.Builder(tmp_path / "mixed.graph.json")
    built.output("sum", built.node("add", a=built.constant("a", [1]), b=built.constant("b", [1.0])))
    with pytest.raises(px.DocumentError, match="gets f32 while 'a' gets s32"):
        px.Graph(built.document)


def test_a_builder_edits_and_never_replaces_unasked(example):
    with pytest.raises(px.PixloomError, match="exists"):
        px.Builder(example / "edges.graph.json").save()
    built = px.Builder.open(example / "edges.graph.json")
    built.set(built["mask"], level=60)
    built.remove("level")
    with pytest.raises(px.PixloomError, match="did you mean 'channels'"):
        built.input("more", px.u8, chanels=3)
    edges = px.load(built.save()).run({"image": RGB})["edges"]
    np.testing.assert_array_equal(edges, opencv_edges(RGB, 60))


def test_futures_and_changes_keep_their_order(graph):
    futures = []
    for level in range(20, 120, 10):
        graph.variables["level"] = level
        futures += [(level, graph.run({"image": RGB}, block=False)) for _ in range(3)]
    failed = graph.run({}, block=False)
    graph.postrun()
    assert isinstance(failed.exception(0), px.RunError)
    for level, future in futures:
        np.testing.assert_array_equal(future.result(0)["edges"], opencv_edges(RGB, level))


def test_threads_share_a_graph(graph):
    images = [photo()[: 100 + 30 * i, : 400 - 7 * i] for i in range(6)] * 10
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda image: graph.run({"image": image})["edges"], images))
    for image, edges in zip(images, results, strict=True):
        np.testing.assert_array_equal(edges, opencv_edges(np.ascontiguousarray(image)))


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


def test_the_version_check():
    px.require_version(px.__version__)
    for other in ("99", "0.0.1", f"{px.__version__[:-1]}99", "new"):
        with pytest.raises(px.PixloomError, match=f"{px.__version__} is installed"):
            px.require_version(other)


def test_an_onnx_file_has_the_same_calls(tmp_path):
    path, blob = networks.classifier(tmp_path / "net.onnx"), noise((2, 3, 32, 32), "float32")
    with px.load(path) as net:
        assert [node.operation for node in net.nodes][:2] == ["Conv", "Relu"]
        assert net.input_nodes[0].attributes == {"strides": [2, 2]}
        assert net.tensor("/conv/out").shape == (-1, 6, 15, 15)
        logits = np.empty((2, 4), np.float32)
        net.tensor("input.1").bind(blob)
        net.outputs["logits"].bind(logits)
        net.prerun()
        assert net.tensor("/conv/out").shape == (2, 6, 15, 15)
        net.run(block=False).result()
        np.testing.assert_allclose(logits, networks.onnx_runtime(path, {"input.1": blob}), 1e-5)
        product = net.tensor("features").numpy() @ net.tensor("dense").numpy()
        np.testing.assert_allclose(product, logits, 1e-4)
        with pytest.raises(px.RunError, match="needs float32, and gets float64"):
            net.run({"input.1": blob.astype(float)})
        with pytest.raises(px.RunError, match=r"needs the shape \(batch, 3, 32, 32\)"):
            net.run({"input.1": blob[0]})


def test_a_tflite_file_runs_by_itself(tmp_path):
    net, image = px.load(networks.tflite_squarer(tmp_path / "n.tflite")), noise((1, 4, 6, 3), "f4")
    assert net.inputs["serving:0"].layout == "NHWC"
    np.testing.assert_array_equal(net.run({"serving:0": image})["squares"], image**2)


def test_running_networks_leaves_no_telemetry(tmp_path):
    """With telemetry on, ONNX Runtime writes a device's identifier and a queue of events."""
    (home := tmp_path / "home").mkdir()
    files = networks.classifier(tmp_path / "a.onnx"), networks.tflite_squarer(tmp_path / "a.tflite")
    own = ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME")
    env = {k: v for k, v in os.environ.items() if k not in own}
    env |= {"HOME": str(home), "TMPDIR": str(home)}
    script = "import sys, pixloom; [pixloom.load(file).prerun() for file in sys.argv[1:]]"
    subprocess.run([sys.executable, "-c", script, *files], env=env, check=True)
    assert not list(home.rglob("*"))
