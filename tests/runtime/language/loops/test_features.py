"""Functions, records, containers, slices, bits and parallel loops mean what they mean in Python."""

import numpy as np
import pytest

import pixloom as px
from tests.loops import kernel_source, run_everywhere, run_in_python
from tests.support import noise, run_kernel, write_kernels

SRC = noise((67, 70))
HELPERS = """
class Spot(NamedTuple):
    x: px.s32
    y: px.s32

    def across(self):
        return self.x + self.y

@px.loop
def _find(line, wanted):
    for i, value in enumerate(line):
        if value == wanted:
            return i
    return -1

@px.loop
def _first_bright(src, level):
    for y in range(len(src)):
        for x in range(len(src[y])):
            if src[y, x] > level:
                return Spot(x, y), True
    return Spot(0, 0), False

@px.loop
def _evens(line):
    found = px.list(px.u8)
    for value in line:
        if value % 2 == 0:
            found.append(value)
    return found

@px.loop
def _row_sum(line):
    t = 0
    for value in px.parallel(line):
        t += value
    return t
"""
PROGRAMS = {
    "early returns": """
        (x, y), found = _first_bright(src[n:], 250)
        spot, none = _first_bright(src, 250 + n)
        if not found:
            return -5
        t = _find(src[1], 255) + 100 * _find(src[:, 2], 0)
        return t + x * y + spot.across() + int(none)""",
    "a list is a stack": """
        t, stack = 0, _evens(src[n])
        t += stack[-1] + len(stack) + stack[2]
        while stack:
            t = (t * 3 + stack.pop()) % 1000003
        stack.extend(src[0, 3:9])
        for i, value in enumerate(reversed(stack), 1):
            t += i * value
        return t""",
    "a list grows while a loop goes through it": """
        todo, t = px.list(px.s32, capacity=2), 0
        todo.append(n * 300)
        for value in todo:
            t += value
            if value > 1:
                todo.append(value // 2)
                todo.append(value // 3)
        return t""",
    "a queue goes round": """
        waiting, t = px.queue(Spot, capacity=4), 0
        for y in range(40):
            waiting.append(Spot(src[y, 0], y))
            if len(waiting) > 3:
                x, at = waiting.popleft()
                t = (t * 7 + x * at + waiting[1].x) % 999983
        for spot in waiting:
            t += spot.y
        return t""",
    "a heap orders records": """
        heap, t = px.heap(level=px.u8, x=px.s32), 0
        for x, value in enumerate(src[n]):
            heap.push(level=value // 16, x=-x)
            if x % 3 == 2:
                t = (t * 5 + heap.pop().x + heap[0].level) % 999983
        while heap:
            level, at = heap.pop()
            t = (t * 5 + level + at) % 999983
        return t""",
    "sorting is stable": """
        spots, t = px.list(Spot), 0
        for y in range(len(src)):
            spots.append(Spot(src[y, 1] // 32, y))
        spots.sort(key="x", reverse=n > 2)
        first = spots[0]
        spots[0] = spots[1]
        spots[1] = first
        spots[2], spots[3] = spots[3], spots[2]
        for spot in spots:
            t = (t * 31 + spot.y) % 999983
        spots.sort(key=lambda spot: (spot.y % 3, -spot.x))
        for spot, value in zip(spots, src[0]):
            t = (t * 31 + spot.y + value) % 999983
        return t""",
    "records in variables": """
        best = (0, 0)
        near = Spot(99, 99)
        for x in range(70):
            best = max(best, (src[3, x] // 2, -x))
            if src[4, x] < 9:
                near = Spot(x, near.x) if x % 2 else near
        return best[0] * 1000 - best[1] + near.x * 7 + near.y + int(near == Spot(1, 2))""",
    "a parallel loop of one turn": """
        a = px.zeros((1, 99), px.s32)
        for y in px.rows(1):
            a[2 * y, n] = a[0, 3] + 4
        return a[0, 5]""",
    "swapped arrays and lists": """
        old, new = px.zeros(70, px.s64), px.zeros(70, px.s64)
        old[:] = src[0]
        front, behind = px.list(px.s32), px.list(px.s32)
        alias = front
        for turn in range(n):
            for x in px.parallel(range(1, 69)):
                new[x] = old[x - 1] + old[x + 1]
            old, new = new, old
            front.append(turn)
            front, behind = behind, front
        line = src[1] if n > 9 else src[2]
        return old[30] + 3 * new[31] + 10**6 * len(alias) + len(front) + line[4]""",
    "slices": """
        a, t = px.zeros((9, 12), px.s32), 0
        a[1:-1, 2:] = src[n : n + 7, 20:40:2]
        a[:, 0] = 7
        a[3, 1:] = a[3, :-1]
        a[4] = a[4, ::-1]
        p, q, r = a[2, n : n + 3]
        for line in a[::2]:
            for value in line[n - 4 :]:
                t = (t * 3 + value) % 999983
        return t + p - q * r""",
    "arrays sized by data": """
        a = px.zeros((src[0, 3] % 7 + 1, n * 900 + src[0, 4]), px.s32)
        for y in range(len(a)):
            for x in range(0, a.shape[1], y + n):
                a[y, x] = x + y
        t = 0
        for line in a:
            for value in line:
                t += value
        return t""",
    "jumps in unrolled loops": """
        t = 0
        for y in range(9):
            for dy, dx in ((0, -1), (-1, 0), (1, 1), (2, 0), (3, 3)):
                if y + dy < 0 or dx < 0:
                    continue
                if src[y + dy, dx] == 255:
                    break
                t = t * 3 % 9973 + src[y + dy, dx]
        dy, dx = ((0, 1), (2, 3), (4, 5))[n % 3]
        return t + dy * dx""",
    "wrapping and bits": """
        state, t = px.cast(n, px.u64), 0
        for x in range(70):
            state = px.wrap(state * 6364136223846793005 + 1442695040888963407, px.u64)
            t += px.popcount(state) + px.trailing_zeros(state >> 9) + px.leading_zeros(src[0, x])
            t += px.wrap(t * n * 0x9E3779B97F4A7C15 - (t << 50), px.s16) + int(state % 1000)
        return t + px.popcount(-n) + px.trailing_zeros(n - 5)""",
    "parallel loops, with reductions and appends": """
        total, best, seen = n, (0, 0), 0
        spots = px.list(Spot, capacity=3)
        spots.append(Spot(-1, -1))
        sums = px.zeros(len(src), px.s64)
        for y in px.rows(len(src)):
            counts = px.zeros(300, px.s32)
            if y == n:
                continue
            for x in range(70):
                for k in range(40):
                    counts[src[y, x] + k] += 1
                total -= src[y, x] * counts[255]
                best = max(best, (src[y, x] * x, y))
                if src[y, x] == 255:
                    spots.append(Spot(x, y))
            sums[y] = _row_sum(src[y])
        for top in px.parallel(range(0, len(src), 16)):
            for y in range(top, min(top + 16, len(src))):
                seen ^= sums[y]
                sums[y] += y
        for spot in spots:
            total = (total * 3 + spot.x + 70 * spot.y) % 1000003
        return total + best[0] + best[1] + seen + sums[40]""",
}  # fmt: skip


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("name", PROGRAMS)
def test_it_means_what_python_means(tmp_path, name):
    source = kernel_source(PROGRAMS[name], HELPERS)
    assert run_everywhere(tmp_path, source, {"src": SRC})["dst"] == run_in_python(source, SRC)


