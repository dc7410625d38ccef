"""Makes a workspace that names the subject of photos with a pretrained ResNet-18.

    pip install huggingface_hub safetensors scikit-image
    python scripts/classify_example.py FOLDER

It downloads the weights of timm/resnet18.a1_in1k (47 MB, Apache 2.0) and lays them out as an ONNX
graph, so it needs no PyTorch.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import helper, numpy_helper
from safetensors.numpy import load_file
from skimage import data, io

import pixloom as px

NETWORK = "timm/resnet18.a1_in1k"
LABELS = "microsoft/resnet-50"
"""The network's own files don't name ImageNet's classes, and this model's do."""
CREDITS = """The photos come from scikit-image, and both are CC0.

- cat.png: Chelsea the cat, by Stefan van der Walt.
- coffee.png: by Rachel Michetti, courtesy of Pikolo Espresso Bar.
"""


def resnet18(weights: dict[str, np.ndarray], side: int) -> onnx.ModelProto:
    nodes, used = [], set()

    def node(op: str, name: str, inputs: list[str], *own: str, **attributes: Any) -> str:
        names = [f"{name}.{key}" for key in own]
        used.update(names)
        nodes.append(helper.make_node(op, [*inputs, *names], [name], name, **attributes))
        return name

    def convolved(source: str, conv: str, norm: str, stride: int = 1) -> str:
        pads = [weights[f"{conv}.weight"].shape[-1] // 2] * 4
        node("Conv", conv, [source], "weight", strides=[stride] * 2, pads=pads)
        statistics = ("weight", "bias", "running_mean", "running_var")
        return node("BatchNormalization", norm, [conv], *statistics)

    x = node("Relu", "act1", [convolved("image", "conv1", "bn1", 2)])
    x = node("MaxPool", "maxpool", [x], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{stage}.{i}" for stage in (1, 2, 3, 4) for i in (0, 1)):
        halves = f"{block}.downsample.0.weight" in weights
        y = convolved(x, f"{block}.conv1", f"{block}.bn1", 2 if halves else 1)
        y = convolved(node("Relu", f"{block}.act1", [y]), f"{block}.conv2", f"{block}.bn2")
        if halves:
            x = convolved(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = node("Relu", f"{block}.act2", [node("Add", f"{block}.sum", [x, y])])
    x = node("Flatten", "features", [node("GlobalAveragePool", "global_pool", [x])])
    node("Gemm", "fc", [x], "weight", "bias", transB=1)
    ports = {"image": ["batch", 3, side, side], "fc": ["batch", len(weights["fc.bias"])]}
    first, last = (
        [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s)] for n, s in ports.items()
    )
    held = [numpy_helper.from_array(weights[name], name) for name in sorted(used)]
    graph = helper.make_graph(nodes, "resnet18", first, last, held)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def write_documents(folder: Path, training: dict[str, Any]) -> None:
    side, graph = training["input_size"][-1], px.Builder(folder / "classify.graph.json")
    photo = graph.input("photo", px.u8, channels=3, sample="photos/cat.png")
    centre = graph.node(
        "resize_crop", "centre", src=photo, width=side, height=side, keep=training["crop_pct"],
        method="area",
    )  # fmt: skip
    mean = [round(255 * value, 3) for value in training["mean"]]
    scale = [round(1 / (255 * value), 7) for value in training["std"]]
    normal = graph.node("mean_scale", "normal", src=centre, mean=mean, scale=scale)
    planes = graph.node("to_nchw", "planes", src=normal)
    network = graph.node("infer", "network", model="resnet18.onnx", image=planes)
    shares = graph.node("softmax", "shares", src=network["fc"])
    graph.output("best", graph.node("top_k", "rank", src=shares, k=3, labels="labels.txt"))
    graph.save()
    program = px.Builder(folder / "classify.program.json")
    process = program.graph("classify", photo=program.inlet("photos", "photos", "rgb8"))
    program.outlet("subjects", process["best"], "csv")
    program.save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a new or an empty folder")
    folder = parser.parse_args().folder
    if any(folder.glob("*")):
        parser.error(f"{folder} isn't empty")
    own, other = (
        json.loads(Path(hf_hub_download(name, "config.json")).read_bytes())
        for name in (NETWORK, LABELS)
    )
    training = own["pretrained_cfg"]
    weights = load_file(hf_hub_download(NETWORK, "model.safetensors"))
    (folder / "photos").mkdir(parents=True)
    onnx.save(resnet18(weights, training["input_size"][-1]), folder / "resnet18.onnx")
    names = [other["id2label"][str(index)] for index in range(own["num_classes"])]
    (folder / "labels.txt").write_text("\n".join(names) + "\n", "utf-8")
    io.imsave(folder / "photos" / "cat.png", data.chelsea())
    io.imsave(folder / "photos" / "coffee.png", data.coffee())
    (folder / "CREDITS.md").write_text(CREDITS, "utf-8")
    write_documents(folder, training)


if __name__ == "__main__":
    main()
