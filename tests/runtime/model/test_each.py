"""A graph node that runs for each row of a table, on both back ends."""

import json
import os
import signal
import threading

import numpy as np
import pytest

import pixloom as px
from pixloom.app.previews.worker.evaluator import DocumentEvaluator
from pixloom.runtime.compiler.toolchain import cache
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.model.archive import open_file
from pixloom.runtime.model.validation import analyse
from tests import networks
from tests.batches import save
from tests.each import (
    HOSTS,
    crops,
    node,
    objects,
    some_boxes,
    write_hosts,
    write_inner,
    write_objects,
    write_outer,
    write_parts,
)
from tests.support import noise, pixloom, samples, write, write_kernels
from tests.windows import needs_posix

IMAGE = noise((48, 64))
WAYS = [{"backend": "reference"}, {"threads": 1}, {"threads": 2}, {"threads": 5}]
both = pytest.mark.parametrize("way", [WAYS[0], WAYS[3]], ids=str)


def run(path, listed, image=IMAGE, **way):
    return px.load(path, **way).run({"image": image, "list": listed})


def messages(path):
    return [str(fault) for fault in px.validate(path)]


def assert_arrays(actual, expected):
    assert isinstance(actual, list)
    assert len(actual) == len(expected)
    for a, b in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(a, b, strict=True)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("way", WAYS, ids=str)
def test_results_are_joined_in_row_order(tmp_path, way):
    graph = px.load(write_parts(tmp_path, "rows", "spots", "crop", "sum"), **way)
    for count in (0, 1, 2, 7, 0, 30 if "backend" in way else 300):
        listed = some_boxes(count, seed=count)
        results, parts = graph.run({"image": IMAGE, "list": listed}), crops(IMAGE, listed)
        rows, spots = results["rows"], results["spots"]
        assert rows.dtype.names == ("left", "top", "width", "height", "w", "sum")
        sums = [int(part.sum()) for part in parts]
        assert rows.tolist() == [(*listed[i], i / 4, sums[i]) for i in range(count)]
        assert results["sum"].tolist() == list(enumerate(sums))
        assert spots.dtype.names == ("row", "left", "top", "width", "height")
        found = [(i, x, y, 2, 1) for i, p in enumerate(parts) for y, x in np.argwhere(p > 200)]
        assert spots.tolist() == found
        assert_arrays(results["crop"], parts)


@both
def test_results_grow_past_their_first_capacity(tmp_path, way):
    write_inner(tmp_path, crop="cut.dst")
    image, listed = noise((250, 1000)), np.tile(np.int32([0, 0, 1000, 250]), (20, 1))
    assert_arrays(run(write_outer(tmp_path, "crop"), listed, image, **way)["crop"], [image] * 20)


def test_a_size_that_nothing_limits_gets_memory_as_it_needs(tmp_path):
    source = """
    @px.kernel
    def ramp(box: px.Table) -> px.Image[px.u8]:
        side = px.clamp(px.first(box).width, 1, 40000)
        x, y = px.coords(width=side, height=side)
        return ((x + y) & 255).astype(px.u8)
    """
    write_kernels(tmp_path, source, "more")
    write_inner(tmp_path, {"ramp": node("workspace:ramp", box="row")}, ramp="ramp.dst")
    listed = np.int32([[0, 0, 3, 1], [0, 0, 4200, 1]])
    ramps = run(write_outer(tmp_path, "ramp"), listed, threads=2)["ramp"]
    sides = [np.arange(n).astype(np.uint8) for n in (3, 4200)]
    assert_arrays(ramps, [side + side[:, None] for side in sides])


@both
def test_a_fault_names_its_node_and_the_first_row_that_has_one(tmp_path, way):
    graph, listed = px.load(write_parts(tmp_path), **way), some_boxes(20)
    listed[[11, 17], 3] = 13
    with pytest.raises(px.RunError, match=r"^parts.bright: row 11: .*unlucky \{\}"):
        graph.run({"image": IMAGE, "list": listed})
    listed[4, 0] = -7
    with pytest.raises(px.RunError, match=r"^parts.cut: row 4: the box starts at -7$"):
        graph.run({"image": IMAGE, "list": listed})
    assert len(graph.run({"image": IMAGE, "list": listed[:4]})["rows"]) == 4


