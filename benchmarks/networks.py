"""Times networks against ONNX Runtime, and against LiteRT with XNNPACK.

`python -m benchmarks.networks [CASE...] [--threads N...] [--model FILE]...`. A case is a part of
a row's name: `yunet`, `vww`, `resnet8`, `faces`, `decoding` or `compile`. `--model` adds a file
of your own, such as ResNet-18. A ratio is the rival's time over Pixloom's, and the difference is
the largest one between their results: in steps for integers, and as a share of the peak for floats.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import pixloom as px
from benchmarks.timing import interleaved, photo
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.ir.dtypes import BY_NUMPY
from pixloom.runtime.media.networks import NetworkPort, library, open_network
from scripts.network_example import YUNET_PORTS

SAMPLES = Path(__file__).absolute().parents[2] / "shared" / "samples" / "networks"
YUNET = SAMPLES / "yunet_n_320_320.onnx"
OPEN_SIDE = 320
"""The height and the width of an input that leaves them open."""
FACE_SCORE, FACE_OVERLAP = 0.6, 0.3

Run = Callable[[], list[np.ndarray]]


def sample(port: NetworkPort) -> np.ndarray:
    """The example's photo in a port's shape, layout and type."""
    shape = [d if isinstance(d, int) else OPEN_SIDE if i else 1 for i, d in enumerate(port.dims)]
    height, width, channels = [*shape[2:], shape[1]] if port.layout == "NCHW" else shape[1:]
    pixels = photo(width, height)[..., :channels].astype(np.int32) - 128 * (port.dtype == np.int8)
    ordered = pixels.transpose(2, 0, 1) if port.layout == "NCHW" else pixels
    return np.ascontiguousarray(ordered[None], port.dtype)


def pixloom(model: Path, array: np.ndarray, threads: int) -> Run:
    built = px.Builder(model.with_name("benchmark.graph.json"))
    port = open_network(model).inputs[0]
    source = built.input("image", BY_NUMPY[array.dtype], shape=array.shape, layout=port.layout)
    takes, gives = ports(model)
    network = built.node("infer", model=model.name, **{takes[0]: source})
    for index, name in enumerate(gives):
        built.output(f"result{index}", network[name])
    graph, given = px.Graph(built.document, threads=threads), {"image": array}
    results = graph.run(given)
    return lambda: list(graph.run(given, out=results).values())


def ports(model: Path) -> tuple[list[str], list[str]]:
    """The names of the inputs and the outputs that an `infer` node has for this file."""
    signature = Workspace(model.parent).kernel("infer").signature_for({"model": model})
    return list(signature.inputs), list(signature.outputs)


def onnx_runtime(model: Path, array: np.ndarray, threads: int) -> Run:
    runtime = library("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Its threads spin during a run as usual, but not on into the next rival's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = runtime.InferenceSession(model, options, ["CPUExecutionProvider"])
    given = {session.get_inputs()[0].name: array}
    return lambda: session.run(None, given)


def litert(model: Path, array: np.ndarray, threads: int) -> Run:
    """XNNPACK is its default delegate."""
    interpreter = library("ai_edge_litert.interpreter").Interpreter(str(model), num_threads=threads)
    interpreter.allocate_tensors()
    given = interpreter.get_input_details()[0]["index"]
    wanted = [port["index"] for port in interpreter.get_output_details()]

    def run() -> list[np.ndarray]:
        interpreter.set_tensor(given, array)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in wanted]

    return run


def difference(ours: list[np.ndarray], theirs: list[np.ndarray]) -> float:
    return max(
        np.abs(a.astype(float) - b).max() / (np.abs(b).max() if b.dtype.kind == "f" else 1)
        for a, b in zip(ours, theirs, strict=True)
    )


def row(name: str, threads: int, rivals: Mapping[str, Callable[[], Any]], note: str) -> None:
    (_, ours), (rival, theirs) = interleaved(rivals, rounds=5).items()
    cells = f"{ours * 1e3:.3f} | {rival} {theirs * 1e3:.3f} | {theirs / ours:.2f}×"
    print(f"| {name} | {threads} | {cells} | {note} |", flush=True)


def alone(model: Path, threads: int) -> None:
    array = sample(open_network(model).inputs[0])
    name, rival = ("ONNX Runtime", onnx_runtime) if model.suffix == ".onnx" else ("LiteRT", litert)
    rivals = {"Pixloom": pixloom(model, array, threads), name: rival(model, array, threads)}
    row(model.stem, threads, rivals, f"{difference(*(run() for run in rivals.values())):.2g}")


def face_graph(threads: int) -> px.Graph:
    built = px.Builder(YUNET.with_name("benchmark.graph.json"))
    frame = built.input("frame", px.u8, channels=3)
    small = built.node("resize", src=frame, width=OPEN_SIDE, height=OPEN_SIDE, method="linear")
    planes = built.node("to_nchw", src=built.node("mean_scale", src=small, scale=[1]))
    network = built.node("infer", model=YUNET.name, input=planes)
    heads = {f"{a}_{n}": network[f"{b}_{n}"] for a, b in YUNET_PORTS.items() for n in (8, 16, 32)}
    found = built.node("decode_heads", image=small, min_score=FACE_SCORE, **heads)
    best = built.node("non_max_boxes", src=found, overlap=FACE_OVERLAP)
    back = built.node("unletterbox", src=best, image=frame, boxed=small, made_by="resize")
    built.output("faces", back)
    return px.Graph(built.document, threads=threads)


def faces(threads: int) -> None:
    """Both get the frame as BGR, and shrink it to the same size."""
    frame, size = cv2.resize(photo(1024, 576)[:, :, ::-1], (1920, 1080)), (OPEN_SIDE, OPEN_SIDE)
    graph = face_graph(threads)
    cv2.setNumThreads(threads)
    detector = cv2.FaceDetectorYN.create(str(YUNET), "", size, FACE_SCORE, FACE_OVERLAP)
    rivals = {
        "Pixloom": lambda: graph.run({"frame": frame})["faces"],
        "OpenCV": lambda: detector.detect(cv2.resize(frame, size))[1],
    }
    counts = " and ".join(str(len(run())) for run in rivals.values())
    row("1080p to faces", threads, rivals, f"{counts} faces")


def decoding() -> None:
    """YOLOv8's output for 80 classes, with 50 boxes that pass, against the usual NumPy lines."""
    raw = np.random.default_rng(0).random((1, 84, 8400), np.float32) * np.float32(0.2)
    raw[0, 9, ::168] = 0.9
    built = px.Builder("benchmark.graph.json")
    source = built.input("raw", px.f32, shape=raw.shape)
    built.output("boxes", built.node("decode_boxes", src=source))
    graph = px.Graph(built.document, threads=1)

    def with_numpy() -> tuple[np.ndarray, ...]:
        passing = raw[0][:, raw[0, 4:].max(0) > 0.25]
        return passing[4:].argmax(0), passing[:2] - passing[2:4] / 2, passing[2:4]

    rivals = {"Pixloom": lambda: graph.run({"raw": raw})["boxes"], "NumPy": with_numpy}
    row(
        "decoding YOLOv8", 1, rivals, f"{len(rivals['Pixloom']())} and {len(with_numpy()[0])} boxes"
    )


