"""Random chains of layers, in the kernel language, for holding the C to the reference."""

import math
import random

import numpy as np

import pixloom as px
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.ir.dtypes import BY_NUMPY
from pixloom.runtime.model.kernel_graphs import kernel_graph
from tests.support import noise, write_kernels

KERNELS = """
import math
from tests.random_tensors import Chain

class Both(NamedTuple):
    last: px.Tensor[Any]
    middle: px.Tensor[Any]

@px.kernel
def chain(src: px.Tensor[Any], seed: Annotated[int, px.Structural] = 0, gain: float = 1.5) -> Both:
    return Both(*Chain(seed, gain).run(src))

@px.kernel
def chain_of_image(src: px.Image[Any], seed: Annotated[int, px.Structural] = 0) -> px.Image[Any]:
    last, _ = Chain(seed, 1.5).run(px.planes(src))
    rows = px.reshape(last, (math.prod(px.known(n) for n in last.shape[:-1]), last.shape[-1]))
    return rows.astype(last.dtype)

@px.kernel
def fused(a: px.Image[px.f32], b: px.Image[px.f32], c: px.Image[px.f32]) -> px.Image[px.f32]:
    def element(y, x):
        return px.sum_over((1,), lambda _: a.element(y, x) * b.element(y, x), c.element(y, x))

    return px.compute(a.shape, element)

@px.kernel
def weighed(src: px.Image[Any]) -> px.Image[px.s32]:
    weights = px.constant([[(127, -127, 5)[n // (k + 1) % 3] for k in range(8)] for n in range(20)])

    def element(y, x, n):
        return px.sum_over((8,), lambda k: src.element(y, x, k) * weights.element(n, k), n)

    return px.reshape(px.compute((*src.shape[:2], 20), element), (src.shape[0], 20 * src.shape[1]))
"""
CHANNELS = (1, 2, 3, 4, 8, 10, 16, 24, 32, 48, 96)


def random_input(seed):
    """An array, and the input that takes it. Some leave its height and width open."""
    pick = random.Random(-seed)
    shape = [pick.choice((1, 1, 1, 2)), pick.choice(CHANNELS[:8]), *pick.choices(range(1, 24), k=2)]
    dtype = pick.choice(("float32", "float32", "int8", "int8", "uint8", "float64"))
    stated = [*shape[:2], None, None] if pick.random() < 0.3 else shape
    array = noise(shape, dtype, seed)
    return array, {"dtype": BY_NUMPY[array.dtype].name, "shape": stated}


def random_chain(folder, seed):
    """A document, its workspace and its inputs."""
    write_kernels(folder, KERNELS)
    workspace, (array, entry) = Workspace(folder), random_input(seed)
    document = kernel_graph(workspace, "workspace:chain", {"seed": seed}, {"src": entry})
    return document, workspace, {"src": array}


def near_ties(width):
    """Three rows of factors and addends. Most sums lie so near a tie that f64 sees one."""
    random = np.random.default_rng(0)
    small = random.integers(1, 300, width) * 2.0**-23
    a, b = 1 + small, (1 - small) * random.choice([-1, 1], width)
    c = random.integers(1 << 23, 1 << 24, width) * random.choice([-2.0, 2.0], width)
    tiny = random.integers(1, 1 << 22, width) * 2.0**-149
    rows = [(a, b, c), (a * 2.0**-75, b * 2.0**-75, tiny), random.normal(size=(3, width))]
    return [np.array(each, np.float32) for each in zip(*rows, strict=True)]


def sizes(tensor):
    return [px.known(size) or size for size in tensor.shape]


