"""Fast Fourier transforms of any length, on many sequences at once.

A batch is a vector whose channels are the real parts of `LANES` sequences and then their imaginary
parts, so that every loop over the lanes is vectorised. There is only the forward transform: the
inverse is the conjugate of the transform of the conjugate.
"""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._windows import total

LANES = 16
_QUICK_RADICES = (8, 4, 2, 3, 5)
_RADICES = (*_QUICK_RADICES, 7)

Complex = tuple[Any, Any]


class Plan(NamedTuple):
    """What all transforms of one length share."""

    length: Any
    padded: Any
    """The length of the butterflies' transform. It is greater if `length` has a prime above 7."""
    radices: Any
    roots: Any
    """The powers of exp(-2πi / padded)."""
    order: Any
    """The place of each frequency in a transformed batch."""
    chirp: Any = None
    response: Any = None
    """For Bluestein's convolution: the spectrum of the chirp's conjugate, divided by `padded`."""


def times(a: Complex, b: Complex) -> Complex:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


def conjugate(a: Complex) -> Complex:
    return a[0], -a[1]


def _plus(a: Complex, b: Complex) -> Complex:
    return a[0] + b[0], a[1] + b[1]


def _minus(a: Complex, b: Complex) -> Complex:
    return a[0] - b[0], a[1] - b[1]


def _turned(a: Complex) -> Complex:
    """Times -i."""
    return a[1], -a[0]


def _eighths(a: Complex, count: int) -> Complex:
    """Turned back by so many eighths of a turn, up to three."""
    a = _turned(a) if count >= 2 else a
    return ((a[0] + a[1]) * math.sqrt(0.5), (a[1] - a[0]) * math.sqrt(0.5)) if count % 2 else a


