"""A worker's answers, without a window."""

import numpy as np

from pixloom.app.previews.protocol.messages import (
    Pictures,
    PreviewRequest,
    PreviewTarget,
    Validated,
)
from pixloom.app.previews.worker.session import PreviewSession
from pixloom.runtime.documents import edits, storage
from tests.support import noise, write


def program(folder, path, nodes, source, **inlet):
    inlets = {"photo": {"path": path, **inlet}}
    outlets = {"result": {"from": source, "type": "npy"}}
    return write(folder, "main.program.json", inlets=inlets, nodes=nodes, outlets=outlets)


def test_a_kept_session_answers_as_a_new_one_does(tmp_path):
    """The shortcut for tunables must notice sizes, ranges and checks."""
    np.save(tmp_path / "in.npy", noise((20, 30)))
    nodes = {
        "scale": {
            "kernel": "resize",
            "params": {"width": 30, "height": 20},
            "in": {"src": "photo"},
        },
        "mask": {"kernel": "threshold", "params": {"level": 9}, "in": {"src": "scale.dst"}},
        "both": {"kernel": "min", "in": {"a": "mask.dst", "b": "photo"}},
    }
    document = storage.read(program(tmp_path, "in.npy", nodes, "mask.dst"))
    kept, results, shown, counts = PreviewSession(print), None, None, []
    for change in (
        ("mask", "level", 100), ("mask", "level", 200), ("scale", "width", 31),
        ("scale", "width", 30), ("mask", "level", 300), ("mask", "level", 5),
        ("scale", "method", "nearest"), ("scale", "height", -1), ("scale", "height", 20),
    ):  # fmt: skip
        document = edits.set_parameter(document, *change)
        request = PreviewRequest(
            tmp_path, True, {document.path: document.tree}, PreviewTarget(document.path)
        )
        replies, (checked, pictures) = (
            list(kept.answer(request)),
            PreviewSession(print).answer(request),
        )
        results = replies[0].results if isinstance(replies[0], Validated) else results
        assert results == checked.results and isinstance(replies[-1], Pictures)
        assert replies[-1].pictures.keys() == pictures.pictures.keys()
        if "result" in pictures.pictures:
            shown = replies[-1].pictures["result"] or shown  # None is the one that was sent last
            np.testing.assert_array_equal(shown.array, pictures.pictures["result"].array)
        counts.append(len(results.faults))
    assert counts == [0, 0, 1, 0, 1, 0, 0, 1, 0]
