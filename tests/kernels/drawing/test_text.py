"""`draw_text`: its numbers against Python's own formats, and where and how its glyphs lie."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pixloom as px
from pixloom.kernels.drawing import _font
from tests.support import load_kernel, run_kernel, write, write_kernels

BLACK = np.zeros((90, 200), np.uint8)

_FORMATTED = """
from pixloom.kernels._rows import kinds
from pixloom.kernels.drawing._formatting import _put_field, parsed

@px.loop
def formatted(src: px.Image[px.f64], text: str) -> px.Image[px.u8]:
    numbers = px.table(1, v=px.f64)
    dst, codes = px.zeros((src.height, 200), px.u8), px.list(px.s32)
    for y in range(src.height):
        codes.clear()
        for field in parsed(text, kinds(numbers)):
            _put_field(codes, field, src[y, 0])
            codes.append(32)
        dst[y, : len(codes)] = codes
    return dst
"""


def formatted(folder, specs, values):
    write_kernels(folder, _FORMATTED)
    params = {"text": "".join(f"{{v:{spec}}}" for spec in specs)}
    found = run_kernel("workspace:formatted", {"src": np.c_[values]}, params, folder)["dst"]
    return [row.tobytes().decode().rstrip("\0")[:-1] for row in found]


def test_numbers_are_written_as_python_writes_them(tmp_path):
    random = np.random.default_rng(0)
    values = [*random.normal(size=300) * 10.0 ** random.integers(-9, 9, 300), 0, 0.5, 9.9999, 1e3]
    specs = [".0f", ".3f", "+.2f", "09.1f", "8.2f", ".2e", ".1%", "f"]
    values += [np.nan, np.inf, -np.inf]
    expected = [" ".join(format(value, spec) for spec in specs) for value in values]
    assert formatted(tmp_path, specs, values) == expected


def test_a_number_without_a_format_has_four_digits_or_all_its_whole_ones(tmp_path):
    shown = {0: "0", 2.5: "2.5", 1 / 3: "0.3333", -12345.6: "-12346", 100: "100", 99.999: "100",
             0.00012345678: "0.0001235", 1e-7: "1e-07", 1.5e300: "1.5e+300"}  # fmt: skip
    assert formatted(tmp_path, [""], list(shown)) == list(shown.values())


def literal(text, src=BLACK, **params):
    return run_kernel("draw_text", {"src": src}, {"text": text} | params)["dst"]


@pytest.mark.long
def test_columns_and_scalars_read_as_the_same_text_typed(tmp_path):
    write_kernels(tmp_path, """
        @px.loop
        def parts(src: px.Image[px.u8]) -> px.Table:
            table = px.table(2, name=str, kind=["cat", "dog"], n=px.s32, **{"pass": px.bool})
            table.append(name="5 µm ≤ é", kind=1, n=-7, **{"pass": True})
            table.append(name="{n}", kind=0, n=12, **{"pass": False})
            return table
    """)  # fmt: skip
    text = '{name} {kind} {n:03d} {pass} {a} {{"%s\\*/'
    nodes = {
        "parts": {"kernel": "workspace:parts", "in": {"src": "image"}},
        "text": {"kernel": "draw_text", "params": {"text": text, "size": 7, "colour": [255]},
                 "in": {"src": "image", "table": "parts.dst", "a": "number"}},
    }  # fmt: skip
    inputs = {"image": {}, "number": {"dtype": "f32", "shape": []}}
    outputs = {"out": {"from": "text.dst"}}
    graph = px.load(write(tmp_path, "g.graph.json", inputs=inputs, nodes=nodes, outputs=outputs))
    found = graph.run({"image": BLACK, "number": np.float32(0.25)})["out"]
    typed = '5 µm ≤ é dog -07 pass 0.25 {{"%s\\*/\n{{n}} cat 012 fail 0.25 {{"%s\\*/'
    assert found.any()
    assert_array_equal(found, literal(typed, size=7))


def ink_box(image):
    rows, columns = np.nonzero(image > 127)
    return columns.min(), rows.min(), columns.max(), rows.max()


def test_a_capital_is_as_high_as_the_size():
    src = np.zeros((1020, 900), np.uint8)
    with load_kernel("draw_text", {"src": src}, {"text": "H"}) as graph:
        for size in (4, 12, 31, 1000):
            graph.set("draw_text.size", size)
            image = graph.run({"src": src})["dst"]
            assert ink_box(image)[1::2] == (8, 8 + size - 1)
            assert len(np.unique(image)) > 2


@pytest.mark.parametrize(("ground", "colour"), [(255, 255), (0, 0)])
def test_text_shows_on_its_own_colour(ground, colour):
    found = literal("Part 7", BLACK + np.uint8(ground), colour=[colour])
    assert (found == 255 - ground).sum() > 100


def test_text_lies_at_its_shape_and_inside_the_image(run):
    def box(place, x, y):
        table = {"x": [x, np.nan, 1e30, -300], "y": [y, 0, 0, 40], "radius": [15, 1, 1, 1]}
        params = {"text": "HH", "place": place, "halo": 0}
        return ink_box(run("draw_text", params, src=BLACK, table=table)["dst"])

    left, top, right, bottom = box("centre", 100, 45)
    assert abs(left + right - 200) <= 1
    assert abs(top + bottom - 90) <= 1
    assert 20 < box("above", 100, 45)[3] < 30
    moved = box("above", 199, 0)
    assert np.subtract(moved[2:], moved[:2]).tolist() == [right - left, bottom - top]
    assert not run("draw_text", src=BLACK, table={"x": [], "y": []})["dst"].any()


def test_each_glyph_fits_its_picture():
    font = _font.font()
    points = font.points[font.points[:, 0] != _font.PEN_UP] / _font.STEPS
    assert points[:, 0].max() < font.advances.max() / _font.STEPS <= _font.WIDEST
    assert points[:, 1].max() <= _font.ASCENT + _font.DESCENT
    assert set(range(32, 127)) <= set(font.codes.tolist())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{area}", "no value for .area.; there are x, y"),
        ("{x.__class__}", "no value for"),
        ("{x!r}", "takes one like"),
        ("{x:{y}}", "takes one like"),
        ("a } b", "for a brace"),
    ],
)
def test_refusals(run, text, message):
    with pytest.raises(px.DocumentError, match=message):
        run("draw_text", {"text": text}, src=BLACK, table={"x": [1], "y": [1]})
