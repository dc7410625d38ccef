"""Random pixel kernels in random graphs, and pixels that try their arithmetic."""

import numpy as np

from tests.support import noise, write, write_kernels

TYPES = ["u8", "u8", "u8", "s8", "u16", "s16", "u32", "s32", "s64", "f32", "f32", "f64"]
CHANNELS = [(), (), (), (2,), (3,), (3,), (4,), (5,)]
BORDERS = ["", "", "", ", mirror=True", ", outside=0", ", outside=300"]

FORMS = [
    "({} + {})", "({} - {})", "({} * {})", "({} // {})", "({} % {})", "({} / {})", "abs({} - {})",
    "px.min({}, {})", "px.max({}, {})", "px.max({} - {}, 0)", "(-{})", "abs({})",
    "px.select({} > {}, {}, {})", "px.select(({} <= {}) | ~({} != {}), {}, 7)",
    "px.select(gain > 2, {} * 3 + {}, {})", "px.select(y % 2 == 0, {} + {} * 2, {})",
    "({}.astype(px.s32) >> {}.astype(px.u8))", "({}.astype(px.s16) << 3)",
    "({}.astype(px.u32) & {}.astype(px.s16))", "({}.astype(px.s8) ^ {}.astype(px.u16))",
    "({}.astype(px.u8) | {}.astype(px.u8))", "({}.astype(px.u16) // ({}.astype(px.u8) + 1))",
    "px.sqrt({})", "px.floor({} * 0.3)", "px.round({} * 0.5)", "({} * share)", "({} // 7)",
    "px.stack(reversed(list({})))", "({}[0] + a)", "({} + px.amax({}))", "({} - px.sum({}) / 64)",
    "({} + px.histogram({}.astype(px.s16), 40)[y])",
    "px.arange(50).astype(px.f32)[{}.astype(px.s16)]",
    "(px.arange(4096) * 7 % 251)[{}.astype(px.s16)]",
    "px.constant(range(300, 428))[{}.astype(px.u8)]",
    "(({} + a).gather(x * 5 % 131, y) * (x % 3) + b.gather(a.width - x * 9, y // 2))",
    "(({} + a).gather(gain, y) + b)", "b.gather(({} + a)[0].astype(px.u8).at(1, 0), y)",
    "(unpack_bits(pack_bits(({} + a)[0] > 99).at(1, -1) ^ 9, a) + b)",
    "({} + px.amin(b + {}, 'x')[y])", "({} + px.sum(b.astype(px.s16) ** 2) % 99 + px.amax(b))",
    "({}.astype(px.s16) * {}.astype(px.s8) >> 9)", "({}.astype(px.u16) * 777 >> 18)",
    "({} + a).astype(px.u8).gather(y, x)", "({} + a).astype(px.u16).gather(x + y, x - y)",
    "(lambda s, i: s.gather(i, x) * 3 - s.gather(i + 1, x))(({} + a).astype(px.u8), y - 2)",
    "(lambda s: s.gather(y - 1, x) * 3 - s.gather(y + 0, x))(({} + a).astype(px.u16))",
    "(lambda m: px.min([m.at(i % 7 - 3, i % 2) for i in range(13)]).at(31, 0) ^ m.at(-17, -1))"
    "(px.mask(({} + a)[0] != b[0] // 2 * 2))",
    "({}.astype(px.s16) * 300 + {}.astype(px.s8) * {}.astype(px.u8) + a.astype(px.s8) * -999 + 5)",
    "(lambda s: s[0] * 9798 + s[-1] * 19235 + s.at(1, 0)[0] * gain >> 7)(({} + a).astype(px.u8))",
    "({}.astype(px.u8) + {}.astype(px.u8) + 1 >> 1)", "({}.astype(px.u16) * 9 // 961)",
    "({}.astype(px.u16) + {}.astype(px.u16)).astype(px.u16)", "({}.astype(px.s16) % -7)",
    "({}.astype(px.s8) - {}.astype(px.s8)).astype(px.s8)", "px.clamp({}, 3, gain * 40)",
    "(px.arange(256) * 77 % 256)[{}.astype(px.u8)]", "(px.arange(99) + 9)[{}.astype(px.s8)]",
    "(lambda s, u, v: sum(s.gather(u + i, v + i % 2, outside=9) * i for i in range(-1, 3)))"
    "(({} + a).astype(px.u8), x * 7 // 8 + y // 9, y + x // 50)",
    "(lambda s, u, v: s.gather(u, v + 1) - s.gather(u + 1, v))({} + a, x - y // 3, y - x // 99)",
    "({} + a).gather(a.width - 1 - x, y)", "({} + a).astype(px.u8).gather(x + 1, y + x % 2)",
    "px.select(({} + a)[0] > 99, a, b)", "(lambda m: a * m + b * (9 - m))({}[0].astype(px.u8))",
    "px.min(px.max(-9.0, {} * 0.1), 1e5).astype(px.s32)",
    "px.round(px.sqrt(({} + a).astype(px.u8) * px.stack([share + c for c in range(a.channels)])))",
    "(lambda s: sum((s.at(0, i) + s.at(i, -1)) * 31 - (s.at(1, i) - s) * -64 for i in range(3)))"
    "(({} + a).astype(px.u8))",
    "(lambda s: sum(s.at(i, 0) for i in range(-19, 21, 3)))(({} + a) * 3)",
    "({} + a).gather(x + 3, y).astype(px.u8)",
    "({}.astype(px.u8) * share).astype(px.u8)",
    "({} + a).gather(x * 2 // 3, y)", "({} + a).gather(x, y * 2 - 3)",
    "({} + a).gather(a.width - 1 - x, {}[0].astype(px.s8) + y)",
]  # fmt: skip