@both
def test_with_no_rows_the_graph_does_not_run(tmp_path, way):
    write_inner(tmp_path, {"bright": node("workspace:bright", src="image")}, spots="bright.dst")
    graph, unlucky = px.load(write_outer(tmp_path, "spots"), **way), IMAGE[:13]
    assert len(graph.run({"image": unlucky, "list": some_boxes(0)})["spots"]) == 0
    with pytest.raises(px.RunError, match="row 0"):
        graph.run({"image": unlucky, "list": some_boxes(1)})


def test_a_tunable_inside_never_compiles(tmp_path, monkeypatch):
    graph, listed = px.load(write_parts(tmp_path)), some_boxes(5)
    before = graph.run({"image": IMAGE, "list": listed})["rows"]["sum"]
    monkeypatch.setattr(cache, "load", None)
    graph.set("parts.total.plus", 1000)
    assert (
        graph.run({"image": IMAGE, "list": listed})["rows"]["sum"].tolist()
        == (before + 1000).tolist()
    )


@both
def test_values_and_computed_tensors_come_in_from_outside(tmp_path, way):
    nodes = {
        "map": node("lookup", src="image", table="table"),
        "soft": node("box_blur", src="map.dst", size="size"),
        "total": node("workspace:total", src="soft.dst", plus="plus"),
        "mean": node("workspace:means", src="colour"),
    }
    table = {"dtype": "u8", "value": list(range(255, -1, -1))}
    write(
        tmp_path, "part.graph.json", inputs={"image": {}, "colour": {}}, nodes=nodes,
        variables={"plus": {"dtype": "s32", "value": 0}, "table": table},
        constants={"size": {"dtype": "s32", "value": 5}},
        outputs={"w": {"from": "total.dst"}, "top": {"from": "mean.dst"}},
    )  # fmt: skip
    source = """
    @px.kernel
    def means(src: px.Image[px.u8]) -> px.Scalar[px.s64]:
        return px.sum(src)

    @px.kernel
    def halves(src: px.Image[px.u8]) -> px.Image[px.u8]:
        return px.stack(src, src >> 1)
    """
    write_kernels(tmp_path, source, "more")
    wires = {"image": "image", "colour": "two.dst", "plus": "count.dst"}
    more = {
        "count": node("count_rows", src="find.dst"),
        "two": node("workspace:halves", src="image"),
        "parts": {"graph": "part", "each": "find.dst", "in": wires, "params": {"size": 1}},
    }
    rows = run(write_outer(tmp_path, "rows", more=more), some_boxes(3), **way)["rows"]
    assert rows.dtype.names == ("left", "top", "width", "height", "w", "top_0", "top_1")
    expected = (int((255 - IMAGE).sum()) + 3, int(IMAGE.sum()), int((IMAGE >> 1).sum()))
    assert rows[["w", "top_0", "top_1"]].tolist() == [expected] * 3


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("way", [WAYS[0], WAYS[1], WAYS[3]], ids=str)
def test_each_inside_each(tmp_path, way):
    nodes = {"total": node("workspace:total", src="cut.dst")}
    write_inner(tmp_path, nodes, "pair", sum="total.dst", crop="cut.dst")
    nodes = {
        "bright": node("workspace:bright", {"level": 240}, src="cut.dst"),
        "pairs": {"graph": "pair", "each": "bright.dst", "in": {"image": "cut.dst"}},
    }
    write_inner(tmp_path, nodes, sums="pairs.sum", pairs="pairs.crop")
    graph = px.load(write_outer(tmp_path, "sums", "pairs"), **way)
    for listed in (some_boxes(6), np.int32([[3, 4, 9, 8]])):
        results, sums, pairs = graph.run({"image": IMAGE, "list": listed}), [], []
        for i, part in enumerate(crops(IMAGE, listed)):
            padded = np.pad(part, ((0, 0), (0, 1)), "edge")
            for j, (y, x) in enumerate(np.argwhere(part > 240)):
                pairs.append(padded[y : y + 1, x : x + min(2, part.shape[1])])
                sums.append((i, j, pairs[-1].sum()))
        assert results["sums"].dtype.names == ("row", "inner_row", "sum")
        assert sums and results["sums"].tolist() == sums
        assert_arrays(results["pairs"], pairs)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("way", [WAYS[0], WAYS[1], WAYS[3]], ids=str)
