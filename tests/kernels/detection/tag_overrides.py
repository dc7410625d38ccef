"""The cases of the kernels that read tags: each has a tag to find, where there is room for one."""

import cv2
import numpy as np

from tests.kernels.override import Override


def _with_tag(array):
    codes = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)
    tag = np.pad(codes.generateImageMarker(7, 16), 2, constant_values=255)
    part = array[1:21, 3:23]
    part.T[:] = tag[: part.shape[0], : part.shape[1]].T / (255 if array.dtype.kind == "f" else 1)
    return array


_QUADS = {"kernel": "contours", "params": {"tolerance": 1.5}, "in": {"src": "shapes"}}

OVERRIDES = {
    "find_tags": Override(inputs={"src": _with_tag}),
    "tag_poses": Override(
        inputs={"image": lambda same: same}, feeds={"tags": [(_QUADS, "polygons")]}
    ),
}
