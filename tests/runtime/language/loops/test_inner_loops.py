"""Random innermost loops, which lose their branches and run in vectors, give what Python gives.

`PIXLOOM_FUZZ` sets how many kernels are tried. Each has several loops, to spare compiles.
"""

import os
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pixloom as px
from pixloom.runtime.ir.calls import Call
from pixloom.runtime.ir.expr import walk
from pixloom.runtime.ir.loops import statements
from tests.loops import kernel_source, run_everywhere, run_in_python
from tests.support import load_kernel, noise, run_kernel, write_kernels

PRELUDE = """
w = len(src[0])
bytes_, words, more = px.zeros((3, w), px.u8), px.zeros(w, px.u16), px.zeros(w, px.u16)
signed, wide, short = px.zeros(w, px.s16), px.zeros(2 * w, px.s32), px.zeros(w - 9, px.u8)
total, low, high, bits, last, short_sum, k = 0, 70000, -5, 0, 0, 0, n % 7
"""
ENDING = """
for x in range(w):
    parts = bytes_[0, x] + 3 * bytes_[1, x] + 5 * bytes_[2, x] + 7 * words[x] + 11 * more[x]
    total = (total * 31 + parts + 13 * signed[x] + wide[x] + 17 * wide[x + w]) % 1000003
for item in short: total = (total * 31 + item) % 1000003
return total + 3 * low + 5 * high + 7 * bits + 11 * last + short_sum
"""
PLACES = {
    "bytes_[y, x]": "u8", "bytes_[k % 3, x]": "u8", "bytes_[1, x + 1]": "u8", "words[x]": "u16",
    "more[x]": "u16", "more[x - 1]": "u16", "signed[x]": "s16", "wide[x]": "s32",
    "wide[x + k]": "s32", "wide[x + w - 1]": "s32",
}  # fmt: skip
READ_ONLY = [
    "src[y, x]", "src[y, x]", "src[y + 1, x - 1]", "src[y, x + 1]", "src[0, w - 1 - x]",
    "src[y, k]", "wide[2 * x + 1] >> 20", "wide[x + src[1, 1] % 9] >> 16", "x", "k", "y", "n",
    "3", "200", "-7", "(wide[2 * x] >> 20) - (wide[2 * x + 1] & 255)",
]  # fmt: skip
FORMS = [
    "({} + {})", "({} - {})", "min({}, {})", "max({}, {})", "abs({} - {})", "({} & {})",
    "({} ^ {})", "({} >> 2)", "(({} & 255) * ({} & 255))", "({} // 3)", "int({} < {})",
    "px.popcount({} & 255)", "px.wrap({} + {}, px.u8)",
]  # fmt: skip


class Writer:
    def __init__(self, seed):
        self.draw = random.Random(seed)

    def number(self, depth=2):
        draw = self.draw
        if not depth or draw.random() < 0.3:
            return f"({draw.choice(draw.choice([self.places, READ_ONLY]))})"
        form = draw.choice(FORMS)
        return form.format(*(self.number(depth - 1) for _ in range(form.count("{}"))))

    def test(self):
        test = f"{self.number(1)} {self.draw.choice(['<', '>=', '>', '!='])} {self.number(0)}"
        if self.draw.random() < 0.2:
            return f"{test} {self.draw.choice(['and', 'or'])} {self.test()}"
        return test

    def statement(self, depth):
        draw, number = self.draw, self.number()
        if depth and draw.random() < 0.4:
            arms = [[f" {line}" for line in self.statement(depth - 1)] for _ in range(2)]
            return [f"if {self.test()}:", *arms[0], *(["else:", *arms[1]] * draw.randint(0, 1))]
        if draw.random() < 0.5:
            place = draw.choice(self.places)
            return [f"{place} = px.{draw.choice(['cast', 'wrap'])}({number}, px.{PLACES[place]})"]
        small = f"({number} & 1023)"
        return draw.choice([
            [f"total += {number}"], ["total -= 1"], [f"low = min(low, {small})"],
            [f"last = {small}"], [f"if {small} > high: high = {small}"], [f"bits |= {small}"],
            [f"bits ^= {small}"], [f"short_sum = px.wrap(short_sum + {number}, px.s16)"],
            ["total += signed[x] * signed[x + 1]"], ["total += src[y, x] * (src[0, x] - 9)"],
            [f"total += px.popcount({number} & {draw.choice([255, 0xFFF, 0xFFFFF])})"],
            [f"if {self.test()}: continue"], [f"if x < w - 9: short[x] = {number} & 255"],
            ["if src[y, x] == 255 - n: short[x] = 1"],
        ])  # fmt: skip

    def search(self):
        """A loop that passes over most elements, and whose other turns depend on each other."""
        rare = f"{self.number(1)} > {self.draw.choice([3, 200, 250])}"
        step = ["total = (total * 3 + x) % 1009", f"{self.places[0]} = total & 127"]
        return self.draw.choice([
            ["for x in range(1, w - 1):", f" if {rare}:", *(f"  {line}" for line in step)],
            ["for x in range(1, w - 1):", f" if not {rare}: continue", *(f" {s}" for s in step)],
            ["for x in range(1, w - 1):", f" if {rare}:", "  total += x", "  break"],
            ["at = 0", "while at < w:", " while at < w and src[y, at] < 240 - n: at += 1",
             " total, at = total ^ at, at + 1"],
        ])  # fmt: skip

    def loop(self):
        draw = self.draw
        self.places = draw.sample(list(PLACES), draw.randint(1, 3))
        if draw.random() < 0.2:
            return ["for y in range(3):", *(f" {line}" for line in self.search())]
        depth = draw.randint(0, 2)
        body = [line for _ in range(draw.randint(1, 3)) for line in self.statement(depth)]
        span = draw.choice(["1, w - 1", "1, w - 1", "k + 1, w - 10", "1, 33", "y + 1, 8 * k"])
        swap = [" words, more = more, words"] * (draw.random() < 0.15)
        return ["for y in range(3):", f" for x in range({span}):", *(f"  {s}" for s in body), *swap]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("part", range(3))
