"""Writes the code words of the tag families to resources/tags, from OpenCV's dictionaries.

A line is one tag, in the order of the ids. Its number, in hexadecimal, holds the cells inside the
black border in reading order: the first is the highest bit, and white is 1.
"""

from pathlib import Path

import cv2
import numpy as np

FOLDER = Path(__file__).parent.parent / "resources" / "tags"
APRILTAG = {f"tag{name}": f"DICT_APRILTAG_{name}" for name in ("16h5", "25h9", "36h10", "36h11")}
ARUCO = {f"aruco_{name}": f"DICT_{name.upper()}_1000" for name in ("4x4", "5x5", "6x6", "7x7")} | {
    "aruco_original": "DICT_ARUCO_ORIGINAL",
    "aruco_mip_36h12": "DICT_ARUCO_MIP_36h12",
}


def words(constant: str, quarter_turns: int) -> list[str]:
    dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, constant))
    side, lines = dictionary.markerSize, []
    for number in range(len(dictionary.bytesList)):
        cells = np.rot90(dictionary.generateImageMarker(number, side + 2), quarter_turns)
        bits = "".join("01"[int(cell > 0)] for cell in cells[1:-1, 1:-1].flat)
        lines.append(f"{int(bits, 2):0{(side * side + 3) // 4}x}\n")
    return lines


def main() -> None:
    # OpenCV draws AprilTags upside down, compared with the pictures that their makers publish.
    for names, quarter_turns in ((APRILTAG, 2), (ARUCO, 0)):
        for name, constant in names.items():
            (FOLDER / f"{name}.txt").write_text("".join(words(constant, quarter_turns)), "ascii")


if __name__ == "__main__":
    main()
