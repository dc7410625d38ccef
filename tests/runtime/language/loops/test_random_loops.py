"""Random loop kernels give what Python gives for the same text, on both back ends.

`PIXLOOM_FUZZ` sets how many are tried. Most indices are kept inside their arrays by the conditions
and loops around them, so that a wrong conclusion of the range analysis shows as a wrong result.
"""

import os
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pixloom as px
from tests.loops import kernel_source, run_everywhere, run_in_python
from tests.support import noise, run_kernel, write_kernels

VARIABLES = ["a", "b", "c"]
FORMS = [
    "({} + {})", "({} - {})", "({} + {})", "({} % 4099 * ({} % 70001))", "({} // 7)", "({} % 13)",
    "({} // ({} % 5 + 1))", "({} & {})", "({} ^ {})", "({} >> ({} & 7))", "min({}, {})", "(-{})",
    "max({}, {})", "abs({})", "({} & 255)", "int({} < {})", "px.popcount({})", "({} or {})",
    "px.wrap({} * 0x9E3779B97F4A7C15 + {}, px.s16)", "px.wrap({} << 40, px.u32)",
    "max(({}, {}), ({}, 3))[1]", "px.trailing_zeros({})",
]  # fmt: skip
PRELUDE = """
a, b, c = n, 1, -3
old, new = px.zeros(61, px.s64), px.zeros(61, px.s64)
stack, other = px.list(px.s64, capacity=2), px.list(px.s64)
queue, heap = px.queue(px.s64, capacity=3), px.heap(key=px.s64, tag=px.s64)
"""
ENDING = """
for item in old[::3]: a = (a * 31 + item) % 1000003
for item in new: a = (a * 31 + item) % 1000003
for item in stack: b = (b * 31 + item) % 1000003
for item in queue: b = (b * 31 + item) % 1000003
while heap: c = (c * 31 + heap.pop().tag) % 1000003
return a + 3 * b + 7 * c + len(other)
"""