@settings(max_examples=int(os.environ.get("PIXLOOM_FUZZ", "2")))
@given(seed=st.integers(0, 2**32))
def test_they_mean_what_python_means(tmp_path_factory, part, seed):
    seed = 3 * seed + part
    writer, folder = Writer(seed), tmp_path_factory.mktemp("inner")
    loops = "\n".join(line for _ in range(8) for line in writer.loop())
    source = kernel_source(PRELUDE + loops + ENDING)
    inputs, params = {"src": noise((4, 70 + seed % 90), seed=seed)}, {"n": seed % 23 - 3}
    try:
        expected = run_in_python(source, inputs["src"], params["n"])
    except IndexError:
        write_kernels(folder, source)
        with pytest.raises(px.RunError, match="an index is outside"):
            run_kernel("workspace:own", inputs, params, folder)
        return
    found = run_everywhere(folder, source, inputs, params, threads=(1,))["dst"]
    np.testing.assert_equal(found, expected, source)


def branches_left(folder, body, result="px.Image[px.u8]"):
    """For each innermost loop that stores or adds something, whether it has a branch."""
    write_kernels(folder, kernel_source(body, result=result))
    graph = load_kernel(
        "workspace:own", {"src": noise((40, 70))}, None, folder, backend="reference"
    )
    graph.run({"src": noise((40, 70))})
    (call,) = (e for e in walk(t.expr for t in graph.model.tensors.values()) if isinstance(e, Call))
    function = call.routine.function
    every = [s for f in (function, *function.callees) for s in statements.statements(f.body)]
    bodies = [list(statements.statements(s.body)) for s in every if isinstance(s, statements.For)]
    return [
        any(isinstance(s, statements.If) for s in body)
        for body in bodies
        if not any(isinstance(s, statements.For) for s in body)
    ]


def test_a_branch_becomes_a_choice(tmp_path):
    body = """
        dst = px.empty_like(src)
        for y in px.rows(src.height):
            for x in range(src.width):
                if src[y, x] > n and src[0, x] < 9:
                    dst[y, x] = 1
        return dst"""
    assert branches_left(tmp_path, body) == [False]


def test_a_turn_never_writes_back_what_another_thread_owns(tmp_path):
    body = """
        dst = px.empty_like(src)
        for i in px.parallel(range(src.width)):
            for x in range(src.width):
                if i <= x <= i:
                    dst[0, x] = src[0, x]
        return dst"""
    assert branches_left(tmp_path, body) == [True]


def test_an_element_that_may_be_outside_is_tested_first(tmp_path):
    body = """
        dst = px.empty_like(src)
        for x in range(src.width):
            dst[0, x] = src[n, x] if src[0, x] else 0
        return dst"""
    assert branches_left(tmp_path, body) == [False, True]


CHANNELS = """
    @px.loop
    def mixed(src: px.Image[Any]) -> px.Image[px.s32]:
        dst = px.empty((2 * src.height, src.width), px.s32)
        for y in range(src.height):
            for x in range(src.width):
                dst[2 * y, x] = src[y, x, 2] - 2 * src[y, x, 0] + 5 * src[y, x, 1]
            for x in range(src.width):
                dst[2 * y + 1, x] = src[y, x, 2] - src[y, x, 1]
        return dst
"""


@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 3), ("int16", 4)])
def test_the_channels_of_a_pixel_share_their_loads(tmp_path, dtype, channels):
    write_kernels(tmp_path, CHANNELS)
    graph = load_kernel("workspace:mixed", {"src": noise((2, 9, channels), dtype)}, None, tmp_path)
    for width in (63, 64, 65, 128):
        src = noise((3, width, channels), dtype, width)
        r, g, b = np.moveaxis(src.astype(int), 2, 0)[:3]
        found = graph.run({"src": src})["dst"]
        np.testing.assert_array_equal([found[::2], found[1::2]], [b - 2 * r + 5 * g, b - g])