def test_rows_keep_their_lists_and_texts(tmp_path, way):
    source = """
    @px.loop
    def outlines(src: px.Tensor[px.s32]) -> px.Table:
        found = px.table((100, 2000), name=str, points=list[px.Point], kind=["a", "b"])
        points = px.list(px.Point)
        for i in range(src.height):
            points.clear()
            for j in range(src[i, 2] - 1):
                points.append((i, j))
            found.append(name="é", points=points, kind=i % 2)
        return found

    @px.loop
    def twice(src: px.Table) -> px.Table:
        found = px.table((2, 100), points=list[px.Point], name=str)
        for row in src:
            found.append(row)
            found.append(row)
        return found
    """
    write_kernels(tmp_path, source, "more")
    nodes = {"twice": node("workspace:twice", src="row")}
    given = {"twice": {"from": "twice.dst"}}
    write(tmp_path, "part.graph.json", inputs={"row": {}, "image": {}}, nodes=nodes, outputs=given)
    more, listed = {"find": node("workspace:outlines", src="list")}, some_boxes(40)
    results = run(write_outer(tmp_path, "rows", "twice", more=more), listed, **way)
    points = [[(i, j) for j in range(width - 1)] for i, width in enumerate(listed[:, 2])]
    assert [cell.tolist() for cell in results["rows"]["points"]] == points
    assert results["rows"][["name", "kind"]].tolist() == [("é", "a"), ("é", "b")] * 20
    assert [cell.tolist() for cell in results["twice"]["points"][1::2]] == points
    assert results["twice"][["row", "name"]].tolist() == [(i // 2, "é") for i in range(80)]


def test_rows_feed_later_nodes(tmp_path):
    write_parts(tmp_path)
    more = {"sort": node("sort_table", {"column": "sum"}, src="parts.rows")}
    graph, listed = (
        px.load(write_outer(tmp_path, "crop", more=more), taps=["sort.dst"]),
        some_boxes(9),
    )
    sums = graph.run({"image": IMAGE, "list": listed})["sort.dst"]["sum"].tolist()
    expected = sorted(part.sum() for part in crops(IMAGE, listed))
    assert sums in (expected, expected[::-1])


def test_a_tensor_inside_has_no_one_value(tmp_path):
    graph = px.load(write_parts(tmp_path))
    graph.run({"image": IMAGE, "list": some_boxes(2)})
    with pytest.raises(px.RunError, match="for each row of parts"):
        graph.tensor("parts.cut.dst").numpy()


def test_a_bypassed_node_passes_its_table_on(tmp_path):
    write_parts(tmp_path)
    parts = {"graph": "part", "each": "find.dst", "in": {"image": "image"}, "bypass": True}
    results = run(write_outer(tmp_path, "rows", "crop", more={"parts": parts}), some_boxes(2))
    assert results["rows"].dtype.names[-1] == "w"
    np.testing.assert_array_equal(results["crop"], IMAGE)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"each": "image"}, "parts.each: needs a table, and gets a u8 image"),
        ({"each": "fnd.dst"}, "parts.each: unknown node 'fnd'; did you mean 'find'?"),
        ({"each": "parts.rows"}, "parts: it is in a cycle"),
        ({"in": {"image": "image", "row": "find.dst"}}, "parts.row: `each` gives the graph its"),
        ({"in": {}}, "parts.image: this input isn't wired"),
        ({"graph": None, "kernel": "erode"}, "parts.each: only a graph can run for each row"),
    ],
)
def test_faults_of_the_node(tmp_path, more, message):
    write_parts(tmp_path)
    parts = {"graph": "part", "each": "find.dst", "in": {"image": "image"}} | more
    found = messages(write_outer(tmp_path, "rows", more={"parts": parts}))
    assert any(message.partition(": ")[2] in each for each in found), found
    assert all(each.startswith("all.graph.json: parts") for each in found), found