def _butterfly(values: list[Complex]) -> list[Complex]:
    """The transform of 2, 4 or 8 values, or of an odd number."""
    count, first = len(values), values[0]
    if count == 2:
        return [_plus(*values), _minus(*values)]
    if count % 2 == 0:
        even, odd = _butterfly(values[::2]), _butterfly(values[1::2])
        halves = [
            _butterfly([even[k], _eighths(odd[k], 8 * k // count)]) for k in range(count // 2)
        ]
        return [half[side] for side in (0, 1) for half in halves]
    pairs = range(1, count // 2 + 1)
    sums = [_plus(values[j], values[-j]) for j in pairs]
    differences = [_turned(_minus(values[j], values[-j])) for j in pairs]

    def weighted(terms: list[Complex], weights: list[float]) -> Complex:
        real, imaginary = (
            total([term[part] * weight for term, weight in zip(terms, weights, strict=True)])
            for part in (0, 1)
        )
        return real, imaginary

    spectrum = [_plus(first, weighted(sums, [1] * len(sums)))] * count
    for k in pairs:
        angles = [math.tau * j * k / count for j in pairs]
        even_part = _plus(first, weighted(sums, [*map(math.cos, angles)]))
        odd_part = weighted(differences, [*map(math.sin, angles)])
        spectrum[k], spectrum[-k] = _plus(even_part, odd_part), _minus(even_part, odd_part)
    return spectrum


def _narrow(count: Any) -> Any:
    """Indices that are made from 32 bits need no check for overflow."""
    return px.clamp(count, 1, px.s32.hi)


def new_batch(plan: Plan) -> Any:
    return px.empty(plan.order.shape[0], px.f32, channels=2 * LANES)


@px.loop
def _load(batch: Any, i: Any, lane: Any) -> Any:
    return batch[i, lane], batch[i, LANES + lane]


@px.loop
def _store(batch: Any, i: Any, lane: Any, value: Any) -> None:
    batch[i, lane], batch[i, LANES + lane] = value


@px.loop
def _butterflies(dst: Any, src: Any, roots: Any, blocks: Any, gap: Any, radix: Any) -> None:
    """One stage of decimation in frequency, in Pease's order.

    The `blocks` transforms that are left to do are interleaved. A butterfly's results lie side by
    side, so the C compiler sees that they don't overlap.
    """
    apart = _narrow(gap * blocks)
    for i in range(gap):
        twiddles = [(roots[i * blocks * k, 0], roots[i * blocks * k, 1]) for k in range(radix)]
        for at in range(i * blocks, (i + 1) * blocks):
            results = dst[at * radix : at * radix + radix]
            for lane in range(LANES):
                spectrum = _butterfly([_load(src, at + k * apart, lane) for k in range(radix)])
                for k in tuple(range(radix)):
                    _store(results, k, lane, times(spectrum[k], twiddles[k]) if k else spectrum[0])


@px.loop
def _stage(dst: Any, src: Any, plan: Any, blocks: Any, radix: Any) -> None:
    for known in _QUICK_RADICES if plan.chirp is None else _RADICES:
        if radix == known:
            _butterflies(dst, src, plan.roots, blocks, plan.padded // blocks // known, known)


@px.loop
def _stages(batch: Any, plan: Any) -> None:
    """The stages go back and forth between the batch and a spare one."""
    spare = px.empty_like(batch)
    blocks = _narrow(1)
    for number, radix in enumerate(plan.radices):
        if number & 1:
            _stage(batch, spare, plan, blocks, radix)
        else:
            _stage(spare, batch, plan, blocks, radix)
        blocks = _narrow(blocks * radix)
    if len(plan.radices) & 1:
        batch[: plan.padded] = spare[: plan.padded]


@px.loop
def _has_only(factors: Any, number: Any) -> Any:
    for factor in factors:
        while number % factor == 0:
            number //= factor
    return number == 1


@px.loop
def _quick_length(least: Any) -> Any:
    length = least
    while not _has_only(_QUICK_RADICES, length):
        length = _narrow(length + 1)
    return length


def _room(least: Any) -> Any:
    """At least `_quick_length`, as a formula that sizes can use."""
    return least * 5 // 4 + 1


def _root(turns: Any) -> Complex:
    return px.cos(turns * math.tau), -px.sin(turns * math.tau)


@px.loop
def _plan(length: Any, room: Any) -> Any:
    radices = px.list(px.u8, capacity=32)
    roots, order = px.empty(room, px.f32, channels=2), px.empty(room, px.s32)
    for k in range(length):
        roots[k] = _root(px.cast(k, px.f64) / length)
    order[0] = 0
    run = _narrow(1)
    for radix in _RADICES:
        while length // run % radix == 0:
            radices.append(radix)
            place = length // run // radix
            for k in range(run, run * radix):
                order[k] = order[k - run] + place
            run = _narrow(run * radix)
    return Plan(length, length, radices, roots, order)


@px.loop
def _padded_plan(least: Any) -> Any:
    """For the first length from `least` up that is quick to transform."""
    return _plan(_quick_length(least), _room(least))


@px.loop
def _exact_plan(length: Any) -> Any:
    span = 2 * length - 1
    inner = _plan(length if _has_only(_RADICES, length) else _quick_length(span), _room(span))
    chirp, response = px.empty(length, px.f32, channels=2), px.empty_like(inner.roots)
    if inner.length != length:
        batch = new_batch(inner)
        batch[: inner.length] = 0
        for k in range(length):
            chirp[k] = _root(px.cast(k * k % (2 * length), px.f64) / (2 * length))
            for place in (k, (inner.length - k) % inner.length):
                _store(batch, place, 0, conjugate((chirp[k, 0], chirp[k, 1])))
        _stages(batch, inner)
        for k in range(inner.length):
            response[k] = [part / inner.length for part in _load(batch, inner.order[k], 0)]
    return Plan(length, inner.length, inner.radices, inner.roots, inner.order, chirp, response)


@px.loop
def _transform(batch: Any, plan: Any) -> None:
    """Transform a batch in place. Frequency `k` ends up at `plan.order[k]`."""
    if plan.chirp is None:
        _stages(batch, plan)
        return
    length, padded, _, _, order, chirp, response = plan
    convolves = padded != length
    if convolves:
        for k in range(length):
            for lane in range(LANES):
                _store(batch, k, lane, times(_load(batch, k, lane), (chirp[k, 0], chirp[k, 1])))
        batch[length:padded] = 0
    for back in range(2 if convolves else 1):
        if back:
            product = px.empty_like(batch)
            for k in range(padded):
                place, weight = order[k], (response[k, 0], response[k, 1])
                for lane in range(LANES):
                    _store(product, k, lane, conjugate(times(_load(batch, place, lane), weight)))
            batch[:padded] = product[:padded]
        _stages(batch, plan)
    if convolves:
        for k in range(length):
            place, weight = order[k], (chirp[k, 0], chirp[k, 1])
            for lane in range(LANES):
                _store(batch, place, lane, times(conjugate(_load(batch, place, lane)), weight))
