"""A workspace whose graph has every kind of phase, of variable and of output."""

import pytest

from tests.support import write, write_kernels

KERNELS = '''
class Measures(NamedTuple):
    counts: px.Tensor[px.s64]
    total: px.Scalar[px.f64]

@px.kernel
def measures(src: px.Image[px.u8]) -> Measures:
    """A histogram and a float sum."""
    return Measures(px.histogram(src, 256), px.sum(src / 7))

@px.kernel
def look_up(src: px.Image[px.u8], table: px.Tensor[px.u8],
            gains: tuple[Annotated[int, px.Range(0, 9)], ...] = (1, 2)) -> px.Image[px.u8]:
    """A table that is a variable, and a list."""
    px.require(src.width > gains[0], "the width {} must pass the first gain", src.width)
    return table[src // 64] * gains[0] + gains[1]

@px.loop
def bright(src: px.Image[px.u8], capacity: Annotated[int, px.Range(1, 100_000)] = 9000) -> px.Table:
    """The pixels that are almost white."""
    found = px.table(capacity, x=px.s32, share=px.f32, side=["=left", 'ri,"ght 右'])
    for y in range(src.height):
        for x in range(src.width):
            if src[y, x] == 254:
                found.append(x=x, share=y / 3, side=2 * x >= src.width)
    return found

@px.host
def shifted(src: px.Image[px.u8], by: int = 5) -> px.Image[px.u8]:
    """Python only."""
    return src + np.uint8(by)
'''


@pytest.fixture(scope="session")
def varied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("varied")
    write_kernels(folder, KERNELS)
    grey = {"image": {"dtype": "u8", "channels": 1}}
    write(
        folder, "mixed.graph.json", inputs=grey, emit={"taps": ["blur.dst"]},
        variables={"table": {"dtype": "u8", "value": [3, 50, 7, 90]}},
        nodes={
            "blur": {"kernel": "box_blur", "params": {"size": 3}, "in": {"src": "image"}},
            "last": {"kernel": "delay", "in": {"src": "blur.dst"}},
            "moved": {"kernel": "abs_diff", "in": {"a": "blur.dst", "b": "last.dst"}},
            "tone": {"kernel": "workspace:look_up", "in": {"src": "moved.dst", "table": "table"}},
            "stats": {"kernel": "workspace:measures", "in": {"src": "tone.dst"}},
            "find": {"kernel": "workspace:bright", "in": {"src": "image"}},
        },
        outputs={
            "toned": {"from": "tone.dst"}, "counts": {"from": "stats.counts"},
            "total": {"from": "stats.total"}, "spots": {"from": "find.dst"},
        },
    )  # fmt: skip
    write(
        folder, "hosted.graph.json", inputs=grey,
        nodes={
            "grow": {"kernel": "dilate", "params": {"size": 3}, "in": {"src": "image"}},
            "outside": {"kernel": "workspace:shifted", "in": {"src": "grow.dst"}},
            "shrink": {"kernel": "erode", "params": {"size": 3}, "in": {"src": "outside.dst"}},
        },
        outputs={"result": {"from": "shrink.dst"}},
    )  # fmt: skip
    return folder
