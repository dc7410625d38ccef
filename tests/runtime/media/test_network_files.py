"""A network is read once, with every file of its external data."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import pixloom as px
from pixloom.runtime.media.networks import network_files, open_network, self_contained
from tests import networks

X = np.ones((1, 1, 32, 32), np.float32)
ONE_FILE = {"save_as_external_data": True, "location": "net.data"}
A_FILE_EACH = {"save_as_external_data": True, "all_tensors_to_one_file": False}


def save(folder, gain, **options):
    """(x × gain + gain) - 1: with a weight, a constant node and a weight in a subgraph."""
    for old in folder.iterdir():
        if old.suffix != ".json":
            old.unlink()
    info = helper.make_tensor_value_info("z", onnx.TensorProto.FLOAT, X.shape)
    body = [helper.make_node("Sub", ["b", "inner"], ["z"])]
    branch = helper.make_graph(body, "branch", [], [info], [numpy_helper.from_array(X, "inner")])
    nodes = [
        ("Mul", ["x", "gain"], "a", {}),
        ("Constant", [], "offset", {"value": numpy_helper.from_array(X * gain, "offset")}),
        ("Add", ["a", "offset"], "b", {}),
        ("If", ["yes"], "y", {"then_branch": branch, "else_branch": branch}),
    ]
    weights, ports = {"gain": X * gain, "yes": np.array(True)}, ({"x": X.shape}, {"y": X.shape})
    path = folder / "net.onnx"
    return networks.save_onnx(path, nodes, *ports, weights, convert_attribute=True, **options)


@pytest.mark.parametrize("options", [{}, ONE_FILE, A_FILE_EACH])
def test_a_loaded_graph_keeps_its_network(tmp_path, options):
    save(tmp_path, 2, **options)
    built = px.Builder(tmp_path / "a.graph.json")
    network = built.node("infer", model="net.onnx", x=built.input("x"))
    built.output("y", built.node("convert", src=network["y"], dtype="f32"))
    graph = px.load(built.save())
    save(tmp_path, 5, **options)
    assert graph.run({"x": X})["y"].max() == 3
    assert px.load(built.document.path).run({"x": X})["y"].max() == 9
    (tmp_path / "net.onnx").unlink()
    graph.variables["convert.dtype"] = "s16"
    graph.postrun()
    graph.prerun()
    assert graph.run({"x": X})["y"].max() == graph.tensor("infer.y").numpy().max() == 3


@pytest.mark.parametrize("options", [{}, ONE_FILE, A_FILE_EACH])
def test_every_file_is_listed_and_packed(tmp_path, options):
    path = save(tmp_path, 2, **options)
    assert network_files(path)[0] == path
    assert sorted(network_files(path)) == sorted(tmp_path.iterdir())
    assert networks.onnx_runtime(self_contained(path), {"x": X}).max() == 3


def test_a_change_of_the_weights_alone_is_a_new_network(tmp_path):
    before = open_network(path := save(tmp_path, 2, **ONE_FILE))
    assert open_network(path) is before
    (tmp_path / "net.data").write_bytes(bytes((tmp_path / "net.data").stat().st_size))
    assert open_network(path).digest != before.digest
    assert px.load(path).run({"x": X})["y"].max() == 0


def test_weights_that_are_missing_short_or_elsewhere_are_named(tmp_path):
    path = save(tmp_path, 2, **ONE_FILE)
    (tmp_path / "net.data").write_bytes(b"short")
    with pytest.raises(px.MediaError, match=r"net\.data lacks the weights"):
        px.load(path).prerun()
    (tmp_path / "net.data").unlink()
    with pytest.raises(px.MediaError, match=r"net\.data can't be read"):
        px.load(path)
    path.write_bytes(path.read_bytes().replace(b"net.data", b"../a.bin"))
    with pytest.raises(px.MediaError, match="outside its folder"):
        px.load(path)


@pytest.mark.parametrize("suffix", ["onnx", "tflite"])
def test_a_folder_and_an_empty_file_are_named_as_such(tmp_path, suffix):
    (tmp_path / f"folder.{suffix}").mkdir()
    (tmp_path / f"blank.{suffix}").touch()
    for name, message in (("folder", "can't be read"), ("blank", "is empty")):
        with pytest.raises(px.MediaError, match=f"{name}.{suffix} {message}"):
            open_network(tmp_path / f"{name}.{suffix}")
