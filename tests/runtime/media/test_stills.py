"""Still images against Pillow, tifffile and OpenCV."""

import struct
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms

from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.errors import MediaError
from pixloom.runtime.ir.tensors import type_of
from pixloom.runtime.media import inlets, outlets
from tests.images import huge_png
from tests.support import noise, photo, run_kernel

SAME = {"strict": True}


def read(path, **keys):
    """The pixels, after holding the probe to them."""
    array = inlets.read(path, Inlet(**keys))
    assert inlets.probe(path, Inlet(**keys)) == (type_of(array), array.shape)
    return array


@pytest.mark.parametrize(
    ("suffix", "mode", "seen"),
    [
        *[(suffix, mode, mode) for suffix in ("PNG", "TIF") for mode in ("L", "LA", "RGB", "RGBA")],
        *[(suffix, "1", "L") for suffix in ("png", "tiff", "bmp", "pbm")],
        *[(suffix, "P", "RGB") for suffix in ("tif", "bmp", "gif")],
        ("png", "P", "RGBA"),
        *[(suffix, "CMYK", "RGB") for suffix in ("tif", "jpg")],
        *[(suffix, "RGB", "RGB") for suffix in ("JPG", "webp", "bmp", "ppm")],
        ("webp", "RGBA", "RGBA"),
        ("pgm", "L", "L"),
        ("tif", "F", "F"),
        ("pfm", "F", "F"),
    ],
)
def test_files_that_pillow_saves(tmp_path, suffix, mode, seen):
    path = tmp_path / f"снимок 写真 [1].{suffix}"
    Image.fromarray(np.dstack([photo()[:37, :23], noise((37, 23))])).convert(mode).save(path)
    expected, actual = np.array(Image.open(path).convert(seen)), read(path)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert np.abs(actual.astype(float) - expected).max() <= (mode == "CMYK")


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f4"])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,), (6,)])
def test_tiff_holds_every_depth(tmp_path, dtype, channels):
    array, path = noise((9, 7, *channels), dtype), tmp_path / "a.tif"
    outlets.write(path, array)
    np.testing.assert_array_equal(tifffile.imread(path), array, **SAME)
    np.testing.assert_array_equal(read(path), array, **SAME)


@pytest.mark.parametrize("file_type", ["png", "webp", "bmp", "pgm", "ppm", "pam", "mkv", "npy"])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_a_type_holds_an_image_exactly_or_refuses_it(tmp_path, file_type, dtype):
    for channels in ((), (2,), (3,), (4,)):
        array, path = noise((9, 7, *channels), dtype), tmp_path / f"{channels}.{file_type}"
        if outlets.fault(file_type, type_of(array)):
            with pytest.raises(MediaError, match="can't hold"):
                outlets.write(path, array)
            assert not path.exists()
        else:
            outlets.write(path, array)
            gray = {"read_as": "gray8"} if file_type == "webp" and not channels else {}
            np.testing.assert_array_equal(read(path, **gray), array, **SAME)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
def test_a_profile_stays_with_colour(tmp_path, suffix):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(photo()[:16, :16]).save(tmp_path / "in.png", icc_profile=profile)
    frame = inlets.Frames(tmp_path / "in.png", Inlet()).frame(0)
    for array, kept in ((frame.array, profile), (frame.array[..., 0], None)):
        outlets.write(tmp_path / f"out.{suffix}", array, frame.profile)
        assert Image.open(tmp_path / f"out.{suffix}").info.get("icc_profile") == kept


@pytest.mark.parametrize(("dtype", "name"), [("u1", "gray8"), ("u2", "gray16")])
@pytest.mark.parametrize("channels", [3, 4])
def test_gray_is_what_the_kernel_gives(tmp_path, dtype, name, channels):
    colour = noise((300, 301, channels), dtype)
    np.save(tmp_path / "a.npy", colour)
    expected = run_kernel("rgb_to_gray", {"src": colour}, backend="reference")["dst"]
    np.testing.assert_array_equal(read(tmp_path / "a.npy", read_as=name), expected, **SAME)


def test_bits_scale_a_narrowing_and_nothing_else(tmp_path):
    path, values = tmp_path / "a.png", np.arange(4096, dtype=np.uint16).reshape(64, 64)
    cv2.imwrite(str(path), values)
    np.testing.assert_array_equal(read(path, bits=12, read_as="gray16"), values, **SAME)
    np.testing.assert_array_equal(
        read(path, bits=12, read_as="gray8"), np.rint(values / 4095 * 255)
    )
    np.testing.assert_array_equal(read(path, read_as="gray8"), np.rint(values / 257))
    with pytest.raises(MediaError, match="4095"):
        read(path, bits=10)


def test_plain_netpbm_with_comments(tmp_path):
    for text, expected in {
        "P1\n# c\n3 1\n101": [[0, 255, 0]],
        "P2 # c\r\n2 1\r\n15\r\n0 15\r\n": [[0, 255]],
        "P3\n1 1\n1023\n1 2 # c\n1023": [[[1, 2, 1023]]],
    }.items():
        (tmp_path / "a.pnm").write_bytes(text.encode())
        assert read(tmp_path / "a.pnm").tolist() == expected


