"""The loop subset means what Python means, and says what to do about anything outside it."""

import math
import textwrap

import numpy as np
import pytest

import pixloom as px
from tests.loops import kernel_source, run_everywhere, run_in_python
from tests.support import load_kernel, noise, run_both, run_kernel, write_kernels

SRC = noise((7, 70))
HEAD = """
import math
@px.loop
def own(src: px.Image[px.u8], n: int = 5) -> px.Scalar[px.s64]:
"""


def _write(folder, body):
    write_kernels(folder, HEAD + textwrap.indent(textwrap.dedent(body).strip("\n"), "    "))


def _in_python(body, n):
    scope = {"math": math}
    exec("def own(src, n):\n" + textwrap.indent(textwrap.dedent(body), " "), scope)  # noqa: S102
    return scope["own"](SRC.astype(object), n)


PROGRAMS = {
    "sums past 32 bits": """
        t = 0
        for y in range(len(src)):
            row = 0
            for x in range(src.shape[1]):
                row += src[y, x] << 24
                t -= src[y, x] * x
            t += row % 1000003
        return t""",
    "a sum that feeds itself": """
        a = b = 1
        for i in range(n * 8):
            a += b
            b += a % 1000
        return a""",
    "a sum that is reset on one path": """
        t = 0
        for y in range(7):
            if src[y, 0] == 3:
                t = 0
            for x in range(5):
                t += 1
        return 1 if t > 30 else 0""",
    "steps, both ways": """
        t = 0
        for x in range(69, n, -3):
            t = t * 2 % 9973 + src[6, x] - src[0, 69 - x]
        for x in range(n, 71, 7):
            t += src[1, x]
        for x in range(n + 100, n):
            t += src[99, x]
        return t""",
    "a break before the index leaves": """
        t = 0
        for x in range(1000):
            if x >= 70:
                break
            t += src[0, x]
        return t""",
    "a guard before the index leaves": """
        t = 0
        for x in range(-5, 100):
            t += src[0, x] if 0 <= x < 70 and src[1, x] else 1
        return t""",
    "swaps and while": """
        a, b = 1071 * n, -462
        while b:
            a, b = b, a % b
        return a // 2 - (a >> 1) + (-7 // n)""",
    "a value is held when its source changes": """
        a = n
        before = [a, a + 1]
        named = {"a": a}
        a += 10
        return before[1] * 100 + named["a"] + a""",
    "constant loops and comprehensions": """
        t = 0
        for i, (dy, dx) in enumerate(((0, 1), (2, 3))):
            for c in range(3):
                t += i * src[dy, dx + c]
        cells = {f"c{k}": src[k, n] for k in range(3)}
        return t + sum(src[0, k] for k in (1, 5)) + max([cells["c1"], cells["c2"]])""",
    "a short loop's variable after it": """
        t = 0
        for i in range(3):
            t += i
        for i in range(n):
            t += i
        return t""",
    "an integer that becomes a float": """
        t = 0
        for x in range(n):
            t += src[0, x] / 4
        return int(-t) + round(2.5 + n - 5) + math.floor(t) + (3, 1, 4, 1, 5, 9)[n]""",
    "a list from a function joins a written one": """
        sizes = sorted((3, 1))
        return sum(sizes + [n])""",
    "any, all and a constant beside an array": """
        t = int(any(src[k, 0] > 250 for k in range(3))) + 2 * int(all([n > 9, src[0, 0]]))
        for value, weight in zip(src[0], (1, 2, 3)):
            t += 4 * value * weight
        return t""",
    "a loop undoes what was known before it": """
        t, last = 0, 0
        for x in range(70):
            if last > 1:
                t += 1
            last = src[0, x]
        return t""",
    "maths": "return round(1000 * math.atan2(n, 2) + math.exp(n) + math.sqrt(n) + abs(-n))",
    "or and and give a value": "return (n - 5 or 7) + (n and 30)",
    "membership": "return 10 * int(n in (4, 5)) + int(n not in (4, 5))",
    "assert": """
        assert n > 0, "n must be positive"
        return n""",
}


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("name", PROGRAMS)
def test_it_means_what_python_means(tmp_path, name):
    _write(tmp_path, PROGRAMS[name])
    assert run_both("workspace:own", {"src": SRC}, folder=tmp_path)["dst"] == _in_python(
        PROGRAMS[name], 5
    )


