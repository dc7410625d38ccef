"""A video's frames by number, with their times."""

import itertools
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.errors import MediaError
from pixloom.runtime.media.inlets import Frames, probe
from tests.media import assert_equal, read_frames
from tests.support import noise
from tests.videos import NTSC, numbered, write_video


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts"])
def test_any_frame_of_a_video(tmp_path, suffix):
    path = write_video(tmp_path / f"видео: 1.{suffix}", numbered(80))
    with Frames(path, Inlet(read_as="gray8")) as frames:
        assert (len(frames), frames.rate, frames.is_steady) == (80, NTSC, True)
        for number in (0, 1, 2, 79, 40, 39, 39, 75, 0):
            frame = frames.frame(number)
            assert (round(frame.array.mean() / 3), frame.time) == (number, number / NTSC)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_is_opencvs(tmp_path, degrees):
    picture = np.zeros((32, 48, 3), np.uint8)
    picture[:16, :16] = (250, 30, 30)
    path = write_video(tmp_path / "a.mp4", [picture] * 2, rotation=degrees)
    expected = cv2.VideoCapture(str(path)).read()[1][..., ::-1]
    assert probe(path, Inlet())[1] == expected.shape == np.rot90(picture, degrees // 90).shape
    assert np.abs(Frames(path, Inlet()).read(1).astype(int) - expected).mean() < 3


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_truncated_video_is_refused(tmp_path, suffix):
    path = write_video(tmp_path / f"a.{suffix}", noise((30, 48, 64, 3)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(MediaError, match="truncated"):
        len(Frames(path, Inlet()))


@pytest.mark.parametrize(("suffix", "codec"), [("avi", "MJPG"), ("mp4", "mp4v"), ("avi", "XVID")])
def test_videos_that_opencv_writes(tmp_path, suffix, codec):
    path, colour = tmp_path / f"a.{suffix}", np.full((32, 48, 3), (240, 120, 10), np.uint8)
    writer = cv2.VideoWriter(path, cv2.VideoWriter_fourcc(*codec), 24, (48, 32))
    for _ in range(5):
        writer.write(colour[..., ::-1])
    writer.release()
    frames = Frames(path, Inlet())
    assert (len(frames), frames.rate) == (5, 24)
    assert np.abs(frames.read(4).astype(int) - colour).max() <= 5


def test_a_trimmed_video_starts_where_its_edit_says(tmp_path):
    frames = Frames(write_video(tmp_path / "a.mp4", numbered(9), stamps=range(-3, 6)), Inlet())
    assert [round(frame.mean() / 3) for frame in frames] == [3, 4, 5, 6, 7, 8]


def test_a_variable_rate_keeps_its_times(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(4), stamps=[0, 1, 5, 6])
    with av.open(path) as container:
        times = [frame.pts * frame.time_base for frame in container.decode()]
    frames = Frames(path, Inlet())
    assert [frames.frame(n).time for n in range(4)] == [time - times[0] for time in times]


def write_counter(path, codec, count, rate=25, stamps=None, **options):
    """Each frame shows its number in eight stripes."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, options, width=64, height=48, pix_fmt="yuv420p")
        for number in range(count):
            stripes = np.repeat(255 * (number >> np.arange(8) & 1), 8).astype("u1")
            frame = av.VideoFrame.from_ndarray(np.tile(stripes, (48, 1)), "gray")
            frame.pts = stamps[number] if stamps else number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def counter(array):
    return sum(int(array[24, 8 * bit + 4, 0] > 127) << bit for bit in range(8))


def numbers_and_times(path):
    """After checking that a jump gives the same frame as reading in order."""
    frames = read_frames(path)
    with Frames(path, Inlet()) as source:
        for number in (len(frames) - 1, len(frames) // 2, 1, len(frames) * 3 // 4):
            assert_equal(source.read(number), frames[number].array)
    return [counter(frame.array) for frame in frames], [frame.time for frame in frames]


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [
        ("mp4", "libx264", {"x264-params": "open-gop=1:keyint=20:scenecut=0"}),
        ("mp4", "libx264", {"x264-params": "intra-refresh=1:keyint=20"}),
        ("mov", "libx265", {"x265-params": "keyint=20:log-level=none"}),
        ("mkv", "libx264", {"x264-params": "interlaced=1"}),
        ("h264", "libx264", {}),
        ("webm", "libvpx", {}),
        ("webm", "libvpx-vp9", {}),
        ("avi", "mpeg4", {"bf": "2"}),
        ("mpg", "mpeg2video", {"bf": "2"}),
        ("ts", "mpeg2video", {"bf": "2"}),
        ("wmv", "wmv2", {}),
        ("mov", "mpeg2video", {"g": "9"}),
        ("flv", "flv", {}),
        ("y4m", "rawvideo", {}),
    ],
)
def test_each_codec_gives_every_frame_on_time(tmp_path, suffix, codec, options):
    path = write_counter(tmp_path / f"a.{suffix}", codec, 70, **options)
    assert numbers_and_times(path) == (list(range(70)), [Fraction(n, 25) for n in range(70)])


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_time_goes_on_where_two_recordings_are_joined(tmp_path, codec):
    path = write_counter(tmp_path / "a.ts", codec, 40, bf="2")
    path.write_bytes(path.read_bytes() * 2)
    assert numbers_and_times(path) == ([*range(40)] * 2, [Fraction(n, 25) for n in range(80)])


def test_frames_that_share_a_stamp_are_told_apart(tmp_path):
    numbers, times = numbers_and_times(write_counter(tmp_path / "a.mkv", "ffv1", 80, 2000))
    assert numbers == list(range(80))
    assert all(a < b for a, b in itertools.pairwise(times))
    assert times == pytest.approx([n / 2000 for n in range(80)], abs=0.001)


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [
        ("ts", "libx264", {"x264-params": "keyint=25:scenecut=0"}),
        ("ts", "libx264", {"x264-params": "keyint=25:scenecut=0:open-gop=1"}),
        ("ts", "libx264", {"x264-params": "keyint=25:scenecut=0:intra-refresh=1"}),
        ("ts", "libx265", {"x265-params": "keyint=25:log-level=none"}),
        ("ts", "mpeg2video", {"g": "12", "bf": "2"}),
        ("h264", "libx264", {"x264-params": "keyint=25:scenecut=0"}),
    ],
)
@pytest.mark.parametrize("share", [0.1, 0.33])
def test_a_stream_joined_midway_starts_at_its_first_whole_frame(
    tmp_path, suffix, codec, options, share
):
    path = write_counter(tmp_path / f"a.{suffix}", codec, 120, **options)
    path.write_bytes(path.read_bytes()[int(path.stat().st_size * share) :])
    numbers, times = numbers_and_times(path)
    assert len(numbers) > 30 and numbers == list(range(120 - len(numbers), 120))
    assert times == [Fraction(n, 25) for n in range(len(numbers))]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
@pytest.mark.parametrize("share", [0.5, 0.61, 0.83])
def test_a_stream_that_stops_within_a_frame_gives_its_whole_frames(tmp_path, codec, share):
    path = tmp_path / "a.ts"
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, {"g": "10", "bf": "0"}, width=128, height=96)
        for pixels in noise((30, 96, 128, 3)):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    whole = np.array([frame.array for frame in read_frames(path)])
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share) // 188 * 188])
    found = np.array([frame.array for frame in read_frames(path)])
    assert len(found) > 5
    assert_equal(found, whole[: len(found)])
