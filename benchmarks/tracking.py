"""Times `find_foreground` against OpenCV's MOG2, scores both, and counts objects on a belt.

`python -m benchmarks.tracking`. Both models have their defaults, and neither looks for shadows. The
F-score is of the raw mask against the belt's true one.
"""

from __future__ import annotations

import itertools
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import av
import cv2
import numpy as np

import pixloom as px
from benchmarks import belt_scene
from benchmarks.timing import EXAMPLE

PEOPLE = Path(__file__).parents[2] / "shared" / "samples" / "opencv" / "vtest.avi"
Model = Callable[[np.ndarray], np.ndarray]


def models(folder: str, channels: int, threads: int) -> tuple[Model, Model]:
    builder = px.Builder(Path(folder) / "moving.graph.json")
    frame = builder.input("frame", px.u8, channels=channels)
    builder.output("mask", builder.node("find_foreground", src=frame)["dst"])
    graph = px.Graph(builder.document, threads=threads)
    cv2.setNumThreads(threads)
    rival = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    return lambda image: graph.run({"frame": image})["mask"], rival.apply


def faint(frames: Iterable[np.ndarray]) -> list[np.ndarray]:
    """With a tenth of the contrast, more noise, a light that drifts, and a lamp that blinks."""
    random, changed = np.random.default_rng(0), []
    for number, frame in enumerate(frames):
        image = frame / 10 + 80 + number / 30 + 2 * random.standard_normal(frame.shape, np.float32)
        image[:, 100:160] += 40 * (number % 3 == 0)
        changed.append(image.round().astype(np.uint8))
    return changed


def f_score(masks: Iterable[np.ndarray], truths: Iterable[np.ndarray]) -> float:
    both = either = 0
    for mask, truth in zip(masks, truths, strict=True):
        both += np.count_nonzero(mask & truth)
        either += np.count_nonzero(mask) + np.count_nonzero(truth)
    return 2 * both / either


def timed(model: Model, frames: list[np.ndarray]) -> tuple[float, list[np.ndarray]]:
    """The median milliseconds, and the masks but the first, which MOG2 makes all foreground."""
    times, masks = [], []
    for frame in frames:
        start = time.perf_counter()
        mask = model(frame)
        times.append(time.perf_counter() - start)
        masks.append(mask.copy())
    return statistics.median(times) * 1e3, masks[1:]


def main() -> None:
    moving = belt_scene.items(15, seed=7)
    belt, truths = zip(*belt_scene.frames(moving), strict=True)
    videos = {"belt, 320×180": list(belt), "belt, faint and flickering": faint(belt)}
    if PEOPLE.exists():
        with av.open(PEOPLE) as file:
            people = [
                f.to_ndarray(format="rgb24") for f in itertools.islice(file.decode(video=0), 60)
            ]
        videos["people, 768×576"] = people
        videos["people, gray"] = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in people]
    print("| Video | Threads | Pixloom, ms | MOG2, ms | Ratio | F-score |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for (name, frames), threads in itertools.product(videos.items(), (1, 2)):
            pair = models(folder, 3 if frames[0].ndim == 3 else 1, threads)
            (ours, masks), (theirs, rival_masks) = (timed(model, frames) for model in pair)
            quality = f"{f_score(masks, rival_masks):.3f} against MOG2's mask"
            if name.startswith("belt"):
                scores = [f_score(each, truths[1:]) for each in (masks, rival_masks)]
                quality = "{:.3f}; MOG2 {:.3f}".format(*scores)
            times = f"{ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}×"
            print(f"| {name} | {threads} | {times} | {quality} |")
    with px.load(EXAMPLE / "count_line.graph.json") as counter:
        for frame in belt:
            (counts,) = counter.run({"frame": frame})["counts"].tolist()
    forward = sum(item.vx > 0 for item in moving)
    print(f"\nThe example counts {counts}, and the belt carries {forward, len(moving) - forward}.")


if __name__ == "__main__":
    main()
