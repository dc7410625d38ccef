"""TIFF pages in every layout, sample type and colour space."""

import itertools
import random
import struct

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from pixloom.runtime.errors import MediaError
from tests.media import assert_equal, assert_near, read, read_frame, read_frames, smooth
from tests.support import noise, photo

DTYPES = ("?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8")


def write_strip(path, strip, tags, order="<"):
    """A file of one strip, for what no writer at hand can make."""
    tags = sorted({**tags, 273: 8, 278: tags[257], 279: len(strip)}.items())
    entries = b"".join(struct.pack(order + "HHIH2x", tag, 3, 1, value) for tag, value in tags)
    head = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(strip))
    path.write_bytes(head + strip + struct.pack(order + "H", len(tags)) + entries + bytes(4))


def random_layout(chance):
    """Pages of shape (count, height, width, samples), tifffile's options, and what must arrive."""
    dtype, samples = np.dtype(chance.choice(DTYPES)), chance.choice((1, 1, 2, 3, 4, 7))
    samples = 1 if dtype.kind == "b" else samples
    shape = chance.choice((1, 1, 3)), chance.randint(1, 50), chance.randint(2, 50), samples
    values = np.random.default_rng(chance.getrandbits(32))
    options = {"bigtiff": chance.random() < 0.3, "byteorder": chance.choice("<>")}
    if dtype.kind == "f":
        pages = values.normal(0, 100, shape).astype(dtype)
    else:
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        pages = values.integers(low, min(high, 2**63 - 1), shape, dtype, endpoint=True)
    expected = pages.astype({"?": "u1", "L": "i8", "e": "f4"}.get(dtype.char, dtype))
    expected *= 255 if dtype.kind == "b" else 1
    white, codecs = None, [None, "lzw", "zlib", "packbits", "zstd", "lzma"]
    if dtype.char in "BH" and samples in (1, 3):
        codecs += ["png", "jpeg2000", "lerc", "jpegxl"]
    options["compression"] = chance.choice(codecs)
    if dtype.char in "BH" and chance.random() < 0.4:
        bits = chance.choice((2, 4) if dtype.char == "B" else (10, 12, 14))
        options |= {"compression": None, "bitspersample": bits, "byteorder": "<"}
        pages = expected = pages >> 8 * dtype.itemsize - bits
        expected, white = (
            (pages * (255 // (2**bits - 1)), None) if bits < 8 else (pages, 2**bits - 1)
        )
    if options["compression"] in ("lzw", "zlib", "zstd") and dtype.char not in "?lL":
        options["predictor"] = chance.random() < 0.5
    if options["compression"] in ("lerc", "png", "jpeg2000", "jpegxl"):
        options["byteorder"] = "<"
    if chance.random() < 0.4:
        options["tile"] = chance.choice((16, 32)), chance.choice((16, 48))
    else:
        options["rowsperstrip"] = chance.randint(1, 60)
    is_rgb = samples > 2 and chance.random() < 0.5
    extras = ["unspecified"] * (samples - (3 if is_rgb else 1))
    alpha = chance.choice([None, *range(samples - len(extras), samples)])
    if alpha:
        extras[alpha - samples] = "unassalpha"
    options |= {"photometric": "rgb" if is_rgb else "minisblack", "extrasamples": extras or None}
    if samples == 1:
        return pages[..., 0], options, expected[..., 0], (alpha, white)
    options["planarconfig"] = chance.choice(("contig", "separate"))
    stored = np.moveaxis(pages, 3, 1) if options["planarconfig"] == "separate" else pages
    return stored, options, expected, (alpha, white)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("seed", range(8))
def test_random_layouts_read_back(tmp_path, seed):
    chance, path = random.Random(seed), tmp_path / "a.tif"
    for _ in range(50):
        stored, options, expected, meaning = random_layout(chance)
        tifffile.imwrite(path, stored, metadata=chance.choice(({}, None)), **options)
        frames = read_frames(path)
        assert {(f.type.alpha, f.type.white) for f in frames} == {meaning}, options
        np.testing.assert_array_equal(
            [f.array for f in frames], expected, str(options), strict=True
        )


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *[("1", name) for name in ("group3", "group4", "tiff_ccitt", "packbits")],
        *[(mode, "tiff_lzw") for mode in ("L", "RGB", "I;16", "F", "YCbCr", "CMYK", "P")],
        *[(mode, "jpeg") for mode in ("L", "RGB", "YCbCr", "CMYK")],
        ("YCbCr", "raw"),
    ],
)
def test_files_that_libtiff_writes(tmp_path, mode, compression):
    image = Image.fromarray(smooth(37, 45))
    image = image.convert("L").convert(mode) if mode == "I;16" else image.convert(mode)
    image.save(tmp_path / "a.tif", compression=compression)
    seen = {"1": "L", "YCbCr": "RGB", "CMYK": "RGB", "P": "RGB"}.get(mode, mode)
    most = 5 if compression == "jpeg" else int(mode == "YCbCr")
    assert_near(read(tmp_path / "a.tif"), np.array(image.convert(seen)), most)