def test_state_inside_is_refused_by_name(tmp_path):
    write_inner(tmp_path, {"last": node("delay", src="image")}, a="last.dst")
    assert messages(write_outer(tmp_path, "a")) == [
        "part.graph.json: last: it keeps state from frame to frame, so it can't run for each row "
        "of parts; move it out of this graph"
    ]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("way", [WAYS[0], WAYS[1], WAYS[3]], ids=str)
def test_host_kernels_run_once_for_each_row_in_order(tmp_path, way):
    graph = px.load(write_hosts(tmp_path), **way)
    calls = 0
    for count in (3, 0, 1, 40):
        listed = some_boxes(count, seed=count)
        results = graph.run({"image": IMAGE, "list": listed})
        turned = [part[::-1, ::-1] for part in crops(IMAGE, listed)]
        assert_arrays(results["crop"], turned)
        assert results["rows"]["sum"].tolist() == [int(part.sum()) for part in turned]
        codes = [(i, part[0].tobytes().hex(), calls + i) for i, part in enumerate(turned)]
        assert results["codes"].tolist() == codes
        calls += count


@both
def test_a_host_kernel_s_fault_names_the_rows_and_the_next_frame_is_sound(tmp_path, way):
    write_hosts(tmp_path)
    (tmp_path / "part.graph.json").rename(tmp_path / "pair.graph.json")
    nodes = {
        "turn": node("workspace:turned", src="cut.dst"),
        "find": node("connected_components", src="turn.dst"),
        "small": node("workspace:narrowed", src="find.blobs"),
        "pairs": {"graph": "pair", "each": "small.dst", "in": {"image": "turn.dst"}},
    }
    write_inner(tmp_path, nodes, crop="pairs.crop")
    graph, image = px.load(write_outer(tmp_path, "crop"), **way), np.zeros((30, 30), np.uint8)
    image[2:4, 2:5], image[6:9, 1:3], image[12:25, 2] = noise((2, 3)) | 1, 7, 9
    with pytest.raises(px.RunError, match=r"parts.pairs.turn: row 1: row 0: .*too tall"):
        graph.run({"image": image, "list": np.int32([[0, 0, 9, 10], [0, 0, 9, 26]])})
    found = graph.run(
        {"image": image, "list": np.int32([[0, 0, 9, 10], [9, 9, 5, 5], [0, 0, 9, 5]])}
    )
    assert_arrays(found["crop"], [image[6:9, 1:3], image[2:4, 2:5], image[2:4, 2:5]])


def test_the_editor_shows_a_host_kernel_s_row_beside_all_rows(tmp_path):
    write_kernels(tmp_path, HOSTS, "hosts")
    image, parts = objects(3)
    save(tmp_path / "in.png", image)
    path = write_objects(tmp_path)
    tree = json.loads((tmp_path / "one.graph.json").read_text(encoding="utf-8"))
    tree["nodes"]["turn"] = node("workspace:turned", src="cut.dst")
    tree["nodes"]["lit"]["in"]["src"] = "turn.dst"
    write(tmp_path, "one.graph.json", **tree)
    evaluator = DocumentEvaluator(1)
    evaluator.update(*open_file(path))
    shown = evaluator.compute(["parts.rows", "parts.turn.dst"])
    assert not shown.faults
    assert shown.arrays["parts.rows"]["lit"].tolist() == [part.size for part in parts]
    np.testing.assert_array_equal(shown.arrays["parts.turn.dst"], parts[0][::-1, ::-1])


def test_a_network_classifies_each_object(tmp_path):
    network = networks.classifier(tmp_path / "net.onnx")
    nodes = {
        "cut": node("crop", src="image", box="row"),
        "small": node("resize", {"width": 32, "height": 32, "method": "linear"}, src="cut.dst"),
        "real": node("convert", {"dtype": "f32"}, src="small.dst"),
        "planes": node("to_nchw", src="real.dst"),
        "net": node("infer", {"model": "net.onnx"}, input_1="planes.dst"),
        "best": node("top_k", {"k": 1}, src="net.logits"),
    }
    write_inner(tmp_path, nodes, classes="best.dst", fed="planes.dst")
    path = write_outer(tmp_path, "classes", "fed")
    tree = json.loads(path.read_text(encoding="utf-8"))
    tree["inputs"]["image"]["channels"] = 3
    path.write_text(json.dumps(tree), encoding="utf-8")
    image = noise((48, 64, 3))
    results = run(path, some_boxes(6), image)
    scores = [networks.onnx_runtime(network, {"input.1": fed}) for fed in results["fed"]]
    assert results["classes"]["row"].tolist() == list(range(6))
    np.testing.assert_allclose(results["classes"]["score"], [s.max() for s in scores], rtol=1e-5)


