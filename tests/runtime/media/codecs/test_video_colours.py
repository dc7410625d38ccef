"""Video pixels against the standards' formulas, in every pixel format."""

import random

import av
import numpy as np
import pytest

from pixloom.runtime.media import outlets
from pixloom.runtime.media.reader import result_frame
from tests.media import assert_near, read, read_frame, smooth
from tests.support import noise

SHARES = {1: (0.2126, 0.0722), 6: (0.299, 0.114), 9: (0.2627, 0.0593)}
YCBCR = sorted(
    form.name for form in av.Codec("ffv1", "w").video_formats if form.name.startswith("yuv")
)


def to_ycbcr(rgb, matrix, is_full, bits):
    """From RGB between 0 and 1, as ITU-T H.273 has it."""
    red, blue = SHARES[matrix]
    y = rgb @ [red, 1 - red - blue, blue]
    cb, cr = (rgb[..., 2] - y) / (2 - 2 * blue), (rgb[..., 0] - y) / (2 - 2 * red)
    step, top = 2 ** (bits - 8), 2**bits - 1
    if is_full:
        return [y * top, cb * top + 128 * step, cr * top + 128 * step]
    return [(y * 219 + 16) * step, (cb * 224 + 128) * step, (cr * 224 + 128) * step]


def write_planes(path, planes, form, codec="ffv1", **tags):
    height, width = planes[0].shape
    frame = av.VideoFrame(width, height, form)
    dtype = "u2" if frame.format.components[0].bits > 8 else "u1"
    for plane, values in zip(frame.planes, planes, strict=True):
        rows = np.zeros((plane.height, plane.line_size // np.dtype(dtype).itemsize), dtype)
        rows[:, : plane.width] = np.rint(values)
        plane.update(rows)
    return write_frame(path, frame, codec, form, **tags)


def write_frame(path, frame, codec, form, **tags):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            codec, 25, width=frame.width, height=frame.height, pix_fmt=form
        )
        if form == "yuv410p":
            stream.options = {"level": "1"}  # later levels cut chroma blocks at their slices
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        container.mux(stream.encode(frame) + stream.encode())
    return path


@pytest.mark.sampled(every=11)
@pytest.mark.parametrize("form", YCBCR)
def test_random_videos_in_every_ycbcr_format(tmp_path, form):
    chance, layout = random.Random(form), av.VideoFormat(form)
    matrix, is_full = chance.choice(list(SHARES)), chance.random() < 0.5
    height, width, bits = chance.randint(20, 41), chance.randint(20, 41), layout.components[0].bits
    across, down = 4 // layout.chroma_width(4), 4 // layout.chroma_height(4)
    slopes = np.array([[chance.uniform(-0.008, 0.008) for _ in "rgb"] for _ in "xy"])

    def ramp(xs, ys):
        return 0.5 + np.stack(np.meshgrid(xs - 20, ys - 20), 2) @ slopes

    expected = ramp(np.arange(width), np.arange(height))
    sites = ramp(np.arange(0, width, across), np.arange(0, height, down) + (down - 1) / 2)
    planes = (
        to_ycbcr(expected, matrix, is_full, bits)[:1] + to_ycbcr(sites, matrix, is_full, bits)[1:]
    )
    if form.startswith("yuva"):
        planes.append(noise((height, width), "u2") >> 16 - bits)
        expected = np.dstack([expected, planes[3] / (2**bits - 1)])
    tags = {"colorspace": matrix, "color_range": 1 + is_full}
    frame = read_frame(write_planes(tmp_path / "a.mkv", planes, form, **tags))
    assert frame.array.dtype == ("u1" if bits == 8 else "u2")
    assert frame.type.alpha == (3 if form.startswith("yuva") else None)
    # Rounding the three samples moves a colour by up to 1.7 steps, and our result by 0.7 more.
    inside, peak = np.s_[2:-3, :-3], frame.type.peak
    assert_near(frame.array[inside] / peak, expected[inside], 2.4 / (2**bits - 1))


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("matrix", SHARES)
@pytest.mark.parametrize("is_full", [False, True])
def test_eight_bit_colours_are_rounded_without_bias(tmp_path, matrix, is_full):
    planes = noise((3, 64, 64))
    tags = {"colorspace": matrix, "color_range": 1 + is_full}
    found = read(write_planes(tmp_path / "a.mkv", planes, "yuv444p", **tags))
    origin, *axes = np.array(to_ycbcr(np.eye(4, 3, -1), matrix, is_full, 8)).T
    exact = (np.moveaxis(planes, 0, 2) - origin) @ np.linalg.inv(np.array(axes) - origin) * 255
    assert_near(found, exact.clip(0, 255), 0.75)
    assert abs((found - exact.clip(0, 255)).mean()) < 0.05


@pytest.mark.parametrize(
    ("codec", "suffix", "form"),
    [
        *[
            ("ffv1", "mkv", f)
            for f in ("bgr0", "bgra", "gbrp10le", "gbrp12le", "gbrap12le", "rgb48le")
        ],
        *[("ffv1", "mkv", f) for f in ("gray", "gray10le", "gray12le", "gray16le", "ya8")],
        *[("rawvideo", "avi", f) for f in ("yuyv422", "uyvy422", "nv12", "bgr24")],
        *[("mjpeg", "avi", f) for f in ("yuvj420p", "yuvj422p")],
        *[("libx264", "mp4", f) for f in ("yuv420p", "yuv420p10le", "yuv444p10le")],
        ("libx265", "mp4", "yuv420p12le"),
        ("prores_ks", "mov", "yuv422p10le"),
        ("qtrle", "mov", "argb"),
    ],
)
def test_what_ffmpeg_makes_of_rgb_reads_back(tmp_path, codec, suffix, form):
    is_gray = form.startswith(("gray", "ya"))
    picture = smooth(48, 64)[..., [0, 0, 0] if is_gray else [0, 1, 2]].copy()
    stored = av.VideoFrame.from_ndarray(picture, "rgb24")
    path = write_frame(tmp_path / f"a.{suffix}", stored, codec, form)
    assert np.abs(read(path, read_as="rgb8").astype(int) - picture).mean() < 2


@pytest.mark.parametrize(
    ("size", "tag", "key", "matrix"),
    [
        ((720, 1280), 2, None, 1),
        ((1280, 720), 2, None, 1),
        ((576, 720), 2, None, 6),
        ((720, 1280), 6, None, 6),
        ((720, 1280), 2, "bt601", 6),
        ((48, 64), 6, "bt2020", 9),
    ],
)
def test_the_matrix_is_the_inlets_or_the_tags_or_the_sizes(tmp_path, size, tag, key, matrix):
    colour = np.array([200, 40, 60])
    y, cb, cr = to_ycbcr(colour / 255, matrix, False, 8)
    half = size[0] // 2, size[1] // 2
    planes = [np.full(size, y), np.full(half, cb), np.full(half, cr)]
    path = write_planes(tmp_path / "a.mkv", planes, "yuv420p", colorspace=tag)
    assert_near(read(path, matrix=key)[9, 9], colour, 1)


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_tags_go_through_to_videos_and_png(tmp_path, transfer):
    colour = np.array([170, 110, 70])
    planes = [np.full((32, 32), value) for value in to_ycbcr(colour / 255, 9, False, 10)]
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    frame = read_frame(
        write_planes(tmp_path / "in.mkv", planes, "yuv444p10le", **tags), read_as="rgb8"
    )
    for suffix in ("mp4", "mkv", "png"):
        outlets.write(tmp_path / f"out.{suffix}", result_frame(frame.array, frame.type, [frame]))
        with av.open(tmp_path / f"out.{suffix}") as container:
            written = next(container.decode(video=0))
        assert (written.color_primaries, written.color_trc) == (9, transfer)
        assert_near(read(tmp_path / f"out.{suffix}")[9, 9], colour, 2)
