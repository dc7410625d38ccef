"""A classifier over a folder, from its workspace and from its model file."""

import numpy as np
import onnxruntime
import pytest

from pixloom.runtime.model.archive import open_file, pack
from tests import networks
from tests.batches import contents, rows, run, save, statuses
from tests.support import noise, write


@pytest.mark.long
def test_a_labelled_table_from_a_network(tmp_path):
    labels, folder = ["cat", "собака", "=owl", "fox"], tmp_path / "workspace"
    folder.mkdir()
    network = networks.classifier(folder / "net.onnx")
    (folder / "labels.txt").write_text("\n".join(labels), encoding="utf-8")
    session = onnxruntime.InferenceSession(network)
    expected = []
    for number in range(4):
        pixels = noise((32, 32, 3), seed=number) >> np.array([number, 3 - number, 1], np.uint8)
        save(folder / "in" / f"{number}.png", pixels)
        blob = pixels.transpose(2, 0, 1)[None].astype(np.float32)
        best = np.argsort(-session.run(None, {"input.1": blob})[0][0])[:4]
        expected += [(f"{number}.png", labels[i].replace("=", "'=")) for i in best]
    nodes = {
        "real": {"kernel": "convert", "params": {"dtype": "f32"}, "in": {"src": "photo"}},
        "planes": {"kernel": "to_nchw", "in": {"src": "real.dst"}},
        "net": {
            "kernel": "infer",
            "params": {"model": "net.onnx"},
            "in": {"input_1": "planes.dst"},
        },
        "best": {
            "kernel": "top_k",
            "params": {"k": 4, "labels": "labels.txt"},
            "in": {"src": "net.logits"},
        },
    }
    program = write(
        folder,
        "name.program.json",
        inlets={"photo": {"path": "in", "as": "rgb8"}},
        nodes=nodes,
        outlets={"names": {"from": "best.dst", "type": "csv"}},
    )
    run(program, tmp_path / "out")
    assert [(row["file"], row["label"]) for row in rows(tmp_path / "out/names.csv")] == expected

    model = tmp_path / "name.pxm"
    model.write_bytes(pack(*open_file(program)))
    for status in ("done", "current"):
        report = run(model, tmp_path / "packed", "--in", f"photo={folder / 'in'}")
        assert set(statuses(report).values()) == {status}
    assert contents(tmp_path / "packed") == contents(tmp_path / "out")

    (folder / "labels.txt").write_text("a\nb\nc\nd")
    run(program, tmp_path / "out")
    assert {row["label"] for row in rows(tmp_path / "out/names.csv")} == set("abcd")
