"""A mutated document gives a run or a diagnostic, and never a traceback.

PIXLOOM_FUZZ sets the number of documents.
"""

import contextlib
import copy
import json
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pixloom as px
from pixloom.runtime.documents.registry import registry
from pixloom.runtime.model.archive import open_file, pack
from tests.support import noise

COUNT = int(os.environ.get("PIXLOOM_FUZZ", "250"))
INNER = {
    "format": 1,
    "inputs": {"image": {"dtype": "u8", "channels": 3}},
    "variables": {"level": {"dtype": "u8", "value": 80, "range": [0, 200]}},
    "constants": {"size": {"dtype": "s32", "value": 3}},
    "nodes": {
        "gray": {"kernel": "rgb_to_gray", "in": {"src": "image"}, "bypass": False},
        "blur": {"kernel": "box_blur", "in": {"src": "gray.dst", "size": "size"}},
        "last": {"kernel": "delay", "in": {"src": "mix.dst", "first": "blur.dst"}},
        "mix": {"kernel": "max", "in": {"a": "last.dst", "b": "blur.dst"}},
        "mask": {"kernel": "threshold", "in": {"src": "mix.dst", "level": "level"}},
    },
    "outputs": {"mask": {"from": "mask.dst"}},
    "layout": {"gray": [0, 10]},
}
OUTER = {
    "format": 1,
    "inputs": {"image": {}, "x": {"dtype": "f32", "shape": [1, None], "layout": None}},
    "variables": {
        "mean": {"dtype": "f32", "value": [1, 2, 3]},
        "title": {"dtype": "string", "value": "名前"},
    },
    "constants": {
        "grid": {"dtype": "f32", "path": "grid.npy"},
        "names": {"dtype": "string", "value": ["a", "b", "c"]},
    },
    "nodes": {
        "find": {"graph": "inner", "params": {"level": 9}, "in": {"image": "image"}},
        "normal": {"kernel": "mean_scale", "in": {"src": "image", "mean": "mean"}},
        "sum": {"kernel": "add", "in": {"a": "x", "b": "grid"}, "params": {}},
        "rank": {"kernel": "top_k", "params": {"k": 2}, "in": {"src": "sum.dst", "names": "names"}},
    },
    "outputs": {
        name: {"from": source}
        for name, source in zip(
            "abcd", ["find.mask", "normal.dst", "rank.dst", "title"], strict=True
        )
    },
}
FRAME = {"image": noise((6, 7, 3)), "x": noise((1, 3), "float32")}
ODD = [
    None, True, 0, -1, 2, 1.5, 1e39, 2**70, float("nan"), "", " ", ".", "a.b.c", "/image", "a\0b",
    "\u202e", "x" * 300, "../x", "outer", "bool", "s64", "f64", "NCHW", "workspace:x", [], [[]],
    [1, [2]], [None], [[1.5]], [[[[[1]]]]], ["a", 1], [5, 1], {}, {"": {}},
]  # fmt: skip
KEYS = [
    "kernel",
    "graph",
    "bypass",
    "path",
    "value",
    "range",
    "shape",
    "layout",
    "channels",
    "sample",
]


def places(tree, keys=()):
    items = (
        tree.items()
        if isinstance(tree, dict)
        else enumerate(tree)
        if isinstance(tree, list)
        else ()
    )
    for key, item in items:
        yield (*keys, key), item
        yield from places(item, (*keys, key))


def mutate(trees, random):
    """Most changes take a value of the same key from elsewhere, so many documents still run."""
    known = [(keys, item) for keys, item in places(trees) if len(keys) > 1]
    (*way, key), old = random.choice(known)
    owner = trees
    for step in way:
        owner = owner[step]
    words = [word for keys, item in known for word in (keys[-1], item) if isinstance(word, str)]
    wires = [item for keys, item in known if "in" in keys[-2:-1] or keys[-1] == "from"]
    alike = [item for keys, item in known if keys[-1] == key]
    if key == "kernel":
        alike = sorted(registry().kernels)
    elif old in wires:
        alike = wires
    match random.randrange(8):
        case 0:
            del owner[key]
        case 1 if isinstance(owner, dict):
            owner[random.choice(words)] = owner.pop(key)
        case 2 if isinstance(owner, dict):
            owner[random.choice(KEYS)] = copy.deepcopy(random.choice(ODD))
        case 3 | 4:
            owner[key] = copy.deepcopy(random.choice(random.choice([ODD, words])))
        case _:
            owner[key] = copy.deepcopy(random.choice(alike))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("mutated")
    np.save(path / "grid.npy", noise((1, 3), "float32"))
    return path


def use(folder, trees, backend="reference"):
    for name, tree in trees.items():
        (folder / f"{name}.graph.json").write_text(json.dumps(tree))
    px.validate(path := folder / "outer.graph.json")
    graph = px.load(path, backend=backend)
    results = graph.run({name: FRAME.get(name, FRAME["image"]) for name in graph.inputs})
    assert all(node.name for node in graph.nodes) and pack(*open_file(path))
    return results


def test_the_unchanged_documents_run(folder):
    assert len(use(folder, {"inner": INNER, "outer": OUTER}, "native")["c"]) == 2


@pytest.mark.long
@settings(max_examples=COUNT)
@given(st.randoms(use_true_random=True), st.integers(1, 3))
def test_mutated_documents(folder, random, changes):
    trees = copy.deepcopy({"inner": INNER, "outer": OUTER})
    for _ in range(changes):
        mutate(trees, random)
    try:
        use(folder, trees, "native" if random.random() < 0.05 else "reference")
    except (px.DocumentError, px.RunError) as error:
        assert str(error) and "Error: " not in str(error), "a bug is shown as a diagnostic"


@settings(max_examples=COUNT // 2)
@given(st.integers(0, len(json.dumps(INNER))), st.integers(0, 8), st.binary(max_size=4))
def test_mutated_bytes(folder, at, cut, put):
    content, path = json.dumps(INNER).encode(), folder / "bytes.graph.json"
    path.write_bytes(content[:at] + put + content[at + cut :])
    faults = px.validate(path)
    with pytest.raises(px.DocumentError) if faults else contextlib.nullcontext():
        px.load(path, backend="reference")