class Writer:
    """Writes statements over a few variables, two arrays and some containers."""

    def __init__(self, draw):
        self.draw, self.functions, self.names = draw, [], 0

    def number(self, scope, depth=2):
        draw = self.draw
        if depth == 0 or draw.random() < 0.25:
            return draw.choice([*scope, *scope, "n", "len(src)", str(draw.randint(-3, 70))])
        kind = draw.random()
        if kind < 0.12:
            return f"src[{self.number(scope, depth - 1)} % len(src), {self.index(scope)}]"
        if kind < 0.22:
            at = self.offset(scope)
            return f"(src[0, {at}] if 0 <= {at} < len(src[0]) else {self.number(scope, depth - 1)})"
        if kind < 0.3:
            chosen = self.number(scope, depth - 1)
            return f"({chosen} if {self.condition(scope)} else {self.offset(scope)})"
        form = draw.choice(FORMS)
        return form.format(*(self.number(scope, depth - 1) for _ in range(form.count("{}"))))

    def offset(self, scope):
        return f"{self.draw.choice(scope)} + {self.draw.randint(-2, 2)}"

    def index(self, scope):
        """Seldom, it is one that may be outside, and then the run must fail as Python's does."""
        if self.draw.random() < 0.04:
            return f"abs({self.offset(scope)})"
        return f"({self.number(scope, 1)}) % 61"

    def condition(self, scope, depth=1):
        draw = self.draw
        if depth and draw.random() < 0.35:
            parts = [self.condition(scope, depth - 1) for _ in range(2)]
            return draw.choice(["({} and {})", "({} or {})", "(not {} and {})"]).format(*parts)
        sides = [draw.choice([self.offset(scope), self.number(scope, 1)]) for _ in range(2)]
        return f"({sides[0]} {draw.choice(['<', '<=', '>', '>=', '==', '!='])} {sides[1]})"

    def block(self, scope, depth, jumps=()):
        count = self.draw.randint(1, 3)
        return [f" {line}" for _ in range(count) for line in self.statement(scope, depth, jumps)]

    def statement(self, scope, depth, jumps):
        draw, target = self.draw, self.draw.choice(VARIABLES)
        number, test, at = self.number(scope), self.condition(scope), self.offset(scope)
        if depth and draw.random() < 0.6:
            return self.compound(scope, depth - 1, jumps)
        if jumps and draw.random() < 0.2:
            return [f"if {test}: {draw.choice(jumps)}"]
        return draw.choice([
            [f"{target} = {number} % 100003"], [f"{target} = {draw.randint(-2, 62)}"],
            [f"{target} += {number} % 999 - 400"], [f"{target} -= 1"], [f"{target} += 1"],
            [f"a, b = b, {number} % 71"], [f"{target} = max({target}, {number} & 127)"],
            [f"old[{self.index(scope)}] = {number}", f"{target} = old[{self.index(scope)}] % 999"],
            [f"if 0 <= {at} < 61: new[{at}] += {number} % 999"], ["old, new = new, old"],
            [f"if 0 <= {target} < 50: old[{target} : {target} + 9] = new[3:12]"],
            [f"stack.append({number})"], [f"if stack: {target} = stack.pop() % 999"],
            ["stack, other = other, stack"], [f"if len(stack) < 99: stack.sort(reverse={test})"],
            [f"queue.append({number})"], [f"if queue: {target} = queue.popleft() % 999"],
            [f"heap.push(({number} % 9, {at}))"], [f"if heap: {target} = heap.pop().tag % 999"],
        ])  # fmt: skip

    def compound(self, scope, depth, jumps):
        draw, target = self.draw, self.draw.choice(VARIABLES)
        self.names += 1
        name, loop_jumps = f"i{self.names}", ("break", "continue", *jumps[2:])
        kind = draw.choice(
            ["if", "if", "range", "range", "while", "each", "call", "parallel", "sum"]
        )
        if kind == "if":
            arms = [self.block(scope, depth, jumps) for _ in range(2)]
            return [f"if {self.condition(scope)}:", *arms[0], "else:", *arms[1]]
        if kind == "while":
            body = self.block([*scope, name], depth, loop_jumps)
            test = f"{name} < {draw.randint(0, 9)} and {self.condition([*scope, name])}"
            return [f"{name} = -2", f"while {test}:", f" {name} += 1", *body]
        if kind == "call":
            return [
                f"{target} = {self.function(depth)}(src, n, {self.number(scope)} % 99, old, new)"
            ]
        if kind == "parallel":
            return self.parallel(scope, name, target)
        if kind == "sum":
            step = f"src[1, {name} + {draw.randint(0, 9)}] * {draw.choice(scope)} % 999"
            stored = f"old[{name} + {draw.choice([0, 0, 1])}] = old[{name}] % 99 + {target}"
            return [f"for {name} in range(60):", f" {target} += {step}", f" {stored}"][
                : draw.randint(2, 3)
            ]
        low, high = f"{self.number(scope, 1)} % 9 - 3", f"{self.number(scope, 1)} % 11"
        items = draw.choice(
            [f"range({low}, {high})", f"range({high}, {low}, -2)", f"range(0, 9, {high} + 1)"]
            if kind == "range"
            else ["(3, -1, 60)", "range(2)", f"src[0, {high} : 12]", f"reversed(range({high}))"]
        )
        return [f"for {name} in {items}:", *self.block([*scope, name], depth, loop_jumps)]

    def parallel(self, scope, name, target):
        inner = [*(each for each in scope if each != target), name]
        fold = self.draw.choice(
            ["{0} += {1} % 99", "{0} = max({0}, {1} % 9999)", "{0} ^= {1} & 63"]
        )
        start, step = self.draw.randint(0, 3), self.draw.randint(1, 2)
        return [
            f"for {name} in px.parallel(range({start}, 60, {step})):",
            f" new[{name}] = old[{name} + 1] % 999 + {self.number(inner)}",
            f" for k in range(2000 if n > 5 else 0): new[{name}] ^= k",  # enough work to share out
            f" if {self.condition(inner)}: stack.append({self.number(inner)})",
            " " + fold.format(target, self.number(inner)),
        ]

    def function(self, depth):
        """It shares the caller's arrays, and has variables and containers of its own."""
        jumps = (f"return {self.number(VARIABLES)} % 999",) * 3
        own = ["b, c = 2, n", *PRELUDE.splitlines()[3:]]
        body = [f" {line}" for line in own] + self.block(VARIABLES, depth, jumps)
        name = f"_f{len(self.functions)}"
        head = ["@px.loop", f"def {name}(src, n, a, old, new):"]
        self.functions.append("\n".join([*head, *body, " return (a + b) % 999", ""]))
        return name


def random_kernel(seed):
    writer = Writer(random.Random(seed))
    lines = [line for _ in range(4) for line in writer.statement(VARIABLES, 3, ())]
    return kernel_source(PRELUDE + "\n".join(lines) + ENDING, "\n".join(writer.functions))


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("part", range(3))
@settings(max_examples=int(os.environ.get("PIXLOOM_FUZZ", "4")))
@given(seed=st.integers(0, 2**32))
def test_they_mean_what_python_means(tmp_path_factory, part, seed):
    seed = 3 * seed + part
    source, folder = random_kernel(seed), tmp_path_factory.mktemp("random")
    inputs, params = {"src": noise((5, 70), seed=seed)}, {"n": seed % 9 - 1}
    try:
        expected = run_in_python(source, inputs["src"], params["n"])
    except IndexError:
        write_kernels(folder, source)
        for backend in ("native", "reference"):
            with pytest.raises(px.RunError, match="an index is outside"):
                run_kernel("workspace:own", inputs, params, folder, backend=backend)
        return
    np.testing.assert_equal(run_everywhere(folder, source, inputs, params)["dst"], expected, source)
