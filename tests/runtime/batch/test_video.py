"""Videos, sequences and cameras, through the real command."""

import signal

import av
import cv2
import numpy as np
import pytest

from tests.batches import (
    contents,
    copying,
    load,
    measuring,
    picture,
    rows,
    run,
    save,
    start,
    wait_for,
)
from tests.support import noise, photo, write, write_kernels
from tests.videos import NTSC, numbered, read_video, write_video

equal = np.testing.assert_array_equal


def delaying(folder, **inlet):
    outlets = {kind: {"from": "late.dst", "type": kind} for kind in ("mkv", "mp4", "png")}
    return write(
        folder,
        "late.program.json",
        inlets={"image": {"path": "in", "as": "gray8"} | inlet},
        nodes={"late": {"kernel": "delay", "in": {"src": "image"}}},
        outlets=outlets,
    )


def levels(frames):
    return [round(frame.mean() / 3) for frame in frames]


@pytest.mark.long
def test_state_runs_through_each_video_and_no_further(tmp_path):
    (tmp_path / "in").mkdir()
    write_video(tmp_path / "in" / "a.mp4", numbered(40))
    write_video(tmp_path / "in" / "b.mov", numbered(60)[50:])
    program, out = delaying(tmp_path), tmp_path / "out"
    run(program, out, "--jobs", "1")
    for name, expected in {"a": [0, *range(39)], "b": [50, *range(50, 59)]}.items():
        stills = [load(path) for path in sorted((out / "png" / name).iterdir())]
        assert levels(stills) == expected
        exact, rate = read_video(out / "mkv" / f"{name}.mkv", "gray")
        equal(exact, stills, strict=True)
        lossy, mp4_rate = read_video(out / "mp4" / f"{name}.mp4")
        assert rate == mp4_rate == NTSC
        assert np.abs(np.subtract(levels(lossy), expected)).max() <= 1

    whole = contents(out)
    (out / "png/a/000020.png").unlink()
    run(program, out)
    assert contents(out) == whole
    write_video(tmp_path / "in" / "a.mp4", numbered(5))
    run(program, out)
    assert len(list((out / "png/a").iterdir())) == 5


def test_rotation_colour_and_uneven_times_survive(tmp_path):
    frames = [np.ascontiguousarray(photo()[100:196, 150:278])] * 4
    source = write_video(tmp_path / "a.mp4", frames, rotation=90, stamps=[0, 1, 5, 6])
    run(copying(tmp_path, "mp4", path="a.mp4"), tmp_path / "out")
    result = tmp_path / "out" / "copy.mp4"
    before, after = (cv2.VideoCapture(str(path)).read()[1] for path in (source, result))
    assert before.shape == after.shape == (128, 96, 3)
    assert np.abs(before.astype(int) - after).mean() < 4
    with av.open(result) as container:
        assert [frame.pts * frame.time_base * NTSC for frame in container.decode()] == [0, 1, 5, 6]


def test_rows_carry_frame_and_time(tmp_path):
    program = measuring(tmp_path, 0)
    video = write_video(tmp_path / "a.mp4", numbered(80, (2, 2, 3))[::-30])
    run(program, tmp_path / "out", "--in", f"image={video}")
    found = {(row["file"], row["frame"], row["time"]) for row in rows(tmp_path / "out/spots.csv")}
    assert found == {("a.mp4", "0", "0.0"), ("a.mp4", "1", "0.033367")}


def test_a_rate_makes_a_folder_one_sequence(tmp_path):
    for number in range(11):
        save(tmp_path / "in" / f"{number}.png", picture(number, (7, 9)))
    run(delaying(tmp_path, rate="30000/1001"), tmp_path / "out")
    frames, rate = read_video(tmp_path / "out/mkv.mkv", "gray")
    equal(frames, [picture(number, (7, 9)) for number in (0, *range(10))])
    odd, mp4_rate = read_video(tmp_path / "out/mp4.mp4", "gray")
    assert (np.shape(odd), rate, mp4_rate) == ((11, 7, 9), NTSC, NTSC)


def test_a_truncated_video_gives_no_file(tmp_path):
    path = write_video(tmp_path / "a.mkv", noise((30, 48, 64, 3)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    report = run(copying(tmp_path, "mp4", path="a.mkv"), tmp_path / "out", status=1)
    assert "a.mkv can't be read: it is truncated" in report["stderr"]
    assert not contents(tmp_path / "out")


STAND_IN = """
import itertools, time
import cv2

class Capture:
    def __init__(self, number): self.number, self.frames = number, itertools.count()
    def isOpened(self): return self.number == 1
    def get(self, key): return 30.0
    def release(self): pass
    def read(self):
        time.sleep(0.01)
        return True, np.full((8, 8, 3), (next(self.frames) % 256, 0, 9), np.uint8)

cv2.VideoCapture = Capture

@px.kernel
def same(src: px.Image[px.u8]) -> px.Image[px.u8]:
    return src
"""


@pytest.mark.long
def test_a_camera_with_a_stand_in_for_the_hardware(tmp_path):
    write_kernels(tmp_path, STAND_IN)
    program = write(
        tmp_path,
        "watch.program.json",
        inlets={"eye": {"path": "camera:1"}},
        nodes={"same": {"kernel": "workspace:same", "in": {"src": "eye"}}},
        outlets={"film": {"from": "same.dst", "type": "mkv"}, "shot": {"from": "same.dst"}},
    )
    run(program, tmp_path / "three", "--frames", "3")
    frames, _ = read_video(tmp_path / "three/film.mkv")
    assert [frame[0, 0].tolist() for frame in frames] == [[9, 0, n] for n in range(3)]
    assert "--overwrite" in run(program, tmp_path / "three", "--frames", "3", status=1)["stderr"]
    absent = run(program, tmp_path / "none", "--in", "eye=camera:0", status=1)
    assert "no such camera" in absent["stderr"]

    with start(program, tmp_path / "long") as process:
        try:
            wait_for((tmp_path / "long/shot/000005.png").exists)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    shots = [load(path) for path in sorted((tmp_path / "long/shot").iterdir())]
    equal(read_video(tmp_path / "long/film.mkv")[0], shots)
