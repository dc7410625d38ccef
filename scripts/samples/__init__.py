"""Draws the example workspace's images, whose true contents the tests know.

`python -m scripts.samples` writes them all again.
"""

from pathlib import Path

IMAGES = Path(__file__).parents[2] / "resources" / "example" / "images"
