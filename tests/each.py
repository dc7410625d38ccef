"""A workspace whose graphs run for each row, and the same work in plain NumPy."""

import numpy as np

from tests.support import noise, write, write_kernels

KERNELS = """
Size = Annotated[int, px.Range(1, 4096)]


@px.loop
def boxes(src: px.Tensor[px.s32]) -> px.Table:
    '''A row for each line of the matrix that has a width.'''
    found = px.table(src.height, left=px.s32, top=px.s32, width=px.s32, height=px.u8, w=px.f64)
    for i in range(src.height):
        if src[i, 2]:
            found.append((src[i, 0], src[i, 1], src[i, 2], src[i, 3], i / 4))
    return found


@px.kernel
def cut(src: px.Image[px.u8], box: px.Table) -> px.Image[px.u8]:
    at = px.first(box)
    px.require(at.left >= 0, "the box starts at {}", at.left)
    x, y = px.coords(
        width=px.clamp(at.width, 1, src.width), height=px.clamp(at.height, 1, src.height)
    )
    return src.gather(x + at.left, y + at.top)


@px.kernel
def total(src: px.Image[px.u8], plus: int = 0) -> px.Scalar[px.s64]:
    return px.sum(src).astype(px.s32) + plus


@px.loop
def bright(src: px.Image[px.u8], level: int = 200) -> px.Table:
    assert src.height != 13, "unlucky {}"
    found = px.table(2, left=px.s32, top=px.s32, width=px.s32, height=px.u8)
    for y in range(src.height):
        for x in range(src.width):
            if src[y, x] > level:
                found.append((x, y, 2, 1))
    return found
"""

HOSTS = """
import itertools

CALLS = itertools.count()


@px.host
def turned(src: px.Image[px.u8]) -> px.Image[px.u8]:
    assert len(src) != 13, "too tall"
    return src[::-1, ::-1]


@px.host(gives=lambda: px.table((1, 99), text=str, call=px.s32))
def read_code(src: px.Image[px.u8]) -> px.Table:
    return {"text": [src[0].tobytes().hex()], "call": [next(CALLS)]}


@px.loop
def narrowed(src: px.Table) -> px.Table:
    found = px.table(9, left=px.s32, top=px.s32, width=px.s32, height=px.u8)
    for row in src:
        found.append(row)
    return found
"""

SOURCES = {"image": {"dtype": "u8", "channels": 1}, "list": {"dtype": "s32", "shape": [None, 4]}}


def node(kernel, params=None, **wires):
    return {"kernel": kernel, "params": params or {}, "in": wires}


def outputs(**sources):
    return {name: {"from": source} for name, source in sources.items()}


def write_inner(folder, nodes=None, name="part", **given):
    """A graph of `image` and `row`, in which `cut.dst` is the row's box of the image."""
    nodes = {"cut": node("workspace:cut", src="image", box="row")} | (nodes or {})
    inputs = {"image": {}, "row": {}}
    return write(folder, f"{name}.graph.json", inputs=inputs, nodes=nodes, outputs=outputs(**given))


def write_outer(folder, *ports, more=None, graph="part"):
    """A graph whose node `parts` runs for the boxes in its input `list`, and gives these ports."""
    write_kernels(folder, KERNELS)
    parts = {"graph": graph, "each": "find.dst", "in": {"image": "image"}}
    nodes = {"find": node("workspace:boxes", src="list"), "parts": parts} | (more or {})
    given = outputs(**{port: f"parts.{port}" for port in ports})
    return write(folder, "all.graph.json", inputs=SOURCES, nodes=nodes, outputs=given)


def write_parts(folder, *ports):
    """Both graphs. The inner one gives a scalar `sum`, a table `spots` and an image `crop`."""
    nodes = {
        "total": node("workspace:total", src="cut.dst"),
        "bright": node("workspace:bright", src="cut.dst"),
    }
    write_inner(folder, nodes, sum="total.dst", spots="bright.dst", crop="cut.dst")
    return write_outer(folder, *ports or ("rows", "spots", "crop"))


def write_hosts(folder, *ports):
    """Both graphs. Host kernels turn each crop by half a turn, and read its first row as a text."""
    write_kernels(folder, HOSTS, "hosts")
    nodes = {
        "turn": node("workspace:turned", src="cut.dst"),
        "total": node("workspace:total", src="turn.dst"),
        "read": node("workspace:read_code", src="turn.dst"),
    }
    write_inner(folder, nodes, sum="total.dst", codes="read.dst", crop="turn.dst")
    return write_outer(folder, *ports or ("rows", "codes", "crop"))


def some_boxes(count, shape=(48, 64), seed=0):
    """Left, top, width and height. With none, there is one line that `boxes` passes over."""
    random, (height, width) = np.random.default_rng(seed), shape
    limits = (width - 11, height - 11, 12, 12)
    listed = random.integers((0, 0, 1, 1), limits, (count, 4)) if count else np.zeros((1, 4))
    return listed.astype(np.int32)


def crops(image, listed):
    return [image[y : y + h, x : x + w] for x, y, w, h in listed if w]


def write_objects(folder, path="in.png", crop_type="png"):
    """A program of built-in kernels that crops each bright object, and counts its pixels."""
    nodes = {
        "cut": node("crop", src="image", box="row"),
        "lit": node("count_pixels", src="cut.dst"),
    }
    given = outputs(lit="lit.dst", crop="cut.dst")
    write(folder, "one.graph.json", inputs={"image": {}, "row": {}}, nodes=nodes, outputs=given)
    nodes = {
        "find": node("connected_components", src="photo"),
        "parts": {"graph": "one", "each": "find.blobs", "in": {"image": "photo"}},
    }
    outlets = {
        "rows": {"from": "parts.rows", "type": "csv"},
        "crops": {"from": "parts.crop", "type": crop_type},
    }
    inlets = {"photo": {"path": path, "as": "gray8"}}
    return write(folder, "objects.program.json", inlets=inlets, nodes=nodes, outlets=outlets)


def objects(count):
    """An image of up to four rectangles, and each of those."""
    image = np.zeros((30, 60), np.uint8)
    parts = [image[2 + i : 6 + 3 * i, 15 * i : 15 * i + 3 + i] for i in range(count)]
    for i, part in enumerate(parts):
        part[...] = noise(part.shape, seed=i) | 1
    return image, parts