def expression(draw, depth):
    if depth == 0 or draw.random() < 0.1:
        return draw.choice(["a", "a", "a", "b", "b", "(a * gain)", "(x + b)", "(y - a)"])
    kind, inner = draw.random(), expression(draw, depth - 1)
    dx, dy, border = draw.randint(-3, 3), draw.randint(-3, 3), draw.choice(BORDERS)
    if kind < 0.3:
        return f"({inner} + 0 * a).at({dx}, {dy}{border})"
    if kind < 0.36:
        return f"({inner} + 0 * a).padded(2, 1, 3, 2{border}).at({dx}, {dy}).padded(-1, -2, -4, -1)"
    if kind < 0.44:
        nx, ny = draw.randint(1, 3), draw.randint(1, 3)
        small = f"({inner} + 0 * a).every({nx}, {ny}, ceil=True)"
        cells = f"[[s.at(i, j + {dy}{border}) for i in range({nx})] for j in range({ny})]"
        return f"(lambda s: px.tile({cells}, like=a))({small})"
    if kind < 0.47:
        across, down = (
            draw.choice([v, f"s.{n} - 1 - {v}"]) for v, n in (("v", "width"), ("u", "height"))
        )
        turned = "*px.coords(width=s.height, height=s.width)"
        turn = f"(lambda s: (lambda u, v: s.gather({across}, {down}))({turned}))"
        return f"{turn}({turn}({inner} + 0 * a).at({dx}, 0))"
    if kind < 0.5:
        rows = f"range({3 * dy - 4}, {3 * dy + draw.randint(3, 8)})"
        column = f"sum(s.at({dx // 2}, i{border}) for i in {rows})"
        return f"(lambda s: {column})(({inner} + a).astype(px.{draw.choice(TYPES[2:8])}))"
    if kind < 0.57:
        return f"{inner}.astype(px.{draw.choice(TYPES)})"
    form = draw.choice(FORMS)
    return form.format(inner, *(expression(draw, depth - 1) for _ in range(form.count("{}") - 1)))


def kernel_source(draw, name):
    ending = draw.choice(
        ["r", "r", "r", "r.every(2, 1)", "r.every(2, 3)", "px.tile([[r, a], [b, r]])"]
    )
    return (
        ending == "r",
        f"""
@px.kernel
def {name}(
    a: px.Image[Any], b: px.Image[Any],
    gain: Annotated[int, px.Range(-4, 9)] = 3, share: float = 0.7
) -> px.Image[px.{draw.choice(TYPES)}]:
    x, y = px.coords(a)
    a, b = (v.astype(px.s32) if v.dtype is px.s64 else v for v in (a, b))
    r = {expression(draw, draw.randint(1, 3))} + 0 * a
    return {ending}
""",
    )


def random_graph(draw, folder, inputs=None):
    """Branches that rejoin, two inputs, several outputs, and rate changes on the way."""
    sources, nodes, by_size = [], {}, [["p", "q"]]
    for index in range(draw.randint(1, 5)):
        same_size, source = kernel_source(draw, f"k{index}")
        sources.append(source)
        peers = draw.choice(by_size)
        nodes[f"n{index}"] = {
            "kernel": f"workspace:k{index}",
            "params": {"gain": draw.randint(-4, 9)},
            "in": {"a": peers[-1], "b": draw.choice(peers)},
        }
        if same_size:
            peers.append(f"n{index}.dst")
        else:
            by_size.append([f"n{index}.dst"])
    write_kernels(folder, "from pixloom.runtime.language.bits import *" + "".join(sources))
    chosen = {*draw.sample(list(nodes), min(len(nodes), 2)), f"n{len(nodes) - 1}"}
    outputs = {f"out_{name}": {"from": f"{name}.dst"} for name in sorted(chosen)}
    return write(
        folder, "g.graph.json", inputs=inputs or {"p": {}, "q": {}}, nodes=nodes, outputs=outputs
    )


def extreme_pixels(shape, dtype, seed):
    pixels = noise(shape, dtype, seed)
    if dtype.kind != "f":
        return pixels
    special = np.array([np.nan, np.inf, -np.inf, -0.0, 0.5, 2.5, 1e-42, 3e38, -(2.0**31)], dtype)
    choice = np.random.default_rng(seed).integers(0, 60, shape)
    return np.where(choice < len(special), special.take(choice, mode="clip"), pixels * 600 - 300)
