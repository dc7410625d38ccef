"""The kernels that need a camera."""

from pathlib import Path

from tests.kernels.override import BLOBS, Override

_FILE = {"file": str(Path(__file__).with_name("camera.yml"))}
CAMERA = ({"kernel": "read_camera", "params": _FILE}, "dst")

OVERRIDES = {
    "read_camera": Override(params=_FILE),
    "rectify_plane": Override(feeds={"camera": [CAMERA]}),
    "undistort_points": Override(feeds={"src": [BLOBS], "camera": [BLOBS, CAMERA]}),
}
