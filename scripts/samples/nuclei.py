"""Two stains of a field of nuclei."""

import cv2
import numpy as np

from scripts.samples import IMAGES

WIDTH, HEIGHT = 320, 240


def nuclei() -> list[tuple[complex, float, int]]:
    """Each nucleus's centre, radius and marker level. They lie alone, in pairs and in threes."""
    random, found = np.random.default_rng(2), []
    for site in range(12):
        centre = complex(42 + site % 4 * 78, 42 + site // 4 * 78)
        radius, turn = random.uniform(8, 13), np.exp(1j * random.uniform(0, np.pi))
        for offset in ([0], [-0.85, 0.85], [-1.7, 0, 1.7j])[site % 3]:
            found.append((centre + offset * radius * turn, radius, int(random.integers(30, 200))))
    return found


def stains() -> dict[str, np.ndarray]:
    """The DNA and the marker as a microscope sees them: blurred, noisy, and over a glow."""
    random, (y, x) = np.random.default_rng(3), np.mgrid[:HEIGHT, :WIDTH]
    dna, marker = np.zeros((2, HEIGHT, WIDTH))
    for centre, radius, level in nuclei():
        inside = abs(x + 1j * y - centre) < radius
        dna[inside], marker[inside] = random.uniform(110, 150), level
    glow = 10 + 25 * np.exp(-((x - 200) ** 2 + (y - 100) ** 2) / 4e4)
    seen = {
        f"nuclei_{name}.png": cv2.GaussianBlur(stain, (0, 0), 0.8) + glow
        for name, stain in (("dna", dna), ("marker", marker))
    }
    return {
        k: np.rint(random.normal(v, 1.5)).clip(0, 255).astype(np.uint8) for k, v in seen.items()
    }


def write() -> None:
    for name, gray in stains().items():
        cv2.imwrite(str(IMAGES / name), gray)
