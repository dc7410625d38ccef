"""Times `find_tags` against apriltag 3 and `cv2.aruco`, and counts what each finds, on one thread.

`python -m benchmarks.tags [FAMILY [SEED]]`. Each cell has the true tags found, the false ones, the
RMS error of the corners in pixels, and the milliseconds for an image. apriltag runs at full size,
where it finds most, and at its default of half the size, where it is fastest.
"""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pupil_apriltags import Detector
from skimage import data

import pixloom as px
from benchmarks.tag_scenes import CONDITIONS, dictionary, scene, score

PHOTOS = Path(__file__).parents[2] / "shared" / "samples" / "tags"
GROUNDS = ("camera", "coins", "brick", "rocket", "chelsea", "page")


def detectors(family: str, folder: str) -> dict[str, Callable[[np.ndarray], Any]]:
    """Each gives the id and the corners of every tag."""
    builder = px.Builder(Path(folder) / "tags.graph.json")
    image = builder.input("image", px.u8, channels=1)
    builder.output("tags", builder.node("find_tags", src=image, family=family)["tags"])
    graph = px.Graph(builder.document, threads=1)
    options = cv2.aruco.DetectorParameters()
    options.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    aruco = cv2.aruco.ArucoDetector(dictionary(family), options)

    def ours(gray: np.ndarray) -> Any:
        return [(row["id"], row["points"].tolist()) for row in graph.run({"image": gray})["tags"]]

    def opencv(gray: np.ndarray) -> Any:
        corners, ids, _ = aruco.detectMarkers(gray)
        return [] if ids is None else list(zip(ids.flat, corners, strict=True))

    def apriltag(decimation: int) -> Callable[[np.ndarray], Any]:
        detector = Detector(family, quad_decimate=decimation)
        return lambda gray: [(tag.tag_id, tag.corners[::-1] - 0.5) for tag in detector.detect(gray)]

    more = {"apriltag": apriltag(1), "apriltag, half": apriltag(2)} if "tag" in family else {}
    return {"Pixloom": ours, "cv2.aruco": opencv} | more


def scenes(family: str, seed: int) -> dict[str, list[tuple[np.ndarray, Any]]]:
    photos = [getattr(data, name)() for name in GROUNDS]
    grays = [p if p.ndim == 2 else cv2.cvtColor(p, cv2.COLOR_RGB2GRAY) for p in photos]
    grounds = [cv2.resize(gray, (640, 480)) for gray in grays]
    sets = {
        name: [scene(ground, family, kind, seed + 10 * n + i) for i, ground in enumerate(grounds)]
        for n, (name, kind) in enumerate(CONDITIONS.items())
    }
    sets["no tag"] = [(ground, []) for ground in grounds]
    for number, file in enumerate(sorted(PHOTOS.glob("*.jpg")) if family == "tag36h11" else []):
        sets[f"photo {number + 1}"] = [(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE), None)]
    return sets


def measure(detect: Callable[[np.ndarray], Any], images: Any) -> tuple[str, float]:
    """A table's cell, and the seconds for an image. In the photos, every true tag has the id 0."""
    errors, true, false, seconds = [], 0, 0, []
    for gray, truth in images:
        times = []
        for _ in range(2):
            start = time.perf_counter()
            found = detect(gray)
            times.append(time.perf_counter() - start)
        seconds.append(min(times))
        own = score(found, truth or [])
        right = sum(number == 0 for number, _ in found) if truth is None else len(own)
        errors, true, false = errors + own, true + right, false + len(found) - right
    error = f", {np.sqrt(np.mean(np.square(errors))):.2f} px" if errors else ""
    return f"{true}, {false}{error}, {np.mean(seconds) * 1e3:.2f} ms", float(np.mean(seconds))


def main(family: str = "tag36h11", seed: str = "1000") -> None:
    with tempfile.TemporaryDirectory() as folder:
        rivals = detectors(family, folder)
        print("| Scenes | Tags |", " | ".join(rivals), "| Fastest rival's time over ours |")
        print("| --- " * (len(rivals) + 3) + "|")
        for name, images in scenes(family, int(seed)).items():
            cells, (ours, *theirs) = zip(
                *(measure(r, images) for r in rivals.values()), strict=True
            )
            count = "" if images[0][1] is None else sum(len(truth) for _, truth in images)
            print(f"| {name} | {count} |", " | ".join(cells), f"| {min(theirs) / ours:.1f}× |")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    main(*sys.argv[1:])
