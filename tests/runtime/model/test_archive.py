"""Model files, and `pixloom inspect`."""

import json
import shutil
import zipfile

import msgspec
import numpy as np
import pytest

import pixloom as px
from pixloom.app.cli import main
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.model.archive import open_file, pack
from pixloom.runtime.model.pxm import schema
from pixloom.runtime.model.pxm.kernels import StoredKernel, store
from pixloom.runtime.model.trace import node_arguments
from tests import networks
from tests.kernels.cases import KERNELS, QUICK, case
from tests.support import EXAMPLE, assert_same, long_but, noise, opencv_edges, photo, write_kernels

OWN = """
T = TypeVar("T", px.u8, px.u16)

@px.kernel
def echo(src: px.Image[T], gain: Annotated[int, px.Range(0, 4)] = 1,
         reach: Annotated[int, px.Structural] = 1) -> px.Image[T]:
    state = px.State(src)
    state.keep(src.at(reach, 0, outside=3))
    return (state.previous + src * gain + px.amax(src)) >> 2

@px.loop
def bright(src: px.Image[px.u8], level: px.u8 = 200) -> px.Table:
    found = px.table(5000, x=px.s32, side=["left", "right"])
    for x in range(src.width):
        if src[0, x] > level:
            found.append(x=x, side=2 * x // src.width)
    return found

@px.host
def flip(src: px.Image[px.u8]) -> px.Image[px.u8]:
    return src[::-1]
"""


def shipped(path, folder):
    """The model file, alone in a folder, after its workspace is gone."""
    folder.mkdir()
    (model := folder / "it.pxm").write_bytes(pack(*open_file(path)))
    shutil.rmtree(path.parent)
    return model


def inspect(capsys, *words):
    with pytest.raises(SystemExit) as stop:
        main(["inspect", *map(str, words)])
    assert stop.value.code == 0
    return capsys.readouterr().out


def test_a_program_runs_without_its_workspace(example, tmp_path):
    model = shipped(example / "edges.program.json", tmp_path / "far")
    assert b"astronaut" not in zipfile.ZipFile(model).read("model.json")
    graph = px.load(model, settings={"level": 60})
    edges = graph.run({"photo": photo()})["edges"]
    np.testing.assert_array_equal(edges, opencv_edges(photo(), 60))
    assert graph.tensor("find.blur.dst").shape == edges.shape


