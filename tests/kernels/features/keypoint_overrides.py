"""Features need room around them, and few keep the reference back end quick."""

from tests.kernels.override import Override

FEW = {"limit": 4, "levels": 2}
FEATURES = ({"kernel": "find_features", "params": FEW, "in": {"src": "shapes"}}, "dst")

OVERRIDES = {
    "find_features": Override(FEW, least=(56, 56)),
    "match_features": Override(feeds={"a": [FEATURES], "b": [FEATURES]}, least=(56, 56)),
}
