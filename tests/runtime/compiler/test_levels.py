"""One emitted source gives the reference's bits with each instruction set and compiler.

`PIXLOOM_FUZZ` multiplies the random graphs. A level that this CPU lacks is only compiled.
"""

import os
import random
import shutil

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.emit.c_source import library_files
from pixloom.runtime.ir.dtypes import BY_NAME, BY_NUMPY
from tests.emitted import STRICT, run, subject_of
from tests.random_graphs import CHANNELS, TYPES, extreme_pixels, random_graph
from tests.random_tensors import KERNELS, near_ties
from tests.support import long_but, noise, write, write_kernels

SIZE = (9, 301)
TILT = [[0.98, 0.01, 2.5], [-0.01, 1.0, 1.2]]
CHAINS = [
    (3, "rgb_to_gray", {}),
    (3, "rgb_to_hsv", {}),
    (3, "resize", {"width": 130, "height": 5, "method": "linear"}),
    (3, "warp_affine", {"matrix": TILT}),
    (1, "gaussian_blur", {"size": 9}),
    (1, "gain", {"gain": 1.3}),
    (1, "gray_to_rgb", {}),
    (1, "demosaic", {}),
    (1, "gamma", {}),
    (1, "threshold_otsu", {}),
    (4, "flip", {}),
]
"""Kernels of u8 that, between them, use each way to load and to store."""

CHECK = r"""
static _Alignas(64) unsigned char scratch[1 << 23];

static int differs(const px_buffer *found, px_dtype dtype, const void *wanted, long rows,
                   long count)
{
    const long size = px_dtype_bytes(dtype), stride = found->stride ? found->stride : count * size;
    for (long y = 0; y < rows; y++)
        for (long x = 0; x < count; x++) {
            const uint8_t *const a = (const uint8_t *)found->data + y * stride + x * size;
            const uint8_t *const b = (const uint8_t *)wanted + (y * count + x) * size;
            const double first = px_get_number(dtype, a, 0), second = px_get_number(dtype, b, 0);
            for (long i = 0; i < size && (first == first || second == second); i++)
                if (a[i] != b[i]) return 1;
        }
    return 0;
}
"""


def bytes_in_c(name, array):
    return f"static _Alignas(8) uint8_t {name}[] = {{{str(list(array.tobytes()))[1:-1]}}};"


def write_check(folder, path, inputs):
    """The sources of `int check_NAME(void)`, which gives 0 if the graph's results are right."""
    expected = px.load(path, backend="reference").run(inputs)
    (library,) = subject_of(path).libraries()
    stem, data, body = library.stem, [], []
    for name, text in library_files([library]).items():
        (folder / name).write_text(text)
    for name, array in inputs.items():
        data.append(bytes_in_c(f"given_{name}", array))
        body.append(f"c.inputs.{name} = px_image(given_{name}, {SIZE[1]}, {SIZE[0]}, 0);")
    body.append(f"if ({stem}_run(&c, scratch, sizeof scratch, NULL)) return 1;")
    for name, array in expected.items():
        data.append(bytes_in_c(f"wanted_{name}", array))
        kind, rows = BY_NUMPY[array.dtype].name.upper(), len(array) if array.ndim > 1 else 1
        sizes = f"PX_{kind}, wanted_{name}, {rows}, {array.size // rows}"
        body.append(f"if (differs(&c.outputs.{name}, {sizes})) return 1;")
    function = f"int check_{stem}(void) {{ {stem}_context c; {stem}_init(&c);"
    lines = [f'#include "{stem}.c"', CHECK, *data, function, *body, "return 0; }"]
    (folder / f"check_{stem}.c").write_text("\n".join(lines))
    return stem


def write_random_check(folder, seed):
    draw, workspace = random.Random(seed), folder / f"workspace{seed}"
    workspace.mkdir()
    dtypes, channels = {name: draw.choice(TYPES) for name in "pq"}, draw.choice(CHANNELS)
    typed = {name: {"dtype": t, "channels": max(channels, default=1)} for name, t in dtypes.items()}
    path = random_graph(draw, workspace, typed).rename(workspace / f"random{seed}.graph.json")
    shape = SIZE + channels
    inputs = {n: extreme_pixels(shape, BY_NAME[t].numpy, seed + ord(n)) for n, t in dtypes.items()}
    try:
        return write_check(folder, path, inputs)
    except px.DocumentError as error:
        assert "past 64 bits" in str(error)
        return None


def write_chains_check(folder):
    inputs = {f"image{n}": noise((*SIZE, n)).squeeze() for n in (1, 3, 4)}
    nodes = {
        kernel: {"kernel": kernel, "params": params, "in": {"src": f"image{n}"}}
        for n, kernel, params in CHAINS
    }
    path = write(
        folder, "chains.graph.json", nodes=nodes,
        inputs={name: {"dtype": "u8", "channels": int(name[-1])} for name in inputs},
        outputs={f"{name}_out": {"from": f"{name}.dst"} for name in nodes},
    )  # fmt: skip
    return write_check(folder, path, {name: np.ascontiguousarray(a) for name, a in inputs.items()})


