"""A graph whose inputs have no type or sample is checked over the types that they could have."""

import json

import pytest

import pixloom as px
from pixloom.runtime.documents.registry import registry
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.model import validation
from pixloom.runtime.model.kernel_graphs import kernel_graph
from tests.support import pixloom, write, write_kernels


def node(kernel, params=None, **wires):
    return {"kernel": kernel, "params": params or {}, "in": wires}


def graph(folder, inputs, **nodes):
    return write(folder, "a.graph.json", inputs=inputs, nodes=nodes)


MIXED = {
    "real": node("convert", {"dtype": "f32"}, src="image"),
    "whole": node("convert", {"dtype": "u8"}, src="image"),
    "sum": node("add", a="real.dst", b="whole.dst"),
}


@pytest.mark.parametrize(
    "entry", [{}, {"dtype": "s16"}, {"channels": 7}, {"shape": [None, None]}, {"alpha": True}]
)
def test_a_fault_that_no_type_avoids(tmp_path, entry):
    (fault,) = px.validate(graph(tmp_path, {"image": entry}, **MIXED))
    assert (fault.place.node, fault.port, fault.convert_to) == ("sum", "b", "f32")
    assert fault.message.endswith("insert a convert node")


def test_no_model_file_is_made_of_it(tmp_path):
    path = graph(tmp_path, {"image": {}}, **MIXED)
    done = pixloom("emit", path, "--as", "model", "--out", tmp_path / "out")
    assert done.returncode and "sum.b: gets u8" in done.stderr


def test_faults_after_a_node_that_needs_colour_are_all_found(tmp_path):
    nodes = {
        "smooth": node("box_blur", src="image"),
        "gray": node("rgb_to_gray", src="smooth.dst"),
        "again": node("rgb_to_gray", src="gray.dst"),
        "narrow": node("convert", {"dtype": "u8"}, src="gray.dst"),
        "cut": node("threshold", {"level": 300}, src="narrow.dst"),
    }
    faults = px.validate(graph(tmp_path, {"image": {}}, **nodes))
    assert {(f.place.node, f.port) for f in faults} == {("again", "src"), ("cut", "level")}


def test_needs_that_contradict_each_other_name_the_type_that_was_tried(tmp_path):
    write(tmp_path, "one.graph.json", inputs={"image": {"channels": 1}})
    nodes = {
        "gray": node("rgb_to_gray", src="image"),
        "one": {"graph": "one", "in": {"image": "image"}},
    }
    (fault,) = px.validate(graph(tmp_path, {"image": {}}, **nodes))
    assert "(with image as a u8×3 image; no other type" in fault.message


def test_keys_that_contradict_each_other(tmp_path):
    (fault,) = px.validate(graph(tmp_path, {"image": {"dtype": "f32", "white": 4095}}))
    assert fault.message == "no type fits all of its keys"


def test_many_inputs_each_find_their_own_type(tmp_path):
    types = [("f32", 3), ("s16", 1), ("u16", 9), ("f64", 2), ("u8", 4), ("s32", 1)]
    inputs, nodes = {}, {}
    for i, (dtype, channels) in enumerate(types):
        write(tmp_path, f"g{i}.graph.json", inputs={"x": {"dtype": dtype, "channels": channels}})
        inputs[f"in{i}"] = {}
        nodes[f"flip{i}"] = node("flip", src=f"in{i}")
        nodes[f"use{i}"] = {"graph": f"g{i}", "in": {"x": f"flip{i}.dst"}}
    report = validation.check(graph(tmp_path, inputs, **nodes))
    assert report.faults == []
    assert "checked as a u16×9 image" in report.unchecked[2].message


@pytest.mark.long
def test_no_kernel_or_example_gets_a_false_fault(example):
    workspace = Workspace(example)
    # These can't run without a file, a fixed number of channels, or one of their optional inputs.
    needy = {"infer", "read_table", "read_camera", "to_image", "draw", "tag_poses"}
    for name in registry().kernels.keys() - needy:
        inputs = {port: {} for port in kernel_graph(workspace, name).sources}
        document = kernel_graph(workspace, name, None, inputs)
        assert validation.validate_document(document, workspace) == []
    for path in example.glob("*.graph.json"):
        tree = json.loads(path.read_bytes())
        path.write_text(json.dumps(tree | {"inputs": {name: {} for name in tree["inputs"]}}))
        assert px.validate(path) == []


def test_the_command_says_what_it_could_not_check(tmp_path):
    done = pixloom(
        "validate", graph(tmp_path, {"image": {}}, gray=node("rgb_to_gray", src="image"))
    )
    assert done.returncode == 0 and "no faults in what can be checked" in done.stdout
    assert "image: it has no type or sample, so it was checked as a u8×3 image" in done.stderr


TABLE_KERNEL = """
    @px.loop
    def total(rows: px.Table, weights: px.Image[px.f32]) -> px.Scalar[px.f32]:
        result = 0.0
        for i in range(px.count(rows)):
            result += weights[rows[i].y, rows[i].x] * rows[i].area
            {}
        return result
"""


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    "nonsense", ["result += undefined", "print(i)", "result = weights[0, 0, 0, 0]"]
)
def test_nonsense_in_a_kernel_that_takes_a_table(tmp_path, nonsense):
    file = write_kernels(tmp_path, TABLE_KERNEL.format(nonsense))
    user = graph(tmp_path, {"t": {}, "w": {}}, n=node("workspace:total", rows="t", weights="w"))
    for path in (file, user):
        assert [(fault.file, fault.line) for fault in px.validate(path)] == [(str(file), 9)]


def test_a_table_gets_the_columns_that_are_asked_for(tmp_path):
    write_kernels(tmp_path, TABLE_KERNEL.format("pass"))
    graph(tmp_path, {"t": {}, "w": {}}, n=node("workspace:total", rows="t", weights="w"))
    report = validation.check(tmp_path)
    assert report.faults == []
    assert "checked as a table of y, x, area;" in report.unchecked[0].message
