"""A photo of tags, and a video of objects on a belt."""

from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks import belt_scene
from benchmarks.tag_scenes import paste_tag
from scripts.samples import IMAGES

FOCAL, SIZE = 600, 60
POSES = {
    3: ((-120, -60, 450), (20, 0, 0)),
    14: ((10, -75, 600), (-35, 15, 30)),
    27: ((115, 35, 380), (40, -20, -15)),
    108: ((-70, 85, 520), (0, -50, 100)),
    400: ((330, -230, 1100), (-20, 25, 180)),
}
"""For each id, its centre in millimetres, and its yaw, pitch and roll."""


def rotation(yaw: float, pitch: float, roll: float) -> np.ndarray:
    x, y, z = (cv2.Rodrigues(turn)[0] for turn in np.diag(np.radians([pitch, yaw, roll])))
    return y @ x @ z


def tags() -> np.ndarray:
    random = np.random.default_rng(0)
    scene = (120 + cv2.GaussianBlur(random.normal(0, 150, (360, 480)), (0, 0), 6)).astype("f4")
    square = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * SIZE / 2
    for number, (centre, angles) in POSES.items():
        points = square @ rotation(*angles).T + centre
        paste_tag(scene, "tag36h11", number, FOCAL * points[:, :2] / points[:, 2:] + (239.5, 179.5))
    return (cv2.GaussianBlur(scene, (0, 0), 0.7) * np.linspace(1, 0.6, 480)).astype(np.uint8)


def write_belt(path: Path) -> None:
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 25, {"crf": "25"})
        stream.width, stream.height = belt_scene.WIDTH, belt_scene.HEIGHT
        for image, _ in belt_scene.frames(belt_scene.items(10, seed=1), noise=0):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        video.mux(stream.encode())


def write() -> None:
    cv2.imwrite(str(IMAGES / "tags.jpg"), tags(), [cv2.IMWRITE_JPEG_QUALITY, 88])
    write_belt(IMAGES / "belt.mp4")