class Chain:
    """Its layers take and give (N, C, H, W), of the input's type."""

    def __init__(self, seed, gain):
        self.pick, self.numbers, self.gain = random.Random(seed), np.random.default_rng(seed), gain

    def run(self, src):
        self.dtype, self.made = src.dtype, [src]
        layers = [self.convolve] * 6 + [
            self.pool, self.pad, self.join, self.cut, self.turn, self.enlarge, self.add, self.curve,
            self.shuffle, self.softmax, self.scale, self.attend, self.pixel_shuffle, self.heads,
        ]  # fmt: skip
        for _ in range(self.pick.randint(1, 6)):
            self.made.append(self.pick.choice(layers)(self.made[-1]))
        end = self.pick.choice([self.same, self.same, self.channels_last, self.flat, self.dense])
        last = end(self.made[-1])
        return last.astype(last.dtype), self.pick.choice([src, src, *self.made])

    def weights(self, *shape):
        if self.dtype.is_float:
            return px.constant(self.numbers.normal(size=shape).astype(self.dtype.numpy))
        most = self.pick.choice((127, 127, 128, 300))
        return px.constant(self.numbers.integers(-most, most, shape).astype("int16"))

    def narrowed(self, total, channel, count):
        if self.dtype.is_float:
            return px.max(total, 0) if self.pick.random() < 0.5 else total
        factors = px.constant(self.numbers.integers(1 << 29, 1 << 31, count).astype("int32"))
        shifts = px.constant(self.numbers.integers(6, 11, count).astype("uint8"))
        high = (total.astype(px.s32) * factors.element(channel) + (1 << 30)) >> 31
        return (high >> shifts.element(channel)).astype(self.dtype)

    def window(self, src):
        """The sizes of a window and of its result, and the function that reads at a tap."""
        pick, (_, _, height, width) = self.pick, sizes(src)
        taps = [pick.choice((1, 1, 3, 3, 2, 5)) for _ in range(2)]
        step, gap = pick.choice((1, 1, 2)), pick.choice((1, 1, 1, 2))
        before = [pick.randint(0, (n - 1) * gap) for n in taps]
        outside = pick.choice((0, 0, 0, 3, None))

        def read(n, c, y, x, dy, dx):
            place = (y * step + dy * gap - before[0], x * step + dx * gap - before[1])
            return src.element(n, c, *place, outside=outside)

        return taps, [(size + step - 1) // step for size in (height, width)], read

    def convolve(self, src):
        batch, channels, _, _ = sizes(src)
        taps, result, read = self.window(src)
        groups = self.pick.choice([1, 1, channels, math.gcd(channels, 2)])
        each = self.pick.choice((1, 1, 2) if groups == channels > 1 else CHANNELS)
        inner, count = channels // groups, groups * each
        weights, bias = self.weights(count, inner, *taps), self.weights(count)

        def element(n, o, y, x):
            def term(dy, dx, c):
                return read(n, o // each * inner + c, y, x, dy, dx) * weights.element(o, c, dy, dx)

            return self.narrowed(px.sum_over((*taps, inner), term, bias.element(o)), o, count)

        return px.compute((batch, count, *result), element)

    def heads(self, src):
        """Two narrow convolutions with the same window."""
        batch, channels, _, _ = sizes(src)
        taps, result, read = self.window(src)

        def head(count):
            weights, bias = self.weights(count, channels, *taps), self.weights(count)

            def element(n, o, y, x):
                def term(dy, dx, c):
                    return read(n, c, y, x, dy, dx) * weights.element(o, c, dy, dx)

                total = px.sum_over((*taps, channels), term, bias.element(o))
                return self.narrowed(total, o, count)

            return px.compute((batch, count, *result), element)

        first, second = (head(self.pick.choice((1, 3, 10))) for _ in range(2))
        return px.compute(sizes(first), lambda *at: px.max(first.element(*at), second.element(*at)))

    def pool(self, src):
        taps, result, read = self.window(src)
        fold = self.pick.choice((px.max_over, px.min_over))
        return px.compute(
            (*sizes(src)[:2], *result), lambda *at: fold(taps, lambda *tap: read(*at, *tap))
        )

    def pad(self, src):
        more = [0, *(self.pick.choice((0, 1, 2)) for _ in range(3))]
        outside = self.pick.choice((0, 1, None))
        return px.compute(
            [size + 2 * n for size, n in zip(sizes(src), more, strict=True)],
            lambda *at: src.element(
                *(i - n for i, n in zip(at, more, strict=True)), outside=outside
            ),
        )

    def join(self, src):
        other, (batch, channels, *rest) = self.pick.choice(self.made), sizes(src)

        def element(n, c, y, x):
            second = other.element(n, c - channels, y, x)
            return px.select(c < channels, src.element(n, c, y, x), second)

        return px.compute((batch, channels + sizes(other)[1], *rest), element)

    def cut(self, src):
        batch, channels, height, width = sizes(src)
        first = self.pick.randrange(channels)
        shape = (batch, channels - first, height, (width + 1) // 2)
        return px.compute(
            shape, lambda n, c, y, x: src.element(n, c + first, height - 1 - y, 2 * x)
        )

    def turn(self, src):
        batch, channels, height, width = sizes(src)
        return px.compute(
            (batch, channels, width, height), lambda n, c, y, x: src.element(n, c, x, y)
        )

    def enlarge(self, src):
        batch, channels, height, width = sizes(src)
        shape = (batch, channels, 2 * height, 2 * width)
        return px.compute(shape, lambda n, c, y, x: src.element(n, c, y // 2, x // 2))

    def add(self, src):
        other = self.pick.choice(self.made)
        return px.compute(
            sizes(src), lambda *at: (src.element(*at) + other.element(*at)).astype(self.dtype)
        )

    def curve(self, src):
        if self.dtype.is_float:
            return src / (1 + px.exp(-src))
        table = px.constant(self.numbers.integers(0, 100, 256).astype(self.dtype.numpy))
        gates = self.pick.random() < 0.5

        def element(*at):
            found = table.element(src.element(*at) - self.dtype.lo)
            return (found * src.element(*at) >> 6).astype(self.dtype) if gates else found

        return px.compute(sizes(src), element)

    def shuffle(self, src):
        batch, channels, *rest = sizes(src)
        groups = math.gcd(channels, 4)
        split = px.reshape(src, (batch, groups, channels // groups, *rest))
        shape = (batch, channels // groups, groups, *rest)
        swapped = px.compute(shape, lambda n, i, g, y, x: split.element(n, g, i, y, x))
        return px.reshape(swapped, sizes(src))

    def pixel_shuffle(self, src):
        batch, channels, height, width = sizes(src)
        return px.compute(
            (batch, -(channels // -4), 2 * height, 2 * width),
            lambda n, c, y, x: src.element(n, 4 * c + y % 2 * 2 + x % 2, y // 2, x // 2),
        )

    def softmax(self, src):
        channels = sizes(src)[1:2]

        def element(n, c, y, x):
            top = px.max_over(channels, lambda k: src.element(n, k, y, x))
            total = px.sum_over(channels, lambda k: px.exp(src.element(n, k, y, x) - top))
            return (100 * px.exp(src.element(n, c, y, x) - top) / total).astype(self.dtype)

        return px.compute(sizes(src), element)

    def scale(self, src):
        """By a tunable, by a number from memory, and by each channel's mean."""
        corner = src.element(0, 0, 0, 0)

        def element(n, c, y, x):
            total = px.sum_over(sizes(src)[2:], lambda i, j: src.element(n, c, i, j))
            return (src.element(n, c, y, x) * self.gain + corner + total / 99).astype(self.dtype)

        return px.compute(sizes(src), element)

    def attend(self, src):
        """A product whose both factors come at run time."""
        other, over = self.pick.choice(self.made), sizes(src)[3:]

        def element(n, c, y, x):
            total = px.sum_over(over, lambda k: src.element(n, c, y, k) * other.element(n, c, k, x))
            return (total / 16).astype(self.dtype)

        return px.compute((*sizes(src)[:3], sizes(other)[3]), element)

    def same(self, src):
        return src

    def channels_last(self, src):
        batch, channels, *rest = sizes(src)
        return px.compute((batch, *rest, channels), lambda n, y, x, c: src.element(n, c, y, x))

    def flat(self, src):
        batch, channels, height, width = sizes(src)
        return px.reshape(self.channels_last(src), (batch * height * width, channels))

    def dense(self, src):
        batch, *rest = sizes(src)
        if not all(isinstance(size, int) for size in rest) or math.prod(rest) > 5000:
            return src
        length, count = math.prod(rest), self.pick.choice(CHANNELS)
        rows, weights = px.reshape(src, (batch, length)), self.weights(count, length)
        return px.compute(
            (batch, count),
            lambda n, o: px.sum_over(
                (length,), lambda k: rows.element(n, k) * weights.element(o, k)
            ),
        )
