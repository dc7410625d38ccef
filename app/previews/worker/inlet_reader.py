"""An inlet or a sample as the previews read it: one frame at a time, each decoded once."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.documents.storage import stamp
from pixloom.runtime.errors import MediaError
from pixloom.runtime.ir.tensors import NDArray, TensorType, type_of
from pixloom.runtime.media import inlets
from pixloom.runtime.media.geometry import Geometry


class InletReader:
    """Past its end, it repeats its last frame. It never switches a camera on."""

    is_live = False

    def __init__(self, path: Path, inlet: Inlet) -> None:
        self.path, self.inlet = path, inlet
        self.key = (path, inlet, stamp(path) or stamp(path.parent))
        """Equal for readers that give the same frames."""
        self.geometry = Geometry()
        """Of the frame that was read last."""
        self._headers: tuple[object, object] = (None, None)
        self._arrays: tuple[object, NDArray] | None = None
        self._follows: dict[int, bool] = {}

    @cached_property
    def twin(self) -> InletReader:
        """A second reader, so that a replay decodes in order while another frame is shown."""
        return InletReader(self.path, self.inlet)

    @property
    def count(self) -> int:
        return len(self._frames) if self._frames else 1

    @cached_property
    def rate(self) -> float | None:
        try:
            rate = self._frames.rate if self._frames and self.count > 1 else None
        except MediaError:
            return None
        return float(rate) if rate else None

    @property
    def is_separate(self) -> bool:
        """Whether it is a folder of stills that aren't taken as one sequence."""
        return self.count > 1 and not self.follows(1)

    def file(self, frame: int) -> Path:
        """The file that holds a frame."""
        try:
            frames = self._frames
            return frames.files[frames.locate(self._clamped(frame))[0]] if frames else self.path
        except MediaError:
            return self.path

    def header(self, frame: int) -> object:
        """A value that is equal for frames of one type and size."""
        if self._frames is None:
            return self.key
        if self._headers[0] != (key := self._identity(frame)):
            try:
                self._headers = key, self._frames.probe(self._clamped(frame))
            except MediaError:
                self._headers = key, key
        return self._headers[1]

    def label(self, frame: int) -> str:
        return self._frames.label(self._clamped(frame)) if self._frames else ""

    def follows(self, frame: int) -> bool:
        """Whether state carries over into this frame, as it does in `pixloom run`."""
        if self._frames is None or frame >= self.count:
            return True
        if frame not in self._follows:
            self._follows[frame] = self._frames.follows(frame)
        return self._follows[frame]

    def read(self, frame: int, kind: TensorType) -> NDArray:
        """Raises MediaError."""
        if self._frames is None:
            raise MediaError(f"{self.path} can't be read")
        key = self._identity(frame)
        if self._arrays is None or self._arrays[0] != key:
            read = self._frames.frame(self._clamped(frame))
            self._arrays, self.geometry = (key, read.array), read.geometry
        array = self._arrays[1]
        found = type_of(array, kind.rank)
        if (found.dtype, found.channels) != (kind.dtype, kind.channels):
            raise MediaError(f"{self.label(frame)} is a {found}, unlike the first frame's {kind}")
        return array

    def _clamped(self, frame: int) -> int:
        return min(frame, self.count - 1)

    def _identity(self, frame: int) -> object:
        return self._clamped(frame), stamp(self.file(frame))

    @cached_property
    def _frames(self) -> inlets.Frames | None:
        try:
            frames = inlets.Frames(self.path, self.inlet)
            return frames if not frames.is_live and len(frames) else None
        except MediaError:  # validation reports it
            return None
