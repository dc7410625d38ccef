"""Values, faults, host kernels, signals and forks, through the loaded library."""

import gc
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.execution.runner import Runner
from tests.emitted import run
from tests.support import EXAMPLE, load_kernel, noise, run_both, write_kernels
from tests.windows import needs_posix

KERNELS = """
@px.kernel
def plus(src: px.Image[px.u8], by: px.s64 = 0, sign: float = 0.0) -> px.Image[px.s64]:
    px.require(src.width > 2, "{} is {{too}} narrow for {}", src.width, sign)
    return (by >> 1) + src

@px.loop
def peek(src: px.Image[px.u8], at: int = 0) -> px.Scalar[px.u8]:
    return src[0, at]

@px.loop
def listed(src: px.Image[px.u8]) -> px.Table:
    found = px.table(2, x=px.s32)
    for x in range(src.width):
        if src[0, x]:
            found.append(x=x)
    return found

@px.host(gives=lambda src: px.table(2, x=px.s32))
def hosted(src: px.Image[px.u8]) -> px.Table:
    return {"x": np.flatnonzero(src[0])}

@px.loop
def churn(src: px.Image[px.u8]) -> px.Image[px.u8]:
    dst = px.zeros_like(src)
    turns, value = 0, 1
    while turns < src[0, 0] * 5_000_000_000:
        turns, value = turns + 1, (value * 75 + 74) % 65537
    dst[0, 0] = value % 200 + 1
    return dst

KEPT = []

@px.host
def keep(src: px.Image[px.u8], text: str = "", fails: bool = False) -> px.Image[px.u8]:
    KEPT.append((src, text))
    if fails:
        raise OSError("no luck: none")
    return src

@px.kernel
def slow(src: px.Image[px.u8]) -> px.Image[px.u8]:
    value = src / 7
    for _ in range(6):
        value = px.sin(value * 3)
    return value + 9
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_kernels(made := tmp_path_factory.mktemp("native"), KERNELS)
    return made


def test_a_64_bit_variable_keeps_every_bit(folder):
    for by in (2**63 - 1, -(2**63), 2**53 + 3):
        result = run_both("workspace:plus", {"src": np.zeros((1, 3), "u1")}, {"by": by}, folder)
        assert result["dst"][0, 0] == by >> 1


@pytest.mark.parametrize(
    ("kernel", "params", "message"),
    [
        ("plus", {"sign": 0.25}, "2 is {too} narrow for 0.25"),
        ("peek", {"at": 2}, "outside"),
        ("keep", {"fails": True}, "no luck: none"),
    ],
)
def test_a_fault_names_its_node(folder, kernel, params, message):
    inputs = {"src": noise((2, 2))}
    with pytest.raises(px.RunError) as caught:
        load_kernel(f"workspace:{kernel}", inputs, params, folder).run(inputs)
    assert caught.value.node == kernel
    assert message in caught.value.message and not caught.value.message.startswith(kernel)


def test_a_host_kernel_gets_any_text_and_may_keep_its_arrays(folder):
    built, text = px.Builder(folder / "keep.graph.json"), "a\0b 世界"
    inverted = built.node("invert", src=built.input("image"))
    built.output("same", built.node("workspace:keep", "keep", src=inverted, text=text))
    graph, image = px.Graph(built.document), noise((3000, 301, 3))
    kept = graph.flat.nodes["keep"].kernel.function.__globals__["KEPT"]
    graph.run({"image": image})
    del graph
    gc.collect()
    litter = [np.full(image.size * n // 4, 7, np.uint8) for n in range(3, 9)]
    assert kept[-1][1] == text and litter
    np.testing.assert_array_equal(kept[-1][0], 255 - image)


def test_a_timed_run_gives_a_time_for_each_phase(folder):
    built = px.Builder(folder / "timed.graph.json")
    same = built.node(
        "workspace:keep", src=built.node("invert", src=built.input("a", px.u8, channels=1))
    )
    built.output("b", built.node("invert", src=same))
    model, image, seconds = px.Graph(built.document).model, noise((5, 6)), []
    runner = Runner(model.job(model.flat.outputs), {"a": model.tensors["a"]})
    np.testing.assert_array_equal(
        runner.run({"a": image}, model.symbols, None, seconds)["b"], image
    )
    assert len(seconds) == len(runner.backend.plan.phases) == 3


@pytest.mark.parametrize("backend", ["native", "reference"])
@pytest.mark.parametrize("kernel", ["listed", "hosted"])
def test_a_frame_is_repeated_with_its_state_until_its_table_fits(folder, backend, kernel):
    built = px.Builder(folder / "grows.graph.json")
    late = built.node("delay", src=built.input("image"))
    built.output("found", built.node(f"workspace:{kernel}", src=late))
    graph, columns = px.Graph(built.document, backend=backend), np.arange(5000)[None]
    counts = [1, 5000, 3, 0]
    found = [graph.run({"image": (columns < n).astype("u1")})["found"]["x"] for n in counts]
    assert [x.tolist() for x in found] == [list(range(n)) for n in (1, 1, 5000, 3)]


def once_written(array, action):
    """Act on another thread as soon as a run has written the array's first element."""

    def watch():
        while not array.flat[0]:
            time.sleep(0.001)
        action()

    threading.Thread(target=watch, daemon=True).start()


