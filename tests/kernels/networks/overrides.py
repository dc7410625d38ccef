"""The kernels of this family that the usual case doesn't suit."""

import numpy as np

from tests import networks
from tests.kernels.override import Override, plane

BOXES = ({"kernel": "decode_boxes", "in": {"src": "feed0.dst"}}, "dst")
PLANES = ({"kernel": "to_nchw", "in": {"src": "shapes"}}, "dst")
SCORES = ({"kernel": "mean_scale", "in": {"src": "shapes"}}, "dst")


OVERRIDES = {
    "decode_boxes": Override(
        {"coding": "yolov5", "min_score": 0.4},
        {"src": lambda a: np.float32(plane(a) * 0.93 % 1)},
        least=(6, 1),
    ),
    "decode_heads": Override(
        {
            "coding": "yolox",
            "strides": [1],
            "activation": "sigmoid",
            "scale": [0.02],
            "point_count": 1,
            "tensors": ["boxes+objectness+points+scores"],
        },
        {"head": lambda a: np.resize(a, (plane(a).size, 9))},
    ),
    "infer": Override({"model": str(networks.doubler())}, {"x": lambda a: plane(a)[None, None]}),
    "letterbox": Override({"width": 20, "height": 16}),
    "resize_crop": Override({"width": 20, "height": 16}),
    "non_max_boxes": Override(feeds={"src": [SCORES, BOXES]}, least=(1, 5)),
    "to_image": Override({"layout": "NCHW"}, feeds={"src": [PLANES]}),
    "unletterbox": Override(feeds={"src": [SCORES, BOXES]}, least=(1, 5)),
    "top_k": Override({"k": 3}, {"src": lambda a: a.reshape(1, -1)}),
    "matrix_multiply": Override(inputs={"a": plane, "b": lambda a: plane(a).T}),
}