def write_tensors_check(folder, seeds):
    workspace = folder / "tensors"
    workspace.mkdir()
    write_kernels(workspace, KERNELS)
    inputs = dict(zip("abc", (np.tile(each, (3, 1)) for each in near_ties(SIZE[1])), strict=True))
    nodes = {"fused": {"kernel": "workspace:fused", "in": {name: name for name in inputs}}}
    for dtype in ("float32", "int8"):
        inputs[f"{dtype}_in"] = noise((*SIZE, 8), dtype)
        for seed in seeds:
            chain = {"params": {"seed": seed}, "in": {"src": f"{dtype}_in"}}
            nodes[f"{dtype}_{seed}"] = {"kernel": "workspace:chain_of_image"} | chain
    for dtype in ("int8", "uint8"):
        inputs[f"{dtype}_ends"] = extreme_pixels((*SIZE, 8), np.dtype(dtype), 0)
        nodes[f"{dtype}_weighed"] = {"kernel": "workspace:weighed", "in": {"src": f"{dtype}_ends"}}
    path = write(
        workspace, "tensors.graph.json", nodes=nodes,
        inputs={
            name: {"dtype": BY_NUMPY[a.dtype].name, "shape": SIZE, "channels": a[0, 0].size}
            for name, a in inputs.items()
        },
        outputs={f"{name}_out": {"from": f"{name}.dst"} for name in nodes},
    )  # fmt: skip
    return write_check(folder, path, inputs)


def write_checks(folder, seeds):
    """The sources of a program that exits with the number of the first graph that is wrong."""
    stems = [
        write_chains_check(folder),
        write_tensors_check(folder, seeds),
        *filter(None, (write_random_check(folder, s) for s in seeds)),
    ]
    calls = "".join(f"if (check_{stem}()) return {n};\n" for n, stem in enumerate(stems, 1))
    declared = "".join(f"int check_{stem}(void);\n" for stem in stems)
    (folder / "main.c").write_text(f"{declared}int main(void) {{\n{calls}return 0; }}\n")
    return ["main.c", *(f"check_{stem}.c" for stem in stems)]


@pytest.fixture(scope="module")
def checks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("levels")
    return folder, write_checks(folder, range(int(os.environ.get("PIXLOOM_FUZZ", "30")) // 15))


X86 = {
    "plain": ("-DPX_VECTOR=0", "SSE2"),
    "SSE4": ("-march=nehalem", "SSE42"),
    "AVX2": ("-march=haswell", "AVX2"),
    "AVX-512": ("-march=skylake-avx512", "AVX512_SKX"),
    "AVX-512 with VBMI": ("-march=icelake-client", "AVX512_ICL"),
}
FLAGS = (*STRICT, "-O1", "-ffp-contract=off", "-fno-math-errno", "-ffreestanding", "-nostdlib")
START = """
int main(void);
#ifdef __x86_64__
__asm__(".globl _start; _start: call main; mov %eax, %edi; mov $60, %eax; syscall");
#elif defined(__aarch64__)
__asm__(".globl _start\\n_start: bl main\\nmov x8, 93\\nsvc 0");
#else
__extension__ typedef unsigned __int128 wide;
wide __multi3(wide a, wide b) {
    wide product = 0;
    for (; b; a += a, b >>= 1) product += b & 1 ? a : 0;
    return product;
}
#endif
"""
"""It stands in for a C library, which zig would take a minute to build."""
IN_NODE = """
const code = new WebAssembly.Module(require("node:fs").readFileSync(process.argv[1]));
process.exit(new WebAssembly.Instance(code).exports.main());
"""


def built(checks, folder, *command):
    (folder / "start.c").write_text(START)
    run(*command, *FLAGS, folder / "start.c", *checks[1], "-o", folder / "check", cwd=checks[0])
    return folder / "check"


def clang(target, *flags):
    return (zig.executable(), "cc", "-g0", "-fno-stack-protector", "-target", target, *flags)


@pytest.mark.skipif(not zig.IS_X86, reason="the levels are x86's")
@pytest.mark.parametrize("compiler", long_but(["gcc", "clang"], "gcc"))
@pytest.mark.parametrize("level", long_but(X86, "AVX2"))
def test_on_x86(checks, tmp_path, level, compiler):
    flag, feature = X86[level]
    command = ("gcc", flag, "-static", "-fno-stack-protector")
    if compiler == "clang":
        command = clang("x86_64-linux-none", flag[0] + flag[1:].replace("-", "_"))
    check = built(checks, tmp_path, *command)
    if not zig.__cpu_features__[feature]:
        pytest.skip(f"it compiles, and this CPU has no {level} to run it")
    run(check)


@pytest.mark.parametrize("core", ["a53", pytest.param("a76", marks=pytest.mark.long)])
def test_on_neon(checks, tmp_path, core):
    check = built(checks, tmp_path, *clang("aarch64-linux-none", f"-mcpu=cortex_{core}"))
    run("qemu-aarch64", "-cpu", f"cortex-{core}", check)


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("node"), reason="node is missing")
def test_as_webassembly(checks, tmp_path):
    command = clang("wasm32-freestanding", "-msimd128", "-Wl,--no-entry", "-Wl,--export=main")
    run("node", "-e", IN_NODE, built(checks, tmp_path, *command))
