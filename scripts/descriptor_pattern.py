"""Learns which pairs of points a feature's descriptor compares, and writes them as a module.

Features are found in scikit-image's sample photos and in random views of them. A good pair gives
the same bit in both views, splits the features in half, and says nothing that an earlier pair said.
Run it as `python -m scripts.descriptor_pattern`.
"""

from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage import data

import pixloom as px

MODULE = Path(__file__).parent.parent / "kernels" / "features" / "_pattern.py"
PHOTOS = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "gravel", "page", "rocket")
VIEWS, BITS, CANDIDATES = 6, 256, 20_000
RADIUS, BLUR = 14.4, 1.6
"""Those of the kernel's patch, in pixels of a feature's level. The radius allows for rounding."""
POINTS = np.array([p for p in np.mgrid[-15:16, -15:16].reshape(2, -1).T if np.hypot(*p) < RADIUS])
REDUNDANCY = 0.1
"""How much a pair's likeness to those already chosen counts against it."""


def turn(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def random_view(photo: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The photo turned, tilted by up to 55°, blurred and noisy, and the affine map to that."""
    tilt = np.diag([1, random.uniform(0.57, 1)]) * random.uniform(0.8, 1.3)
    linear = turn(random.uniform(0, 7)) @ tilt @ turn(random.uniform(0, 7))
    size = np.array(photo.shape[::-1])
    matrix = np.c_[linear, size / 2 - linear @ size / 2]
    view = cv2.warpAffine(photo, matrix, size.tolist(), borderMode=cv2.BORDER_REFLECT)
    view = cv2.GaussianBlur(view, (0, 0), random.uniform(0.3, 1.2))
    return np.clip(view + random.normal(0, 3, view.shape), 0, 255).astype(np.uint8), matrix


def patches(image: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The brightness at each of the points, around each feature."""
    values = np.empty((len(features), len(POINTS)), np.float32)
    for scale in np.unique(features["scale"]):
        own = features["scale"] == scale
        rows = features[own]
        turned = np.exp(1j * np.radians(rows["angle"]))[:, None] * (POINTS @ [1, 1j]) * scale
        places = turned + (rows["x"] + 1j * rows["y"])[:, None]
        smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), BLUR * scale)
        maps = places.real.astype(np.float32), places.imag.astype(np.float32)
        values[own] = cv2.remap(smooth, *maps, cv2.INTER_LINEAR)
    return values


def same_corners(a: np.ndarray, b: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features that the map takes to each other, in place, scale and direction."""
    linear = matrix[:, :2]
    places = np.c_[a["x"], a["y"]] @ linear.T + matrix[:, 2]
    scales = np.log(a["scale"] * np.linalg.det(linear) ** 0.5)
    tree = KDTree(np.c_[b["x"], b["y"], 12 * np.log(b["scale"])])
    distance, nearest = tree.query(np.c_[places, 12 * scales])
    angles = np.radians(a["angle"])
    ahead = np.c_[np.cos(angles), np.sin(angles)] @ linear.T @ [1, 1j]
    swing = np.angle(ahead * np.exp(-1j * np.radians(b["angle"][nearest])))
    same = (distance < 3) & (abs(swing) < 0.5)
    return a[same], b[nearest[same]]


def examples(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    build = px.Builder("features.graph.json")
    build.output("found", build.node("find_features", src=build.input("src", px.u8, channels=1)))
    graph, first, second = px.Graph(build.document), [], []
    for name in PHOTOS:
        photo = getattr(data, name)()
        photo = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if photo.ndim == 3 else photo
        for _ in range(VIEWS):
            view, matrix = random_view(photo, random)
            found = (graph.run({"src": image})["found"] for image in (photo, view))
            a, b = same_corners(*found, matrix)
            first.append(patches(photo, a))
            second.append(patches(view, b))
    return np.concatenate(first), np.concatenate(second)


def chosen_pairs(first: np.ndarray, second: np.ndarray, random: np.random.Generator) -> np.ndarray:
    count = len(first) // 64 * 64
    pairs = random.integers(len(POINTS), size=(CANDIDATES, 2))
    a, b = (
        np.array([np.packbits(values[i] < values[j]).view(np.uint64) for i, j in pairs])
        for values in (first[:count].T.copy(), second[:count].T.copy())
    )

    def share(bits: np.ndarray) -> np.ndarray:
        return np.bitwise_count(bits).sum(-1) / count

    ones = share(b)
    spread = ones * (1 - ones) + 1e-9
    worth = 2 * spread - share(a ^ b)  # how much more often it differs between strangers
    likeness, chosen = np.zeros(CANDIDATES), []
    for _ in range(BITS):
        best = np.argmax(worth / (1 + REDUNDANCY * likeness))
        chosen.append(best)
        likeness += (share(b & b[best]) - ones * ones[best]) ** 2 / (spread * spread[best])
        worth[best] = 0
    return POINTS[pairs[chosen]].reshape(BITS, 4)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    pattern = [f"{tuple(pair)}," for pair in chosen_pairs(*examples(generator), generator).tolist()]
    lines = ["    " + " ".join(pattern[i : i + 4]) for i in range(0, BITS, 4)]
    head = '"""The x, y, x, y of a descriptor\'s pairs, from `scripts/descriptor_pattern.py`."""'
    text = "\n".join([head, "", "PAIRS = (", *lines, ")  # fmt: skip", ""])
    MODULE.write_text(text, encoding="utf-8")