@pytest.mark.parametrize(
    "options", [{}, {"bigtiff": True, "byteorder": ">", "compression": "zlib"}]
)
def test_pages(tmp_path, options):
    pages, path = [noise((5 + n, 7), "u2", n) for n in range(3)], tmp_path / "a.tif"
    for page in pages:
        tifffile.imwrite(path, page, append=True, **options)
    frames = inlets.Frames(path, Inlet())
    assert (len(frames), frames.label(2)) == (3, "a.tif [2]")
    for number in (2, 0, 0, 1):
        np.testing.assert_array_equal(frames.read(number), pages[number], **SAME)
    np.testing.assert_array_equal(read(path, page=1), pages[1], **SAME)
    with pytest.raises(MediaError, match="no page 3"):
        read(path, page=3)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "bmp", "gif", "ppm", "npy"])
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.95])
def test_a_truncated_file_is_refused(tmp_path, suffix, share):
    path = tmp_path / f"a.{suffix}"
    pixels = photo()[:128, :128]
    np.save(path, pixels) if suffix == "npy" else Image.fromarray(pixels).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(MediaError, match=rf"a\.{suffix} can't be read: \w"):
        inlets.read(path, Inlet())


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    huge_png(tmp_path / "a.png")
    (tmp_path / "a.pgm").write_bytes(b"P5 60000 60000 255\n")
    (tmp_path / "a.bmp").write_bytes(b"BM" + struct.pack("<12xIii", 40, 60_000, 60_000))
    for path in tmp_path.iterdir():
        with pytest.raises(MediaError, match="60000×60000 pixels, past the limit"):
            inlets.read(path, Inlet())
    huge_png(tmp_path / "a.png", 40_000)
    assert inlets.probe(tmp_path / "a.png", Inlet())[1] == (40_000, 40_000)


@pytest.mark.parametrize("options", [{}, {"bigtiff": True}, {"byteorder": ">"}])
@pytest.mark.parametrize("shape", [(2, 5, 7), (2, 5, 7, 3)])
def test_f64_tiff(tmp_path, shape, options):
    pages, path = noise(shape, "f8"), tmp_path / "a.tif"
    tifffile.imwrite(path, pages, photometric="rgb" if shape[3:] else None, **options)
    np.testing.assert_array_equal(list(inlets.Frames(path, Inlet())), pages, **SAME)


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_packed_tiff_keeps_its_values(tmp_path, bits):
    values = noise((4, 8), "u2") >> (16 - bits)
    strip = np.packbits(values[..., None] >> np.arange(bits)[::-1] & 1).tobytes()
    tags = {256: 8, 257: 4, 258: bits, 259: 1, 262: 1, 273: 8, 278: 4, 279: len(strip)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    head = b"II*\0" + struct.pack("<I", 8 + len(strip))
    (tmp_path / "a.tif").write_bytes(head + strip + b"\x08\0" + entries + bytes(4))
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), values, **SAME)
    assert read(tmp_path / "a.tif", read_as="gray8").max() == 255


def test_an_imagej_stack_is_never_taken_for_its_first_image(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise((6, 5, 7)), imagej=True, truncate=True)
    with pytest.raises(MediaError, match="5 of its 6 images"):
        len(inlets.Frames(tmp_path / "a.tif", Inlet()))


def test_jpeg_quirks_pass_and_each_damaged_file_gets_its_own_reason(tmp_path):
    Image.fromarray(photo()[:256, :256]).save(tmp_path / "whole.jpg")
    whole = (tmp_path / "whole.jpg").read_bytes()
    (tmp_path / "quirk.jpg").write_bytes(whole.replace(b"\xff\xdb", b"abc\xff\xdb", 1))
    np.testing.assert_array_equal(read(tmp_path / "quirk.jpg"), read(tmp_path / "whole.jpg"))
    (tmp_path / "hole.jpg").write_bytes(whole[:1500] + whole[-1500:])
    (tmp_path / "cut.jpg").write_bytes(whole[:1500])

    def reason(name):
        with pytest.raises(MediaError) as caught:
            inlets.read(tmp_path / name, Inlet())
        return str(caught.value)

    with ThreadPoolExecutor(4) as threads:
        reasons = list(threads.map(reason, ["hole.jpg", "cut.jpg"] * 40))
    alone = [reason("hole.jpg"), reason("cut.jpg")]
    assert "Corrupt JPEG data" in alone[0] and "end of JPEG image" in alone[1]
    assert reasons == alone * 40


def test_avif_is_upright_and_keeps_its_values_and_its_frames(tmp_path):
    path, grey = tmp_path / "a.avif", noise((16, 24))
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(grey).save(path, quality=100, exif=exif)
    np.testing.assert_array_equal(inlets.read(path, Inlet(read_as="gray8")), np.rot90(grey, -1))

    deep = noise((16, 24, 3), "uint16") >> 6
    stored = pyvips.Image.new_from_array(deep << 6, interpretation="rgb16")
    stored.heifsave(str(path), compression="av1", bitdepth=10, lossless=True)
    np.testing.assert_array_equal(inlets.read(path, Inlet()), deep, strict=True)
    np.testing.assert_array_equal(
        inlets.read(path, Inlet(read_as="rgb8")), np.rint(deep / 1023 * 255)
    )

    first, *rest = (Image.new("RGB", (24, 16), (level,) * 3) for level in (20, 120, 220))
    first.save(path, save_all=True, append_images=rest, quality=100)
    with inlets.Frames(path, Inlet()) as frames:
        np.testing.assert_allclose([frame.mean() for frame in frames], [20, 120, 220], atol=1)


@pytest.mark.parametrize("brands", [b"heic\0\0\0\0mif1heic", b"mif1\0\0\0\0mif1heic"])
def test_heic_is_refused_as_such(tmp_path, brands):
    (tmp_path / "a.heic").write_bytes(b"\0\0\0\x18ftyp" + brands + bytes(100))
    with pytest.raises(MediaError, match="no HEIC decoder"):
        inlets.read(tmp_path / "a.heic", Inlet())
