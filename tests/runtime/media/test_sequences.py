"""Raw frames, videos, folders and globs, read by number."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from pixloom.runtime.documents.schema import Inlet, Raw
from pixloom.runtime.errors import MediaError
from pixloom.runtime.media.inlets import Frames, probe
from pixloom.runtime.media.listing import Listing
from tests.support import noise
from tests.videos import NTSC, numbered, write_video


@pytest.mark.parametrize("bits", [10, 12])
def test_packed_raw_with_a_stride_and_an_offset(tmp_path, bits):
    frames, low = noise((2, 3, 8), "u2") >> (16 - bits), bits - 8
    content = bytearray(b"head")
    for row in frames.reshape(6, -1, 8 // low).tolist():
        for group in row:
            content += bytes(value >> low for value in group)
            content.append(sum(value % (1 << low) << (i * low) for i, value in enumerate(group)))
        content += bytes(16 - bits)
    (tmp_path / "a.raw").write_bytes(content)
    layout = Raw(format=f"raw{bits}", width=8, height=3, stride=16, offset=4)
    read = Frames(tmp_path / "a.raw", Inlet(raw=layout))
    np.testing.assert_array_equal([read.read(n) for n in range(len(read))], frames, strict=True)


@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [("nv12", (6, 8), "u1"), ("yuyv", (4, 8, 2), "u1"), ("gray16", (4, 8), "u2")],
)
def test_camera_frames_are_as_opencv_has_them(tmp_path, name, shape, dtype):
    path, frames = tmp_path / "a.bin", noise((3, *shape), dtype)
    frames.tofile(path)
    inlet = Inlet(raw=Raw(format=name, width=8, height=4))
    assert (len(Frames(path, inlet)), probe(path, inlet)[1]) == (3, shape)
    np.testing.assert_array_equal(Frames(path, inlet).read(2), frames[2], strict=True)
    assert Frames(path, Inlet(raw=inlet.raw, read_as="rgb8")).read(1).shape == (4, 8, 3)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(MediaError, match="truncated"):
        probe(path, inlet)


def test_concatenated_netpbm(tmp_path):
    frames = [noise((3, 4 + n), "u2", n) for n in range(3)]
    (tmp_path / "a.pgm").write_bytes(b"".join(cv2.imencode(".pgm", f)[1] for f in frames))
    read = Frames(tmp_path / "a.pgm", Inlet())
    assert len(read) == 3
    np.testing.assert_array_equal(read.read(2), frames[2], strict=True)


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


def test_an_animated_gif_is_a_video(tmp_path):
    first, *rest = map(Image.fromarray, numbered(3))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=100)
    frames = Frames(tmp_path / "a.gif", Inlet(read_as="gray8"))
    assert [frames.read(n).max() for n in range(len(frames))] == [0, 3, 6]
    assert frames.frame(2).time == Fraction(1, 5)


def test_a_folder_counts_every_frame_of_every_file(tmp_path):
    (tmp_path / "0.tif").write_text("damaged")
    Image.fromarray(numbered(1)[0]).save(tmp_path / "10.png")
    write_video(tmp_path / "2.mp4", numbered(2))
    frames = Frames(tmp_path, Inlet())
    assert [frames.label(n) for n in range(len(frames))] == [
        "0.tif",
        "2.mp4 [0]",
        "2.mp4 [1]",
        "10.png",
    ]
    assert [frames.follows(n) for n in range(4)] == [False, False, True, False]
    assert probe(tmp_path, Inlet())[1] == frames.read(3).shape
    with pytest.raises(MediaError, match=r"0\.tif"):
        frames.read(0)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("", {"a2_w1.TIF": "a2_w1", "a10_w1.tif": "a10_w1", "s/b_w1.tif": "s/b_w1"}),
        ("*", {"a2_w1.TIF": "a2_w1", "a10_w1.tif": "a10_w1"}),
        ("*_w1.tif", {"a2_w1.TIF": "a2", "a10_w1.tif": "a10"}),
        ("**/*_w1.*", {"a2_w1.TIF": "a2", "a10_w1.tif": "a10", "s/b_w1.tif": "s/b"}),
        ("*/b_w1.tif", {"s/b_w1.tif": "s"}),
        ("a[0-5]_w?.tif", {"a2_w1.TIF": "2/1"}),
    ],
)
def test_globs(tmp_path, pattern, expected):
    root = tmp_path / "plate [1]"
    (root / "s").mkdir(parents=True)
    (root / "s" / "loop").symlink_to(root)
    for name in ("a10_w1.tif", "a2_w1.TIF", "s/b_w1.tif", "._a_w1.tif", "Thumbs.db", "a_w1.txt"):
        (root / name).touch()
    assert list(Listing(root / pattern, Inlet())) == list(expected.items())


@pytest.mark.parametrize("stored", ["yuv420p", "yuv422p", "yuv444p"])
@pytest.mark.parametrize("full_range", [False, True])
def test_colours_are_ffmpegs_exact_ones(tmp_path, stored, full_range):
    path, flags = tmp_path / "a.mkv", av.video.reformatter.Interpolation
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", 25, width=70, height=38, pix_fmt=stored)
        stream.codec_context.colorspace, stream.codec_context.color_range = 1, 1 + full_range
        container.mux(stream.encode(av.VideoFrame.from_ndarray(noise((38, 70, 3)), "rgb24")))
        container.mux(stream.encode(None))
    exact = flags.BILINEAR | flags.ACCURATE_RND | flags.BITEXACT | flags.FULL_CHR_H_INT
    with av.open(path) as container:
        expected = next(container.decode(video=0)).to_ndarray(format="rgb24", interpolation=exact)
    with Frames(path, Inlet()) as frames:
        np.testing.assert_array_equal(frames.read(0), expected, strict=True)
