"""Makes and reads the videos that tests use, with PyAV alone."""

from fractions import Fraction

import av
import numpy as np

NTSC = Fraction(30000, 1001)


def numbered(count, shape=(32, 48, 3)):
    """Flat frames, each three levels brighter than the one before."""
    return [np.full(shape, 3 * n, np.uint8) for n in range(count)]


def write_video(path, frames, rotation=0, stamps=None):
    """H.264 with B-frames and a key frame every twelve."""
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", container_options=options) as container:
        stream = container.add_stream("libx264", NTSC, {"crf": "4", "g": "12"})
        stream.height, stream.width = frames[0].shape[:2]
        if rotation:
            stream.set_display_rotation(rotation)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = stamps[number] if stamps else number, 1 / NTSC
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def read_video(path, form="rgb24"):
    """The frames and the rate."""
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        return [f.to_ndarray(format=form) for f in container.decode(stream)], stream.average_rate