def test_a_float_sum_is_the_same_on_any_threads(tmp_path):
    body = """
        t = 0.0
        for y in px.rows(src.height):
            for x in range(src.width):
                t += src[y, x] / 7
        return t"""
    src, source = noise((300, 400)), kernel_source(body, result="px.Scalar[px.f32]")
    total = run_everywhere(tmp_path, source, {"src": src}, threads=(1, 2, 5))["dst"]
    np.testing.assert_allclose(total, src.sum() / 7, rtol=1e-5)


def test_a_table_grows_and_its_cells_keep_their_bits(tmp_path):
    body = """
        rows = px.table(2, big=px.s64, odd=px.bool, word=px.u64, kind=("a", "b"), small=px.u8)
        for y in px.rows(src.height):
            for x in range(src.width):
                big = (1 << 62) + y * 70 + x
                rows.append(big=-big, odd=x % 2, word=~px.cast(x, px.u64), kind=y % 2, small=x)
        for row in rows:
            row.small += 200
        return rows"""
    rows = run_everywhere(tmp_path, kernel_source(body, result="px.Table"), {"src": SRC})["dst"]
    assert rows.tolist() == [
        (-(2**62) - y * 70 - x, x % 2, 2**64 - 1 - x, "ab"[y % 2], min(x + 200, 255))
        for y, x in np.ndindex(SRC.shape)
    ]