@pytest.mark.parametrize("backend", ["native", "reference"])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("for x in range(70):\n t += src[0, x + n]", r"own.py:9: an index is outside"),
        ("for x in range(69, -1, -1):\n t += src[0, x - n]", "an index is outside"),
        ("for x in range(21):\n t += src[0, n * x * (20 - x)]", "an index is outside"),
        ("for x in range(70):\n t += src[0, t]", "an index is outside"),
        ("for x in range(9):\n t += src[0, 0] + (1 << 61)", "past 64 bits"),
        (
            "for x in range(99):\n if x == 3: raise ValueError('three')\n t += src[0, x]",
            "own: three",
        ),
        ("assert n < 3, 'too many'", "own: too many"),
    ],
)
def test_a_run_fails(tmp_path, backend, body, message):
    _write(tmp_path, f"t = 0\n{body}\nreturn t")
    with pytest.raises(px.RunError, match=message):
        run_kernel("workspace:own", {"src": SRC}, folder=tmp_path, backend=backend)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("src[0, 0] = 1", "an input can't be changed"),
        ("t = src[0] + 1", "takes 1 ind"),
        ("t = lambda: n", "can't hold `lambda: n`"),
        ("t = src[0, n / 2]", "an index must be an integer"),
        ("if n: t = 1\nu = t", "'t' may have no value here"),
        ("t = nowhere", "unknown name 'nowhere'"),
        ("try: pass\nfinally: pass", "write anything else in @px.host"),
        ("t = own(src, n)", "can't call itself"),
        ("t = np.sum(src)", "@px.host"),
        ("print(n)", "can't print"),
        ("t = []\nt.append(n)", "append adds a row to a px.table"),
        ("t = px.table(9, x=px.s32)\nt.append(y=1)", "a value for each column: x"),
        ("t = px.table(9, x=px.s32)\nu = t[0].y", "unknown column 'y'"),
        (
            "t = px.zeros_like(src)\nfor y in px.rows(src.height): t[y // 2, 0] = 1",
            "loop's own row",
        ),
        ("t = 0\nfor y in px.rows(src.height): t = t * 2", "would carry over"),
        ("if n: raise ValueError(f'{n}')", "known only at run time"),
    ],
)
def test_a_mistake_is_named_at_its_line(tmp_path, body, message):
    _write(tmp_path, f"{body}\nreturn 0")
    line = 7 + body.count("\n") - ("try" in body)
    with pytest.raises(px.DocumentError, match=f"own.py:{line}: .*{message}"):
        run_kernel("workspace:own", {"src": SRC}, folder=tmp_path)


HOSTS = """
@px.host
def image(src: px.Image[px.u8], way: str) -> px.Image[px.u8]:
    if way == "write":
        src[0, 0] = 1
    if way == "exit":
        raise SystemExit(3)
    return {"type": src / 2, "size": src[1:], "none": None}[way]

@px.host(gives=lambda: px.table(2, x=px.u8, kind=("cat", "dog")))
def table(src: px.Image[px.u8], way: str) -> px.Table:
    return {
        "fine": {"x": [2.5, 300], "kind": ["dog", "cat"]},
        "full": [(1, 0)] * 3,
        "column": {"x": [1]},
        "ragged": {"x": [1, 2], "kind": [0]},
        "wide": [(1, 0, 1, 0)],
        "label": {"x": [1], "kind": ["hen"]},
    }[way]

@px.host
def number(src: px.Image[px.u8], way: str) -> px.Scalar[px.u8]:
    return {"fine": 299.6, "none": None}[way]

class Two(NamedTuple):
    a: px.Image[px.u8]
    b: px.Image[px.u8]

@px.host
def two(src: px.Image[px.u8], way: str) -> Two:
    return src
"""


@pytest.mark.parametrize(
    ("kernel", "way", "message"),
    [
        ("image", "write", r"own.py:7: .*read-only"),
        ("image", "exit", "own.py:9: SystemExit"),
        ("image", "type", "must be uint8 of shape .7, 70., and the kernel returned float64"),
        ("image", "size", r"returned uint8 of shape \(6, 70\)"),
        ("image", "none", "returned nothing"),
        ("number", "none", "returned nothing"),
        ("two", "", "must return its 2 outputs: a, b"),
        ("table", "column", "needs the column 'kind'"),
        ("table", "ragged", "columns of equal length"),
        ("table", "wide", "rows of 2 numbers"),
        ("table", "label", "unknown label 'hen'"),
    ],
)
def test_a_host_kernel_is_held_to_its_promise(tmp_path, kernel, way, message):
    write_kernels(tmp_path, HOSTS)
    graph = load_kernel(f"workspace:{kernel}", {"src": SRC}, {"way": way}, tmp_path)
    with pytest.raises(px.RunError, match=message):
        graph.run({"src": SRC})


def test_a_host_kernels_numbers_round_and_saturate(tmp_path):
    write_kernels(tmp_path, HOSTS)
    table, number = (
        run_both(f"workspace:{name}", {"src": SRC}, {"way": "fine"}, tmp_path)["dst"]
        for name in ("table", "number")
    )
    assert table.tolist() == [(2, "dog"), (255, "cat")]
    np.testing.assert_array_equal(number, np.uint8(255), strict=True)


def test_angles_convert_at_run_time(tmp_path):
    body = "return math.degrees(n) + math.radians(n) + math.trunc(n / -2)"
    source, inputs = kernel_source(body, result="px.Scalar[px.f32]"), {"src": noise((2, 2))}
    expected = run_in_python(source, inputs["src"])
    assert run_everywhere(tmp_path, source, inputs)["dst"] == pytest.approx(expected)
