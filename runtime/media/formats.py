"""Which files are images or videos, and which module reads each."""

from __future__ import annotations

import importlib
import re
from pathlib import Path
from types import ModuleType

from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.media.camera import Camera, is_camera
from pixloom.runtime.media.raw import RawFrames
from pixloom.runtime.media.reader import Reader

SINGLE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".npy", ".jp2", ".j2k", ".j2c", ".jpf", ".jpx"}
)
"""Files of one frame, so that a folder of them can be counted unopened."""
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts"}
    | {".wmv", ".flv", ".ogv", ".3gp", ".mxf", ".y4m", ".h264", ".hevc"}
)
SUFFIXES = (
    SINGLE_SUFFIXES
    | {".png", ".apng", ".webp", ".gif", ".exr", ".avif", ".heic", ".heif", ".hif"}
    | {".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".pam", ".pfm"}
    | VIDEO_SUFFIXES
)
_NEVER_RAW = SUFFIXES | {".txt", ".md", ".json", ".xml", ".csv", ".log", ".ini", ".db", ".yaml"}

CAMERA_RAW = "it is a camera raw file, which Pixloom doesn't read; develop it to a 16-bit TIFF"
_REFUSALS = {
    "camera_raw": CAMERA_RAW,
    "dicom": "it is a DICOM file, which Pixloom doesn't read; export it as TIFF or PNG",
    "jpeg_xl": "it is a JPEG XL file, which Pixloom doesn't read; export it as TIFF or PNG",
    "photoshop": "it is a Photoshop document, which Pixloom doesn't read; export it as TIFF",
}
_REFUSED_SUFFIXES = {
    **dict.fromkeys((".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw"), "camera_raw"),
    **dict.fromkeys((".sr2", ".srf", ".orf", ".rw2", ".raf", ".pef", ".srw"), "camera_raw"),
    **dict.fromkeys((".3fr", ".iiq", ".x3f", ".erf", ".kdc", ".mrw", ".rwl"), "camera_raw"),
    ".dcm": "dicom",
    ".dicom": "dicom",
    ".jxl": "jpeg_xl",
    ".psd": "photoshop",
}

_SIGNATURES = re.compile(
    # DICOM's first 128 bytes are free, and often hold a TIFF header.
    rb"(?P<dicom>.{128}DICM)"
    rb"|(?P<camera_raw>II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILM|FOVb|\0MRM|II....HEAP|....ftypcrx)"
    rb"|(?P<jpeg_xl>\xff\x0a|....JXL )|(?P<photoshop>8BPS)"
    rb"|(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8)|(?P<tiff>II[*+]\0|MM\0[*+])"
    rb"|(?P<animation>GIF8|RIFF....WEBP)|(?P<bmp>BM)|(?P<npy>\x93NUMPY)|(?P<exr>v/1\x01)"
    rb"|(?P<netpbm>P[1-7fF][\s#])|(?P<jpeg2000>....jP  |\xff\x4f\xff\x51)"
    rb"|....ftyp(?:(?P<video>avis|hevc|msf1)|(?P<avif>(?:mif1(?:....){1,6})?avif)"
    rb"|(?P<heic>hei[cxms]|mif1))",
    re.DOTALL,
)
"""Each group is named after a module of `codecs`, or a refusal."""


def is_readable(suffix: str, inlet: Inlet) -> bool:
    """Whether an inlet takes a file of this suffix from a folder."""
    return suffix.lower() not in _NEVER_RAW if inlet.raw else suffix.lower() in SUFFIXES


def refusal(name: str) -> str | None:
    """Why an image file of this name isn't read, if its format is one that Pixloom can name."""
    return _REFUSALS.get(_REFUSED_SUFFIXES.get(Path(name).suffix.lower(), ""))


def codec(name: str) -> ModuleType:
    """A format's module. Importing it loads its library, which may take 0.1 s."""
    return importlib.import_module(f"pixloom.runtime.media.codecs.{name}")


def open_reader(path: Path, inlet: Inlet) -> Reader:
    """A file's first bytes give its format, since suffixes are often wrong."""
    if is_camera(path):
        return Camera(path, inlet)
    if not path.is_file():
        raise ValueError("it is not a file" if path.exists() else "there is no such file")
    if inlet.raw:
        return RawFrames(path, inlet.raw, inlet.read_as is not None)
    reader: Reader = codec(_format(path)).open_file(path, inlet)
    return reader


def _format(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(132)
    if not head:
        raise ValueError("it is empty")
    name = found.lastgroup if (found := _SIGNATURES.match(head)) else None
    if name in _REFUSALS:
        raise ValueError(_REFUSALS[name])
    # Most camera raw files are TIFFs whose first image is a thumbnail.
    if name in ("tiff", None) and (reason := refusal(path.name)):
        raise ValueError(reason)
    if name:
        return name
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return "video"
    hint = "" if path.suffix.lower() in SUFFIXES else '; a headerless file needs the inlet\'s "raw"'
    raise ValueError(f"it is no image or video that Pixloom knows{hint}")
