"""Makes an example workspace around a network's file, which is copied into it.

    python scripts/network_example.py faces yunet.onnx FOLDER
    python scripts/network_example.py wake vww_96_int8.tflite FOLDER

`faces` takes a YuNet face detector, and `wake` the int8 visual wake words network of MLPerf Tiny.
"""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path

import cv2

import pixloom as px
from pixloom.runtime.media.networks import NetworkPort, open_network, self_contained

IMAGES = Path(__file__).absolute().parent.parent / "resources" / "example" / "images"
PHOTOS = ("astronaut.png", "astronaut_tilted.jpg", "desk.jpg")
CREDITS = """The astronaut is Eileen Collins, in a photo by NASA that is in the public domain.
The desk is drawn by a script of Pixloom's. The network's file has its own licence.
"""
OPEN_SIDE = 320
"""Of the image that a network gets, where its file leaves that open."""
YUNET_PORTS = {"scores": "cls", "objectness": "obj", "boxes": "bbox", "points": "kps"}


def image_size(port: NetworkPort) -> dict[str, int]:
    if port.dims is None or port.layout is None:
        raise px.MediaError(f"its input {port.name!r} is no image")
    sides = port.dims[2:] if port.layout == "NCHW" else port.dims[1:3]
    height, width = (side if isinstance(side, int) else OPEN_SIDE for side in sides)
    return {"width": width, "height": height}


def face_graph(folder: Path, model: Path, size: dict[str, int]) -> px.Builder:
    graph = px.Builder(folder / "faces.graph.json")
    photo = graph.input("photo", px.u8, channels=3, sample="photos/astronaut.png")
    small = graph.node("letterbox", "small", src=photo, **size)
    bgr = graph.node("reorder_channels", "bgr", src=small)
    real = graph.node("mean_scale", "real", src=bgr, scale=[1])
    planes = graph.node("to_nchw", "planes", src=real)
    network = graph.node("infer", "network", model=model.name, input=planes)
    heads = {
        f"{ours}_{stride}": network[f"{theirs}_{stride}"]
        for ours, theirs in YUNET_PORTS.items()
        for stride in (8, 16, 32)
    }
    least = graph.variable("min_score", 0.7, px.f32, range=[0.05, 1])
    found = graph.node("decode_heads", "decode", image=small, min_score=least, **heads)
    best = graph.node("non_max_boxes", "best", src=found, overlap=0.3)
    faces = graph.node("unletterbox", "back", src=best, image=photo, boxed=small)
    graph.output("faces", faces)
    graph.output("marked", graph.node("draw", "mark", src=photo, shapes=faces, radius=2))
    return graph


def faces(folder: Path, model: Path) -> None:
    for name in PHOTOS:
        shutil.copyfile(IMAGES / name, folder / "photos" / name)
    face_graph(folder, model, image_size(open_network(model).inputs[0])).save()
    program = px.Builder(folder / "faces.program.json")
    process = program.graph("faces", "find", photo=program.inlet("photos", "photos", "rgb8"))
    program.outlet("faces", process["faces"], "csv")
    program.outlet("marked", process["marked"])
    program.save()


def wake(folder: Path, model: Path) -> None:
    """`wake` takes frames of the network's size, as a small camera gives, and `any_size` any."""
    file = open_network(model)
    size = image_size(file.inputs[0])
    for name in PHOTOS:
        small = cv2.resize(cv2.imread(IMAGES / name), [*size.values()], None, 0, 0, cv2.INTER_AREA)
        cv2.imwrite((folder / "photos" / name).with_suffix(".png"), small)
    graph = px.Builder(folder / "wake.graph.json")
    shape = size["height"], size["width"]
    frame = graph.input("frame", px.u8, channels=3, shape=shape, sample="photos/astronaut.png")
    # `convert` would subtract in floating point.
    signed = graph.node("formula", "signed", a=frame, formula="a - 128", dtype="s8")
    network = graph.node("infer", "network", model=model.name, **{file.inputs[0].name: signed})
    scores = network[file.outputs[0].name]
    graph.output("best", graph.node("top_k", "rank", src=scores, k=1, names=["nobody", "person"]))
    graph.save()
    for name in ("wake", "any_size"):
        program = px.Builder(folder / f"{name}.program.json")
        frames = program.inlet("photos", "photos", "rgb8")
        if name == "any_size":
            frames = program.node("resize_crop", "small", src=frames, method="area", **size)
        program.outlet("seen", program.graph("wake", "look", frame=frames)["best"], "csv")
        program.save()


EXAMPLES = {"faces": faces, "wake": wake}


def make(example: str, model: Path, folder: Path) -> None:
    """Raises PixloomError if the network doesn't suit the example, and then has written nothing."""
    open_network(model.absolute())
    with tempfile.TemporaryDirectory() as name:
        draft = Path(name)
        (draft / "photos").mkdir()
        (draft / "CREDITS.md").write_text(CREDITS, "utf-8")
        (draft / model.name).write_bytes(self_contained(model.absolute()))
        EXAMPLES[example](draft, draft / model.name)
        if faults := px.validate(draft / f"{example}.graph.json"):
            raise px.DocumentError(faults)
        folder.mkdir(parents=True, exist_ok=True)
        for item in draft.iterdir():
            shutil.move(item, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("example", choices=EXAMPLES)
    parser.add_argument("model", type=Path, help="the network's .onnx or .tflite file")
    parser.add_argument("folder", type=Path, help="a new or an empty folder")
    asked = parser.parse_args()
    if asked.folder.is_file() or any(asked.folder.glob("*")):
        parser.error(f"{asked.folder} isn't a new or an empty folder")
    try:
        make(asked.example, asked.model, asked.folder)
    except px.PixloomError as error:
        parser.error(f"{asked.example} can't be made from {asked.model}:\n{error}")


if __name__ == "__main__":
    main()
