"""`locate` against a pyramid search with `cv2.matchTemplate`: a 200 px part at any angle, 1280×960.

.venv/bin/python -m benchmarks.locate [--accuracy]

Both use two threads, and both learn the template in each call. Each rendered part is timed on a
plain ground and among 200 other shapes. `--accuracy` gives the RMS errors over 12 noisy poses.
"""

from __future__ import annotations

import math
import sys
from functools import partial
from typing import Any

import cv2
import numpy as np

import pixloom as px
from benchmarks.timing import interleaved
from scripts.samples import parts

_SIZE = 200
_SMALLEST = 12
"""The least side to which the rival halves its template."""
_LEAST = 0.5
_FOLLOWED = 5
Pose = tuple[float, float, float, float]
"""A score, x, y and an angle."""


def _match(image: Any, template: Any, pose: Pose, size: tuple[int, int]) -> Pose:
    """The best place of the template in a window of the image that is turned upright."""
    _, x, y, angle = pose
    turn = cv2.getRotationMatrix2D((x, y), angle, 1)
    turn[:, 2] += (np.array(size) - 1) / 2 - (x, y)
    window = cv2.warpAffine(image, turn, size, borderMode=cv2.BORDER_REPLICATE)
    _, score, _, corner = cv2.minMaxLoc(cv2.matchTemplate(window, template, cv2.TM_CCOEFF_NORMED))
    centre = np.add(corner, (np.array(template.shape[::-1]) - 1) / 2)
    x, y = cv2.invertAffineTransform(turn) @ (*centre, 1)
    return score, x, y, angle


def pyramid_search(scene: Any, template: Any) -> Pose:
    """Every angle at the coarsest level, and then the best few poses down the pyramid."""
    levels = [(scene, template)]
    while len(levels[-1][1]) >= 2 * _SMALLEST:
        levels.append((cv2.pyrDown(levels[-1][0]), cv2.pyrDown(levels[-1][1])))
    image, part = levels.pop()
    height, width = image.shape
    step, poses = math.degrees(math.atan(2 / len(part))), []
    for angle in np.arange(-180, 180, step).tolist():
        cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
        size = round(width * cos + height * sin), round(width * sin + height * cos)
        poses.append(_match(image, part, (0, width / 2, height / 2, angle), size))
    for image, part in reversed(levels):
        step, size = step / 2, (part.shape[1] + 6, part.shape[0] + 6)
        poses = [
            max(_match(image, part, (0, 2 * x, 2 * y, angle + i * step), size) for i in (-1, 0, 1))
            for score, x, y, angle in sorted(poses, reverse=True)[:_FOLLOWED]
            if score > _LEAST
        ]
    return max(poses, default=(0, 0, 0, 0))


def _graph() -> Any:
    builder = px.Builder("locate.graph.json")
    node = builder.node("locate", src=builder.input("src"), template=builder.input("template"))
    builder.output("matches", node["matches"])
    return px.Graph(builder.document, threads=2)


def _speed(graph: Any, part: parts.Part, clutter: int) -> None:
    random, pose = np.random.default_rng(0), (700.3, 400.6, 37.2)
    image = parts.ground(1280, 960)
    parts.clutter(image, random, clutter, _SIZE)
    parts.paint(image, part, _SIZE, *pose)
    scene, template = parts.photographed(image, random), parts.template(part, _SIZE, random)
    ours = partial(graph.run, {"src": scene, "template": template})
    rival = partial(pyramid_search, scene, template)
    ((off, _),) = parts.errors(ours()["matches"], [pose])
    rival_off = math.dist(rival()[1:3], pose[:2])
    times = interleaved({"ours": ours, "rival": rival}, rounds=3)
    print(
        f"{part.__name__:8} {'clutter' if clutter else 'plain':8}"
        f"{times['ours'] * 1e3:5.1f} ms, {off:.2f} px off; "
        f"rival {times['rival'] * 1e3:5.1f} ms, {rival_off:.2f} px off; "
        f"{times['rival'] / times['ours']:4.1f}×"
    )


def _accuracy(graph: Any, part: parts.Part) -> None:
    """Over 12 poses, with noise of 5 grey values in the image and in the template."""
    random, found = np.random.default_rng(0), []
    template = parts.template(part, _SIZE, random, noise=5)
    for _ in range(12):
        image, pose = parts.ground(300, 300), random.uniform((140, 140, -180), (160, 160, 180))
        parts.paint(image, part, _SIZE, *pose)
        scene = parts.photographed(image, random, noise=5)
        found += [*parts.errors(graph.run({"src": scene, "template": template})["matches"], [pose])]
    pixels, degrees = np.sqrt(np.square(found).mean(0))
    print(f"{part.__name__:8} {pixels:.3f} px, {degrees:.3f}° RMS")


def main() -> None:
    cv2.setNumThreads(2)
    graph = _graph()
    for part in parts.PARTS:
        if "--accuracy" in sys.argv:
            _accuracy(graph, part)
        else:
            for clutter in (0, 200):
                _speed(graph, part, clutter)


if __name__ == "__main__":
    main()
