"""The cameras of a preview. Only a request in the mode `live` switches one on."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from pixloom.app.previews.protocol.messages import CameraMode
from pixloom.app.previews.worker.inlet_reader import InletReader
from pixloom.app.user_data.example import data_folder
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.errors import Diagnostic, MediaError, Place
from pixloom.runtime.files import replacing
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.media import inlets


def camera_inlets(document: Document) -> dict[str, Inlet]:
    found = document.section("inlets").items()
    return {name: inlet for name, inlet in found if inlets.is_camera(Path(inlet.path or ""))}


class _CameraReader(InletReader):
    """Gives the newest frame. Validation reads a blank file of the same type and size."""

    is_live = True

    def __init__(self, inlet: Inlet) -> None:
        """Switches the camera on. Raises MediaError."""
        self._device = inlets.Frames([Path(inlet.path or "")], inlet)
        try:
            self._newest = self._device.read(0)
        except MediaError:
            self._device.close()
            raise
        self.is_on = True
        super().__init__(_blank_like(self._newest), inlet)

    def advance(self) -> None:
        """Raises MediaError."""
        self._newest = self._device.read(0)

    def close(self) -> None:
        self.is_on = False
        self._device.close()

    def label(self, frame: int) -> str:
        return f"{self.inlet.path}, {'live' if self.is_on else 'switched off'}"

    def read(self, frame: int, kind: TensorType) -> NDArray:
        return self._newest


class Cameras:
    """Between `switch` and `close_unused`, `readers` is asked for each document that is shown."""

    def __init__(self) -> None:
        self.faults: list[Diagnostic] = []
        self._mode: CameraMode = "off"
        self._frame, self._is_due = 0, False
        self._readers: dict[str, _CameraReader] = {}
        self._used: set[str] = set()

    def switch(self, mode: CameraMode, frame: int) -> None:
        """A new frame number takes a new picture, so that an edit alone waits for none."""
        if mode != "held":  # the window holds the picture after a fault, which must stay listed
            self.faults = []
        self._mode, self._frame, self._is_due = mode, frame, frame != self._frame
        self._used = set()

    def readers(self, document: Document) -> dict[str, InletReader]:
        """For those of a document's cameras that have a picture."""
        found: dict[str, InletReader] = {}
        for name, inlet in camera_inlets(document).items() if self._mode != "off" else ():
            try:
                if self._mode == "live" and name not in self._used:
                    self._take_picture(name, inlet)
            except MediaError as error:
                self.faults.append(Diagnostic(Place(document.path, name, (name,)), str(error)))
                continue
            if name in self._readers and self._readers[name].inlet.path == inlet.path:
                found[name] = self._readers[name]
                self._used.add(name)
        return found

    def close_unused(self) -> None:
        for name, reader in list(self._readers.items()):
            if self._mode != "live" or name not in self._used:
                reader.close()
            if name not in self._used:
                del self._readers[name]

    def _take_picture(self, name: str, inlet: Inlet) -> None:
        reader = self._readers.get(name)
        if reader and reader.is_on and reader.inlet == inlet:
            if self._is_due:
                reader.advance()
            return
        if reader:
            reader.close()
        self._readers[name] = _CameraReader(inlet)


def _blank_like(array: NDArray) -> Path:
    """No picture of a camera is ever written to disk."""
    path = data_folder() / "stand-ins" / f"{array.dtype}-{'x'.join(map(str, array.shape))}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            np.save(partial, np.zeros_like(array))
    return path
