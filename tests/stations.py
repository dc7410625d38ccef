"""A program that judges bright squares, with a folder of them."""

import json

import numpy as np
import pytest

from pixloom.app.cli import main
from tests.batches import save
from tests.support import write


def square(side, level=200, ground=40):
    pixels = np.full((24, 32), ground, np.uint8)
    pixels[2 : 2 + side, 3 : 3 + side] = level
    return pixels


class Station:
    """`a.png` and `b.png` pass, `c.png` is too large, and `d.png` is empty."""

    def __init__(self, folder, capsys=None):
        self.folder, self._capsys = folder, capsys
        self.file = folder / "judge.program.json"
        self.expected = folder / "judge.program.expected.json"
        for name, side in zip("abcd", (5, 6, 10, 0), strict=True):
            self.add(f"{name}.png", side)
        write(
            folder,
            "find.graph.json",
            inputs={"image": {}},
            nodes={"cut": {"kernel": "threshold", "params": {"level": 99}, "in": {"src": "image"}}},
            outputs={"mask": {"from": "cut.dst"}},
        )
        judged = {"values": ["size = 0.5 * area"], "low": [10], "high": [20]}
        write(
            folder,
            self.file.name,
            inlets={"photo": {"path": "parts"}},
            nodes={
                "find": {"graph": "find", "in": {"image": "photo"}},
                "blobs": {"kernel": "connected_components", "in": {"src": "find.mask"}},
                "judge": {"kernel": "record", "params": judged, "in": {"size": "blobs.blobs"}},
            },
            outlets={
                "mask": {"from": "find.mask", "type": "png"},
                "blobs": {"from": "blobs.blobs", "type": "csv"},
                "result": {"from": "judge.dst", "type": "csv"},
            },
        )

    def add(self, name, *shape):
        return save(self.folder / "parts" / name, square(*shape))

    def expect(self, samples):
        self.expected.write_text(json.dumps({"format": 1, "samples": samples}))

    def saved(self):
        return json.loads(self.expected.read_text("utf-8"))

    def __call__(self, command, *words):
        """The exit status, and all that was printed."""
        with pytest.raises(SystemExit) as ended:
            main([command, str(self.file), *map(str, words)])
        self.out, self.err = self._capsys.readouterr()
        return ended.value.code, self.out + self.err