def test_workspace_kernels_travel_as_ir(example, tmp_path):
    write_kernels(example, OWN)
    np.save(example / "offset.npy", noise((9, 30)) // 4)
    built = px.Builder(example / "own.graph.json")
    offset = built.constant("offset", dtype=px.u8, path="offset.npy")
    first = built.node("add", a=built.input("image", px.u8, channels=1), b=offset)
    once = built.node("workspace:echo", "once", src=first, gain=built.variable("gain", 2))
    twice = built.node("workspace:echo", "twice", src=once, reach=2)
    built.output("big", built.graph("upsample", image=twice)["result"])
    built.output("rows", built.node("workspace:bright", "find", src=twice))
    built.output("same", built.node("workspace:flip", "skipped", src=twice))
    built.document.tree["nodes"]["skipped"]["bypass"] = True
    source = px.load(built.save())
    assert pack(*open_file(built.document.path)) == pack(*open_file(built.document.path))
    model = shipped(built.document.path, tmp_path / "far")
    loaded = px.load(model)
    for seed in range(3):
        frame = {"image": noise((9, 30), seed=seed)}
        assert_same(results := loaded.run(frame), source.run(frame))
        for graph in (loaded, source):
            graph.variables.update({"gain": 3 - seed, "find.level": 100, "twice.gain": 2})
    assert len(results["rows"])
    with pytest.raises(px.DocumentError, match="emit it again"):
        loaded.variables["twice.reach"] = 3
    assert b"def " not in zipfile.ZipFile(model).read("model.json")


@pytest.mark.parametrize(
    "name", long_but([n for n in KERNELS if KERNELS[n].kind != "host"], *QUICK)
)
def test_any_kernel_survives_as_ir(name, monkeypatch):
    sample = case(name, 9, 7)
    graph = sample.load(backend="reference")
    expected, node = graph.run(sample.inputs), graph.flat.nodes["node"]
    tree = json.dumps(msgspec.to_builtins(store(node.kernel, [node_arguments(graph.model, node)])))
    stored, kernel = (
        StoredKernel(name, msgspec.convert(json.loads(tree), schema.Kernel)),
        Workspace.kernel,
    )
    monkeypatch.setattr(Workspace, "kernel", lambda w, n: stored if n == name else kernel(w, n))
    assert_same(sample.load(backend="reference").run(sample.inputs), expected)


def test_a_workspace_host_kernel_is_refused_by_name(example):
    write_kernels(example, OWN)
    built = px.Builder(example / "own.graph.json")
    image = built.input("image", px.u8, channels=1)
    built.output("out", built.node("workspace:flip", "turn", src=image))
    with pytest.raises(px.DocumentError, match=r"turn: .*host kernel 'flip'"):
        pack(*open_file(built.save()))


def test_a_network_and_its_labels_travel(example, tmp_path):
    networks.classifier(example / "net.onnx", save_as_external_data=True, size_threshold=0)
    (example / "labels.txt").write_text("a\nb\nc\nd\n")
    built = px.Builder(example / "name.graph.json")
    blob = built.node("to_nchw", src=built.node("mean_scale", src=built.input("image")))
    net = built.node("infer", model=built.constant("file", "net.onnx"), input_1=blob)
    built.output("best", built.node("top_k", src=net["logits"], labels="labels.txt"))
    frame = {"image": photo()[:32, :32]}
    expected = px.load(built.save()).run(frame)
    assert_same(px.load(shipped(built.document.path, tmp_path / "far")).run(frame), expected)


def test_damage_is_reported(tmp_path):
    content, path = pack(*open_file(EXAMPLE / "upsample.graph.json")), tmp_path / "it.pxm"
    flipped = bytes(byte ^ (at == 200) for at, byte in enumerate(content))
    for damaged in (b"", b"{}", content[: len(content) // 2], flipped):
        path.write_bytes(damaged)
        with pytest.raises(px.DocumentError, match=r"it\.pxm: this model file is damaged"):
            px.load(path)
    path.write_bytes(content)
    text = zipfile.ZipFile(path).read("model.json").decode()
    for old, new, message in [
        ('"tile"', '"load"', "damaged"),
        ('"u8"', '["u8"]', "damaged"),
        ('"across": 2', '"across": 3', "damaged"),
        ('{"format": 2', '{"format": 3', "upgrade Pixloom"),
    ]:
        assert old in text
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("model.json", text.replace(old, new))
        with pytest.raises(px.DocumentError, match=message):
            px.load(path)


def test_inspect_gives_the_keys_of_nnrt(capsys):
    model = json.loads(inspect(capsys, EXAMPLE / "edges.program.json", "--json"))
    tensors, nodes = model["allTensors"], model["nodes"]
    (photo_in,), (edges,) = ([tensors[i] for i in model[k]] for k in ("inputIndex", "outputIndex"))
    assert (model["name"], photo_in["dims"], edges["type"]) == ("edges", [512, 512, 3], "u8")
    mask = next(node for node in nodes if node["operation"] == "threshold")
    assert [tensors[i]["data"] for i in mask["inputIndex"]] == [None, 80]
    assert [graph["name"] for graph in model["subGraph"]] == ["edges", "find"]
    for graph in model["subGraph"]:
        assert graph["nodeIndices"] == list(range(7))
        assert (graph["inputIndices"], graph["outputIndices"]) == ([0], model["outputIndex"])
    rows = [line.split() for line in inspect(capsys, EXAMPLE / "edges.graph.json").splitlines()]
    assert [
        "2",
        "gradient",
        "sobel",
        "size=3",
        'border="replicate"',
        "border_value=0.0",
        "blur.dst",
        "gradient.dx,",
        "gradient.dy",
    ] in rows


def test_inspect_opens_models_and_networks(capsys, example, tmp_path):
    model = shipped(example / "upsample.program.json", tmp_path / "far")
    listed = json.loads(inspect(capsys, model, "--json"))
    assert listed["nodes"][0]["operation"] == "workspace:upsample"
    assert listed["allTensors"][-1]["dims"] == [-1, -1]
    listed = json.loads(inspect(capsys, networks.classifier(tmp_path / "net.onnx"), "--json"))
    conv = [listed["allTensors"][i] for i in listed["nodes"][0]["inputIndex"]]
    assert (conv[0]["format"], np.shape(conv[1]["data"])) == ("NCHW", (6, 3, 3, 3))
