"""Which files are images or videos, and which reader opens each."""

from __future__ import annotations

import re
from pathlib import Path

from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.media.camera import Camera, is_camera
from pixloom.runtime.media.netpbm import Netpbm
from pixloom.runtime.media.raw import RawFrames
from pixloom.runtime.media.reader import Reader
from pixloom.runtime.media.stills import Bitmap, Npy, Still
from pixloom.runtime.media.tiff import open_tiff
from pixloom.runtime.media.video import Video

SINGLE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".npy"})
"""Files of one frame, which can be counted unopened."""
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts"}
    | {".wmv", ".flv", ".ogv", ".3gp", ".mxf", ".y4m", ".h264", ".hevc"}
)
SUFFIXES = (
    SINGLE_SUFFIXES
    | {".tif", ".tiff", ".webp", ".gif", ".avif", ".heic", ".heif"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".pam", ".pfm"}
    | VIDEO_SUFFIXES
)
_NEVER_RAW = SUFFIXES | {".txt", ".md", ".json", ".xml", ".csv", ".log", ".ini", ".db", ".yaml"}

_SIGNATURES = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8)|(?P<tiff>II[*+]\0|MM\0[*+])|(?P<webp>RIFF....WEBP)"
    rb"|(?P<gif>GIF8)|(?P<bmp>BM)|(?P<npy>\x93NUMPY)|(?P<netpbm>P[1-7fF][\s#])"
    rb"|....ftyp(?:(?P<animated>avis)|(?P<heic>(?:mif1(?:....)+)?hei[cx])|(?P<heif>avif|mif1))",
    re.DOTALL,
)


def is_readable(suffix: str, inlet: Inlet) -> bool:
    """Whether an inlet takes a file of this suffix from a folder."""
    return suffix.lower() not in _NEVER_RAW if inlet.raw else suffix.lower() in SUFFIXES


def open_reader(path: Path, inlet: Inlet) -> Reader:
    """A file's first bytes give its format, since suffixes are often wrong."""
    if is_camera(path):
        return Camera(path)
    if not path.is_file():
        raise ValueError("it is not a file" if path.exists() else "there is no such file")
    if inlet.raw:
        return RawFrames(path, inlet.raw, inlet.read_as is not None)
    with path.open("rb") as file:
        head = file.read(32)
    match found.lastgroup if (found := _SIGNATURES.match(head)) else None:
        case "bmp":
            return Bitmap(path)
        case "npy":
            return Npy(path)
        case "netpbm":
            return Netpbm(path)
        case "tiff":
            return open_tiff(path)
        case "animated":
            return Video(path)
        case "heic":
            raise ValueError("Pixloom has no HEIC decoder; export it as JPEG, PNG or AVIF")
        case str(loader):
            still = Still(path, loader)
            return Video(path) if loader == "gif" and still.count > 1 else still
    if not head:
        raise ValueError("it is empty")
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return Video(path)
    hint = "" if path.suffix.lower() in SUFFIXES else '; a headerless file needs the inlet\'s "raw"'
    raise ValueError(f"it is no image or video that Pixloom knows{hint}")
