"""The sizes of the outputs of a network that its own runtime runs, which a graph must know early.

They follow from the layers as far as those can be traced, and are otherwise measured by running
the network on zeros.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from pixloom.runtime.errors import MediaError
from pixloom.runtime.language.value import Value
from pixloom.runtime.media.networks import NetworkFile, NetworkSession
from pixloom.runtime.networks.sizes import Size, identity

_Shapes = tuple[tuple[int, ...], ...]

_BASE, _PERIOD = 256, 384
"""The size that measuring starts from, and how far it goes. Usual strides divide the latter."""
_CHECKS = (97, 333)
"""Further sizes, at which a measured formula must hold."""
_MOST_REFUSALS = 4
"""A network that refuses this many sizes takes only multiples of its stride."""

_measured: WeakKeyDictionary[NetworkFile, dict[_Shapes, dict[str, tuple[int, ...]]]]
_measured = WeakKeyDictionary()


def output_sizes(
    network: NetworkFile,
    inputs: Mapping[str, Sequence[Size]],
    derived: Mapping[str, Sequence[Size]],
) -> dict[str, Sequence[Size]]:
    """By the file's names. Raises MediaError for an output whose size can't be known in advance."""
    trials, found = _Trials(network, inputs), {}
    for port in network.outputs:
        # A file may state the sizes that it was exported with, although they follow an open input.
        if (sizes := derived.get(port.name)) is None:
            sizes = list(port.dims or ()) if port.is_fixed else trials.sizes(port.name)
        if any(isinstance(size, int) and size < 1 for size in sizes):
            raise _unknown_size(port.name)
        found[port.name] = sizes
    return found


def _unknown_size(name: str) -> MediaError:
    return MediaError(
        f"the size of {name!r} isn't known before the run; give the input a fixed size with "
        "letterbox or resize_crop, and export the network with outputs of a fixed size"
    )


class _Trials:
    """Runs a network on zeros, changing one of its inputs' open sizes at a time."""

    def __init__(self, network: NetworkFile, inputs: Mapping[str, Sequence[Size]]) -> None:
        self._network, self._shapes = network, [inputs[port.name] for port in network.inputs]
        self._open = {identity(n): n for s in self._shapes for n in s if isinstance(n, Value)}
        self._batches = {identity(shape[0]) for shape in self._shapes if len(shape) > 2}
        self._session: NetworkSession | None = None

    def _run(self, name: str, changed: Mapping[object, int]) -> tuple[int, ...]:
        chosen = {key: 1 if key in self._batches else _BASE for key in self._open} | dict(changed)
        sizes = (
            [chosen[identity(n)] if isinstance(n, Value) else n for n in s] for s in self._shapes
        )
        shapes = tuple(map(tuple, sizes))
        known = _measured.setdefault(self._network, {})
        if shapes not in known:
            self._session = self._session or self._network.session(1)
            ports = zip(self._network.inputs, shapes, strict=True)
            results = self._session.run({p.name: np.zeros(shape, p.dtype) for p, shape in ports})
            known[shapes] = {output: array.shape for output, array in results.items()}
        return known[shapes][name]

    def sizes(self, name: str) -> list[Size]:
        """Each size of an output is fixed, or follows one size of the inputs."""
        base = self._run(name, {})
        found: list[Size] = list(base)
        for key, size in self._open.items():
            far = self._run(name, {key: 2 if key in self._batches else _BASE + _PERIOD})
            for axis in (axis for axis in range(len(base)) if far[axis] != base[axis]):
                if isinstance(found[axis], Value):
                    raise _unknown_size(name)
                if key in self._batches:
                    found[axis] = base[axis] + (far[axis] - base[axis]) * (size - 1)
                    continue
                formula = _staircase(lambda n, k=key, a=axis: self._run(name, {k: n})[a])
                if formula is None:
                    raise _unknown_size(name)
                found[axis] = formula(size)
        return found


def _staircase(measure: Callable[..., int]) -> Callable[[Size], Size] | None:
    """A formula for a size that grows in equal steps, as strides and scales make it, or None.

    Of all staircases through two measured points, each further trial rules out about half.
    """
    base = measure(_BASE)
    growth = measure(_BASE + _PERIOD) - base

    def formula(step: Size, offset: Size, size: Size) -> Size:
        return base + step * ((growth // step * (size - _BASE) + offset) // _PERIOD)

    divisors = [step for step in range(1, growth + 1) if growth % step == 0]
    candidates = np.array([(step, offset) for step in divisors for offset in range(_PERIOD)])
    sizes, refusals = np.arange(_BASE + 1, _BASE + _PERIOD), 0
    checks = list(_CHECKS)
    while len(candidates) and refusals < _MOST_REFUSALS:
        predicted = formula(candidates[:, :1], candidates[:, 1:], sizes)
        lowest = (predicted == predicted.min(axis=0)).mean(axis=0)
        if lowest.min() < 1:
            size = int(sizes[abs(lowest - 0.5).argmin()])
        elif checks:
            size = checks.pop()
        else:
            break
        sizes = sizes[sizes != size]
        try:
            candidates = candidates[
                formula(candidates[:, 0], candidates[:, 1], size) == measure(size)
            ]
        except MediaError:
            refusals += 1
    return functools.partial(formula, *map(int, candidates[0])) if len(candidates) else None