@pytest.mark.parametrize("code", range(1, 9))
def test_subsampled_ycbcr_in_every_orientation(tmp_path, code):
    lumas = noise((4, 6))
    blocks = [[*lumas[y : y + 2, x : x + 2].flat, 128, 128] for y in (0, 2) for x in (0, 2, 4)]
    strip = bytes(itertools.chain(*blocks))
    write_strip(tmp_path / "a.tif", strip, {256: 6, 257: 4, 258: 8, 262: 6, 274: code, 277: 3})
    image = Image.fromarray(lumas).convert("RGB")
    image.getexif()[0x112] = code
    assert_equal(read(tmp_path / "a.tif"), np.array(ImageOps.exif_transpose(image)))


def test_jpeg_in_planes(tmp_path):
    planes = np.moveaxis(smooth(32, 48), 2, 0)
    tifffile.imwrite(
        tmp_path / "a.tif",
        (imagecodecs.jpeg8_encode(np.ascontiguousarray(plane), 95) for plane in planes),
        shape=planes.shape,
        dtype="u1",
        photometric="rgb",
        planarconfig="separate",
        compression="jpeg",
        tile=(32, 48),
    )
    assert_near(read(tmp_path / "a.tif"), smooth(32, 48), 2)


def test_lab_is_what_littlecms_gives(tmp_path):
    Image.fromarray(photo()[100:140, 200:260]).convert("LAB").save(tmp_path / "a.tif")
    expected = np.array(Image.open(tmp_path / "a.tif").convert("RGB"))
    assert np.abs(read(tmp_path / "a.tif").astype(int) - expected).mean() < 0.5


def test_opencvs_rgba_has_alpha(tmp_path):
    array = noise((5, 7, 4))
    cv2.imwrite(tmp_path / "a.tif", array[..., [2, 1, 0, 3]])
    assert_equal(read(tmp_path / "a.tif"), array)
    assert read_frame(tmp_path / "a.tif").type.alpha == 3


def test_white_as_zero_is_inverted(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[0, 55]], "u1"), photometric="miniswhite")
    assert read(tmp_path / "a.tif").tolist() == [[255, 200]]


@pytest.mark.parametrize(
    ("dtype", "stored", "straight"),
    [
        ("u1", [100, 50, 0, 128], [199, 100, 0, 128]),
        ("u1", [0, 0, 0, 0], [0, 0, 0, 0]),
        ("u2", [1000, 13107], [5000, 13107]),
        ("f4", [1, 0.25, 0, 0.5], [2, 0.5, 0, 0.5]),
    ],
)
def test_associated_alpha_is_made_straight(tmp_path, dtype, stored, straight):
    photometric = "rgb" if len(stored) == 4 else "minisblack"
    array = np.full((2, 2, len(stored)), stored, dtype)
    tifffile.imwrite(
        tmp_path / "a.tif", array, photometric=photometric, extrasamples=["assocalpha"]
    )
    assert read(tmp_path / "a.tif")[1, 1].tolist() == straight


@pytest.mark.parametrize(
    ("array", "reason"), [(np.ones((2, 2), "c8"), "complex"), (np.full((2, 2), 2**63, "u8"), "s64")]
)
def test_samples_with_no_element_type_are_named(tmp_path, array, reason):
    tifffile.imwrite(tmp_path / "a.tif", array)
    with pytest.raises(MediaError, match=reason) as caught:
        read(tmp_path / "a.tif")
    assert "damaged" not in str(caught.value)


@pytest.mark.parametrize("compression", [None, "zlib", "jpeg", "packbits"])
def test_truncated_samples_are_refused(tmp_path, compression):
    tifffile.imwrite(tmp_path / "a.tif", noise((64, 64)), compression=compression)
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:-500])
    with pytest.raises(MediaError, match="truncated"):
        read(tmp_path / "a.tif")


def test_a_raw_photo_is_not_taken_for_its_thumbnail(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(noise((6, 8, 3)), subfiletype=1, subifds=1, metadata=None)
        file.write(noise((60, 80), "u2"), photometric="cfa", metadata=None)
    with pytest.raises(MediaError, match="camera raw"):
        read(tmp_path / "a.tif")


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("order", "<>")
def test_packed_samples_keep_their_values(tmp_path, bits, order):
    values = noise((4, 7), "u2") >> (16 - bits)
    rows = (values[..., None] >> np.arange(bits)[::-1] & 1).reshape(4, -1)
    strip = np.packbits(rows, axis=1).tobytes()
    write_strip(tmp_path / "a.tif", strip, {256: 7, 257: 4, 258: bits, 262: 1}, order)
    assert_equal(read(tmp_path / "a.tif"), values)
    assert_near(read(tmp_path / "a.tif", read_as="gray8"), values / (2**bits - 1) * 255, 0.5)
