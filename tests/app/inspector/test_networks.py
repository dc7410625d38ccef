"""A network's node says how it runs, and lists its layers."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from pixloom.runtime.documents.document import BlockId
from tests import networks
from tests.app.user import wait_until
from tests.support import EXAMPLE, write


@pytest.mark.long
def test_layers_obstacles_and_scales_in_the_real_window(start, tmp_path):
    def infer(model, **wires):
        return {"kernel": "infer", "params": {"model": model}, "in": wires}

    def select(name):
        user.canvas.drawing.select([BlockId("nodes", name)])
        wait_until(lambda: user.inspector.rows.fields["model"] and user.previews.client.idle)

    shutil.copy(EXAMPLE / "images" / "astronaut.png", tmp_path / "photo.png")
    networks.classifier(tmp_path / "net.onnx")
    networks.tflite_quantised(tmp_path / "bytes.tflite")
    shape = [1, 3, 32, 32]
    networks.save_onnx(
        tmp_path / "odd.onnx", [("Hardmax", ["x"], "y", {})], {"x": shape}, {"y": shape}
    )
    nodes = {
        "small": {
            "kernel": "resize",
            "params": {"width": 32, "height": 32},
            "in": {"src": "photo"},
        },
        "scaled": {"kernel": "mean_scale", "in": {"src": "small.dst"}},
        "planes": {"kernel": "to_nchw", "in": {"src": "scaled.dst"}},
        "net": infer("net.onnx", input_1="planes.dst"),
        "odd": infer("odd.onnx", x="planes.dst"),
        "unwired": infer("bytes.tflite"),
    }
    write(tmp_path, "net.program.json", inlets={"photo": {"path": "photo.png"}}, nodes=nodes)
    user = start(tmp_path, "net.program.json")
    assert len(user.faults) == 1

    select("odd")
    assert user.inspector.notes.text() == (
        "It runs on ONNX Runtime, since Pixloom doesn't compile Hardmax (in the layer 'hardmax0')."
    )
    select("unwired")
    lines = ["x: scale 0.05, zero point -3", "y: scale 0.00390625, zero point -128"]
    assert user.inspector.notes.text().splitlines() == lines

    select("net")
    assert user.inspector.notes.isHidden()
    user.inspector.rows.fields["tap_layer"].button.click()
    menu = QApplication.activePopupWidget()
    (relu,) = (action for action in menu.actions() if action.text() == "relu\tRelu: f32 1×6×15×15")
    relu.trigger()
    menu.close()
    shown = wait_until(lambda: user.previews.panes.pictures.get("net.layer")).array
    assert shown.shape == (1, 6, 15, 15) and np.min(shown) == 0 < np.max(shown)
    stage = user.previews.panes.stage
    wait_until(lambda: stage.name == "net.layer" and stage.view.layer)
    np.testing.assert_array_equal(stage.view.layer.image[16:, 16:31], shown[0, 4])
    stage.point_at(QPointF(18.5 / 47, 19.5 / 31))
    assert stage.readout.text() == f"channel 4  x 2  y 3  =  {shown[0, 4, 3, 2]!s}"
