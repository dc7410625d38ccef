"""Times `read_codes` against a direct call of zxing-cpp, and against OpenCV's QR reader.

`python -m benchmarks.codes`, on one thread. The picture is a photo with three QR codes on it.
"""

from __future__ import annotations

import tempfile
from pathlib import Path

import cv2
import zxingcpp

import pixloom as px
from benchmarks.timing import interleaved, photo


def main() -> None:
    gray = cv2.cvtColor(photo(640, 480), cv2.COLOR_RGB2GRAY)
    for number in range(3):
        code = cv2.QRCodeEncoder.create().encode(f"LOT-{number}").repeat(5, 0).repeat(5, 1)
        gray[30 + 140 * number :, 40 + 200 * number :][: len(code), : len(code)] = code
    with tempfile.TemporaryDirectory() as folder:
        builder = px.Builder(Path(folder) / "codes.graph.json")
        node = builder.node("read_codes", src=builder.input("image"), kind="qr")
        builder.output("codes", node["codes"])
        graph, opencv = px.Graph(builder.document, threads=1), cv2.QRCodeDetector()
        rivals = {
            "Pixloom": lambda: graph.run({"image": gray})["codes"],
            "zxing-cpp": lambda: zxingcpp.read_barcodes(gray, zxingcpp.BarcodeFormat.QRCode),
            "OpenCV": lambda: [text for text in opencv.detectAndDecodeMulti(gray)[1] if text],
        }
        print("| Reader | Codes read | ms |\n| --- | --- | --- |")
        for name, seconds in interleaved(rivals, rounds=3).items():
            print(f"| {name} | {len(rivals[name]())} | {seconds * 1e3:.2f} |")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    main()