def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


@pytest.fixture
def on_ctrl_c():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda handler: signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGINT, previous)


@needs_posix
@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_and_cancel_end_a_fused_phase_midway(folder, on_ctrl_c, threads):
    """The images' pages are never touched, and the whole of one would take many seconds."""
    small, vast = {"src": noise((9, 9))}, {"src": np.zeros((30_000, 30_000), np.uint8)}
    (graph := load_kernel("workspace:slow", small, None, folder)).run(small)
    model = graph.model
    runner = Runner(model.job(model.flat.outputs), {"src": model.tensors["src"]}, threads=threads)
    expected = runner.run(small, model.symbols)["dst"]
    for action, error in ((press_ctrl_c, KeyboardInterrupt), (runner.cancel, px.RunError)):
        once_written(out := np.zeros((30_000, 30_000), np.uint8), action)
        with pytest.raises(error):
            runner.run(vast, model.symbols, {"dst": out})
        assert not out[-1].any()
        np.testing.assert_array_equal(runner.run(small, model.symbols)["dst"], expected)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@needs_posix
def test_ctrl_c_ends_a_loop_kernel(folder, on_ctrl_c):
    zero, out = np.zeros((1, 1), np.uint8), np.zeros((1, 1), np.uint8)
    graph = load_kernel("workspace:churn", {"src": zero}, None, folder)
    graph.run({"src": zero})
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, press_ctrl_c).start()
        graph.run({"src": zero + 1}, {"dst": out})
    assert not out.any()


@needs_posix
@pytest.mark.parametrize("ignored", [False, True])
def test_a_run_goes_on_if_the_handler_lets_it(folder, on_ctrl_c, ignored):
    handled, inputs = threading.Event(), {"src": noise((3000, 3000))}
    on_ctrl_c(signal.SIG_IGN if ignored else lambda *_: handled.set())
    graph = load_kernel("workspace:slow", inputs, None, folder, threads=2)
    sent = threading.Event()
    once_written(out := np.zeros((3000, 3000), np.uint8), lambda: (press_ctrl_c(), sent.set()))
    graph.run(inputs, {"dst": out})
    assert sent.wait(30) and (ignored or handled.wait(30))
    np.testing.assert_array_equal(out, graph.run(inputs)["dst"])


FORKS = """
import os, sys, threading, numpy as np, pixloom as px
from pixloom.runtime.compiler.toolchain import zig

def threads():
    return len(os.listdir("/proc/self/task"))

graph = px.load(sys.argv[1], threads=3)
image = {"image": np.indices((400, 500, 3)).prod(0).astype("u1")}
expected = graph.run(image)["edges"]
compiling, forked, original = threading.Event(), threading.Event(), zig.compile_library

def held_up(*arguments):
    compiling.set()
    forked.wait()
    original(*arguments)

zig.compile_library, results = held_up, []
other = px.load(sys.argv[1], taps=["blur.dst"])
worker = threading.Thread(target=lambda: results.append(other.run(image)["edges"]))
worker.start()
compiling.wait()
if not (child := os.fork()):
    assert threads() == 1 and (graph.run(image)["edges"] == expected).all() and threads() == 3
    sys.exit()
status = os.waitpid(child, 0)[1]
forked.set()
worker.join()
assert not status and (results[0] == expected).all()
"""


@needs_posix
def test_a_forked_child_has_threads_of_its_own_and_leaves_its_parents_compile_alone(tmp_path):
    environment = os.environ | {"PIXLOOM_CACHE": str(tmp_path)}
    run(sys.executable, "-c", FORKS, EXAMPLE / "edges.graph.json", env=environment, timeout=100)
