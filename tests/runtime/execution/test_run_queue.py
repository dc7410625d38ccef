"""Background runs, threads and forked children."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pixloom as px
from tests import networks
from tests.support import opencv_edges, photo, write_kernels

RGB = photo()[100:164, 200:290].copy()


def test_futures_and_changes_keep_their_order(graph):
    futures = []
    for level in range(20, 120, 10):
        graph.variables["level"] = level
        futures += [(level, graph.run({"image": RGB}, block=False)) for _ in range(3)]
    failed = graph.run({}, block=False)
    graph.postrun()
    assert isinstance(failed.exception(0), px.RunError)
    for level, future in futures:
        np.testing.assert_array_equal(future.result(0)["edges"], opencv_edges(RGB, level))


def test_threads_share_a_graph(graph):
    images = [photo()[: 100 + 30 * i, : 400 - 7 * i] for i in range(6)] * 10
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda image: graph.run({"image": image})["edges"], images))
    for image, edges in zip(images, results, strict=True):
        np.testing.assert_array_equal(edges, opencv_edges(np.ascontiguousarray(image)))


PRELUDE = """
    import os, signal, sys, threading
    from pathlib import Path
    import numpy as np
    import pixloom as px

    def in_child(check):
        if not (pid := os.fork()):
            signal.alarm(60)
            check()
            sys.exit()  # the interpreter's whole exit, with its finalisers
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 0
"""


def run_script(script, folder):
    """In a process of its own, since a forked pytest would go on with the tests."""
    source = textwrap.dedent(PRELUDE) + textwrap.dedent(script)
    command = [sys.executable, "-P", "-c", source]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")
def test_a_child_forked_in_the_middle_of_a_run_can_use_the_graph(tmp_path):
    write_kernels(
        tmp_path,
        """
        import __main__

        @px.host
        def gate(src: px.Image[px.u8]) -> px.Image[px.u8]:
            if src.any():
                __main__.entered.set()
                __main__.opened.wait()
            return src + 1
        """,
    )
    built = px.Builder(tmp_path / "a.graph.json")
    built.output("out", built.node("workspace:gate", src=built.input("image")))
    built.save()
    script = """
        entered, opened, called = threading.Event(), threading.Event(), []
        graph, zeros = px.load("a.graph.json"), np.zeros((4, 4), np.uint8)
        pending = [graph.run({"image": zeros + 1}, block=False) for _ in range(2)]
        pending[0].add_done_callback(called.append)
        entered.wait()

        def check():
            assert graph.run({"image": zeros})["out"].max() == 1
            assert graph.run({"image": zeros}, block=False).result()["out"].max() == 1
            assert all(isinstance(future.exception(), px.RunError) for future in pending)
            assert not called
            graph.close()

        try:
            in_child(check)
        finally:
            opened.set()
        assert [future.result()["out"].max() for future in pending] == [2, 2]
    """
    run_script(script, tmp_path)


@pytest.mark.long
@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")
def test_a_child_runs_and_releases_its_parents_networks(tmp_path):
    networks.segmenter(tmp_path / "net.onnx")
    networks.tflite_squarer(tmp_path / "net.tflite")
    script = """
        from pixloom.runtime.files import TemporaryFolder

        folder = TemporaryFolder()
        loaded = [px.load(name, threads=4) for name in ("net.onnx", "net.tflite")]
        given = [{"x": np.ones((1, 3, 200, 200), "f4")}, {"serving:0": np.ones((1, 4, 6, 3), "f4")}]
        expected = [network.run(arrays) for network, arrays in zip(loaded, given)]

        def check():
            for network, arrays, results in zip(loaded, given, expected):
                np.testing.assert_equal(network.run(arrays), results)
                network.close()

        in_child(check)
        assert folder.path.is_dir()
        check()
    """
    run_script(script, tmp_path)


@pytest.mark.long
@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
@pytest.mark.parametrize("waiting", ["futures[0].result()", "graph.postrun()"])
def test_ctrl_c_ends_the_background_runs_that_are_waited_for(tmp_path, waiting):
    write_kernels(
        tmp_path,
        """
        @px.loop
        def endless(src: px.Image[px.u8]) -> px.Image[px.u8]:
            dst = px.zeros_like(src)
            while src[0, 0] > 0:
                dst[0, 0] = (dst[0, 0] + 1) % 7
            return dst
        """,
    )
    built = px.Builder(tmp_path / "a.graph.json")
    built.output("out", built.node("workspace:endless", src=built.input("image")))
    built.save()
    script = f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        graph, zeros = px.load("a.graph.json"), np.zeros((1, 1), np.uint8)
        graph.run({{"image": zeros}})
        futures = [graph.run({{"image": zeros + 1}}, block=False) for _ in range(2)]
        threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
        try:
            {waiting}
        except KeyboardInterrupt:
            assert isinstance(futures[0].exception(), px.RunError) and futures[1].cancelled()
        assert graph.run({{"image": zeros}})["out"] == 0
    """
    run_script(script, tmp_path)