def test_a_swapped_or_sliced_array_can_be_the_result(tmp_path):
    body = """
        now, other = src, px.zeros_like(src)
        spare = px.zeros_like(src)
        for _ in range(n):
            spare[:] = now[::-1]
            now = spare
            spare, other = other, spare
        return now[:, ::-1]"""
    with pytest.raises(px.DocumentError, match="an input can't be changed"):
        run_everywhere(
            tmp_path,
            kernel_source("a = src if n else px.zeros_like(src)\na[0] = 1\nreturn 0"),
            {"src": SRC},
        )
    source = kernel_source(body, result="px.Image[px.u8]")
    (tmp_path / "other").mkdir()
    found = run_everywhere(tmp_path / "other", source, {"src": SRC})["dst"]
    np.testing.assert_array_equal(found, SRC[::-1, ::-1])


@pytest.mark.parametrize("backend", ["native", "reference"])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("t = px.list(px.u8).pop()", r"own.py:\d+: the list is empty"),
        ("a = px.list(px.u8)\na.append(1)\nt = a[n - 4]", "an index is outside"),
        ("t = len(src[n : n - 1])", "an index is outside"),
        ("t = len(px.zeros(src[0, 0] - 999, px.u8))", "size is negative"),
        ("a = px.zeros(80, px.u8)\na[:n] = src[0]", "the lengths differ"),
        ("for x in range(9, 0, -n): t += x", "must be above 0"),
        ("t = n * n * n * (1 << 60)", "past 64 bits"),
        ("t = int(~px.cast(src[0, 0], px.u64))", "past 64 bits"),
        ("for y in px.rows(99): t += _find(src[y], 7)", r"own.py:\d+: an index is outside"),
        (
            "a, b = px.zeros(99, px.u8), px.zeros(99, px.u8)\nif n: b = a\n"
            "for x in px.rows(98): a[x] = b[x + 1]",
            "loop's own row",
        ),
    ],
)
def test_a_run_fails(tmp_path, backend, body, message):
    write_kernels(tmp_path, kernel_source(f"t = 0\n{body}\nreturn t", HELPERS))
    with pytest.raises(px.RunError, match=message):
        run_kernel("workspace:own", {"src": SRC}, folder=tmp_path, backend=backend)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a = px.zeros(9, px.u8)\nfor i in px.rows(8): a[i] = a[i + 1]", "loop's own row"),
        ("a = px.zeros(256, px.s32)\nfor v in px.parallel(src[0]): a[v] += 1", "loop's own row"),
        ("a = px.list(px.s32)\nfor i in px.rows(8): a.append(len(a))", "loop's own row"),
        ("a = px.queue(px.s32)\nfor i in px.rows(8): a.append(i)", "loop's own row"),
        ("t, a = 0, px.zeros(9, px.s32)\nfor i in px.rows(8): t += i; a[i] = t", "carry over"),
        ("for i in px.rows(8): break", "can't break"),
        ("for i in px.rows(8): return 1", "can't return"),
        ("a = px.zeros(99, px.u8)\nfor i in range(n): a = px.zeros(99, px.u8)", "swap them"),
        ("a = px.zeros(99, px.u8)\nif n: a = px.zeros(99, px.f32)", "different kinds"),
        ("a = px.table(9, Spot)\na[0] = Spot(1, 2)", "assign its cells"),
        ("spot = Spot(n, n)\nspot.x = 1", "this record is a copy"),
        ("t = -1\nif n: t = px.cast(n, px.u64)", "can't become a u64"),
        ("if n: return", "a value on some paths"),
    ],
)
def test_a_mistake_is_named(tmp_path, body, message):
    write_kernels(tmp_path, kernel_source(f"{body}\nreturn 0", HELPERS))
    with pytest.raises(px.DocumentError, match=rf"own.py:\d+: .*{message}"):
        run_kernel("workspace:own", {"src": SRC}, folder=tmp_path)