def test_only_an_output_takes_a_sequence(tmp_path):
    write_parts(tmp_path)
    (found,) = messages(write_outer(tmp_path, "rows", more={"e": node("erode", src="parts.crop")}))
    assert found.startswith("all.graph.json: e.src: gets a sequence")


def test_the_workspace_is_valid_and_the_builder_makes_the_same_node(tmp_path):
    path = write_parts(tmp_path)
    assert messages(tmp_path) == []
    builder = px.Builder.open(path)
    again = builder.each(builder["find"], "part", "again", image=builder["image"])
    assert builder.document.tree["nodes"]["again"] == builder.document.tree["nodes"]["parts"]
    builder.output("more", again["rows"])
    results = px.Graph(builder.document).run({"image": IMAGE, "list": some_boxes(3)})
    assert results["more"].tolist() == results["rows"].tolist()
    builder.remove("find")
    assert "each" not in builder.document.tree["nodes"]["again"]


@pytest.mark.parametrize(
    "nodes",
    [
        {"cut": node("crop", src="image", box="row")},
        {"cut": node("crop", src="image", box="row", pose="row")},
        {"cut": node("rectify", src="image", polygon="row")},
        {"cut": node("crop", src="image", x="row", width="row")},
        {"cut": {"graph": "part", "each": "row", "in": {"image": "image"}}},
    ],
)
def test_an_inner_graph_is_valid_by_itself(tmp_path, nodes):
    write_parts(tmp_path)
    source = "cut.crop" if "graph" in nodes["cut"] else "cut.dst"
    assert messages(write_inner(tmp_path, nodes, "alone", result=source)) == []


def test_a_vast_image_needs_no_vast_scratch(tmp_path):
    """Each thread would otherwise have room for a crop of the whole image, several times."""
    library = DocumentLibrary(
        analyse(*open_file(write_parts(tmp_path, "rows", "crop"))).model, "all", (), False
    )
    assert library.scratch_bytes({"image": (40_000, 40_000), "list": (9, 4)}, 16) < 2 << 30


@needs_posix
def test_ctrl_c_ends_the_rows_midway(tmp_path, request):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    source = """
    @px.loop
    def spin(box: px.Table) -> px.Scalar[px.s32]:
        n = 0
        while box[0].left == 1:
            n = (n + 1) % 7
        return n
    """
    write_kernels(tmp_path, source, "more")
    write_inner(tmp_path, {"spin": node("workspace:spin", box="row")}, n="spin.dst")
    graph, listed = px.load(write_outer(tmp_path, "rows"), threads=3), np.ones((9, 4), np.int32)
    graph.run({"image": IMAGE, "list": 2 * listed})
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        graph.run({"image": IMAGE, "list": listed})
    assert len(graph.run({"image": IMAGE, "list": 2 * listed})["rows"]) == 9


def test_it_is_listed_and_inspected(tmp_path):
    graph = px.load(path := write_parts(tmp_path))
    graph.run({"image": IMAGE, "list": some_boxes(3)})
    assert (graph.tensor("crop").shape, len(list(graph.tensor("crop")))) == ((3,), 3)
    assert graph.node("parts").outputs["rows"].numpy().shape == (3,)
    assert graph.tensor("parts.sum").numpy()["row"].tolist() == [0, 1, 2]
    done = pixloom("inspect", path, "--passes")
    assert done.returncode == 0 and "call each" in done.stdout, done.stderr


def test_the_manual_s_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (code,), (entry,), names = samples("each.md", "python"), samples("each.md", "json"), {}
    exec(code, names)  # noqa: S102
    assert json.loads(entry)["holes"] == names["every"].document.tree["nodes"]["holes"]