def first_run() -> None:
    """Print the seconds from loading YuNet to its first result. Python's imports don't count."""
    library("onnx")
    start = time.perf_counter()
    pixloom(YUNET, sample(open_network(YUNET).inputs[0]), os.cpu_count() or 1)
    print(f"YuNet's first compile, from an empty cache: {time.perf_counter() - start:.2f} s")


def first_compile() -> None:
    """In a new process, which has nothing in memory either."""
    command = [sys.executable, "-c", "import benchmarks.networks as n; n.first_run()"]
    with tempfile.TemporaryDirectory() as cache:
        subprocess.run(command, env=os.environ | {"PIXLOOM_CACHE": cache}, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--model", type=Path, action="append", default=[], metavar="FILE")
    asked = parser.parse_args()

    def is_wanted(name: str) -> bool:
        return not asked.cases or any(case in name for case in asked.cases)

    print("| Case | Threads | Pixloom, ms | Rival, ms | Ratio | Difference |")
    print("| --- " * 6 + "|")
    models = [*sorted(SAMPLES.glob("*")), *(model.absolute() for model in asked.model)]
    for model in (model for model in models if is_wanted(model.stem)):
        for threads in asked.threads:
            alone(model, threads)
    for threads in asked.threads * is_wanted("faces"):
        faces(threads)
    if is_wanted("decoding"):
        decoding()
    if is_wanted("compile"):
        first_compile()


if __name__ == "__main__":
    main()
