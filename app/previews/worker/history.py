"""The states that a video's frames start from, kept so that a step back needs little replay."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from pixloom.runtime.ir.tensors import NDArray

State = dict[str, NDArray]

_MOST_FRAMES, _MOST_BYTES = 64, 512 << 20


class StateHistory:
    """Jobs for different taps share it, since a state's value doesn't depend on what is tapped."""

    def __init__(self) -> None:
        self._key: object = None
        self._exact: dict[int, State] = {}
        self._recent: dict[int, State] = {}

    def depend_on(self, key: object) -> None:
        """Forget the exact states, unless what they were computed from is still equal to `key`."""
        if key != self._key:
            self._key, self._exact = key, {}

    def keep(self, frame: int, state: State) -> None:
        """Take the state that playing from the start has at the beginning of a frame."""
        exact = self._exact
        exact[frame] = exact.get(frame, {}) | state
        size = sum(array.nbytes for array in exact[frame].values())
        while len(exact) > max(3, min(_MOST_FRAMES, _MOST_BYTES // max(size, 1))):
            # The gaps grow with the distance from here, so that a step back stays cheap.
            known = sorted(exact)
            gaps = {
                middle: (after - before) / abs(middle - frame)
                for before, middle, after in zip(
                    [0, *known], known, [*known[1:], math.inf], strict=False
                )
                if middle != frame
            }
            del exact[min(gaps, key=gaps.__getitem__)]

    def latest(self, frame: int, names: Iterable[str]) -> tuple[int, State]:
        """The last frame up to this one whose states of these names are known, and those."""
        for known in sorted(self._exact, reverse=True):
            if known <= frame and (state := _named(self._exact[known], names)) is not None:
                return known, state
        return 0, {}

    def note_recent(self, states: Mapping[int, State]) -> None:
        """Take what the last run started from and gave, whether or not it is exact."""
        self._recent = {frame: self._recent.get(frame, {}) | s for frame, s in states.items()}

    def recent(self, frame: int, names: Iterable[str]) -> State | None:
        """The state to go on with after an edit, until a replay has caught up."""
        return _named(self._recent.get(frame, {}), names)


def _named(state: State, names: Iterable[str]) -> State | None:
    try:
        return {name: state[name] for name in names}
    except KeyError:
        return None
