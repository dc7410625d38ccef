"""Whatever the way to a frame, its result is that of playing to it."""

import numpy as np

from pixloom.app.previews.protocol.messages import (
    Pictures,
    PreviewRequest,
    PreviewTarget,
    Replaying,
)
from pixloom.app.previews.worker import evaluator, history
from pixloom.app.previews.worker.session import PreviewSession
from pixloom.runtime.documents import edits, storage
from tests.support import write, write_kernels

FRAMES = np.random.default_rng(3).integers(0, 256, (40, 2, 3), np.uint8)


def played(frame, keep):
    total = np.zeros((2, 3), np.int64)
    for image in FRAMES[: frame + 1]:
        total = (total * keep + image) % 1009
    return total


def test_jumps_steps_back_and_edits(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "_MOST_FRAMES", 5)
    clock = iter(np.arange(0, 1e3, evaluator._REPLAY_SECONDS / 4.5))  # four frames a request
    monkeypatch.setattr(evaluator, "monotonic", clock.__next__)
    FRAMES.tofile(tmp_path / "film.raw")
    write_kernels(
        tmp_path,
        """
        @px.kernel
        def fold(src: px.Image[px.u8], keep: int = 3) -> px.Image[px.s32]:
            state = px.State((src * 0).astype(px.s32))
            total = ((state.previous * keep + src) % 1009).astype(px.s32)
            state.keep(total)
            return total
        """,
    )
    path = write(
        tmp_path,
        "main.program.json",
        inlets={"film": {"path": "film.raw", "raw": {"width": 3, "height": 2}, "rate": 25}},
        nodes={"fold": {"kernel": "workspace:fold", "in": {"src": "film"}}},
        outlets={"total": {"from": "fold.dst", "type": "npy"}},
    )
    session, pictures = PreviewSession(print), {}

    def show(frame, keep, is_playing=False):
        """Gives the result and how many requests it took."""
        tree = edits.set_parameter(storage.read(path), "fold", "keep", keep).tree
        request = PreviewRequest(
            tmp_path, True, {path: tree}, PreviewTarget(path), frame=frame, is_playing=is_playing
        )
        for count in range(1, 50):  # noqa: B007
            replies = list(session.answer(request))
            (sent,) = (reply for reply in replies if isinstance(reply, Pictures))
            pictures.update({name: new for name, new in sent.pictures.items() if new})
            if not isinstance(replies[-1], Replaying):
                break
            assert "replaying" in pictures["total"].note
        return pictures["total"].array.tolist(), count

    assert show(30, 3) == (played(30, 3).tolist(), 8)
    assert show(29, 3) == (played(29, 3).tolist(), 1)
    for frame in (28, 3, 39, 0, 17, 16, 18):
        assert show(frame, 3)[0] == played(frame, 3).tolist()
    carried = (played(18, 3) * 5 + FRAMES[19]) % 1009
    assert show(19, 5, is_playing=True) == (carried.tolist(), 1)
    assert show(19, 5)[0] == played(19, 5).tolist()
