"""The kernels of this family that the usual case doesn't suit."""

from tests.kernels.override import BLOBS, Override

_TRACKER = {"kernel": "track_objects", "params": {"min_frames": 1}, "in": {"src": "feed0.blobs"}}
_TRACKS = {"tracks": [BLOBS, (_TRACKER, "tracks")]}

OVERRIDES = {
    "track_objects": Override({"min_frames": 1}),
    "count_crossings": Override({"line": [20, -5, 22, 40], "margin": 0}, feeds=_TRACKS),
    "count_in_zone": Override({"zone": [[2, 2], [40, 3], [30, 20]], "margin": 1}, feeds=_TRACKS),
}
