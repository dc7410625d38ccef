"""Large documents work, and those past a stated limit are refused with that limit."""

import cProfile
import os
import pstats

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime import limits
from tests.support import noise, pixloom, write

GREY = {"image": {"dtype": "u8", "channels": 1}}


def chain(folder, length, source="n{before}.dst"):
    wires = ["image", *(source.format(before=i - 1, own=i) for i in range(1, length))]
    nodes = {
        f"n{i}": {"kernel": "abs_diff", "in": {"a": wire, "b": "image"}}
        for i, wire in enumerate(wires)
    }
    outputs = {"out": {"from": f"n{length - 1}.dst"}}
    return write(folder, "chain.graph.json", inputs=GREY, nodes=nodes, outputs=outputs)


def nest(folder, levels, uses, **leaf):
    """Each level uses the one below it. Gives the top one."""
    tree = {"inputs": GREY, "outputs": {"out": {"from": "image"}}}
    path = write(folder, "level0.graph.json", **tree, **leaf)
    for level in range(1, levels + 1):
        use = {"graph": f"level{level - 1}", "in": {"image": "image"}}
        nodes = {f"use{i}": use for i in range(uses)}
        path = write(folder, f"level{level}.graph.json", **tree, nodes=nodes)
    return path


def one_node(kernel, **params):
    node = {"kernel": kernel, "params": params, "in": {"src": "image"}}
    return {"inputs": GREY, "nodes": {"n": node}}


def calls(work):
    """A measure of work that no other process disturbs."""
    with cProfile.Profile() as profile:
        work()
    return pstats.Stats(profile).total_calls


@pytest.mark.long
@pytest.mark.parametrize("backend", ["native", "reference"])
def test_a_chain_of_2000_nodes_runs(tmp_path, backend):
    path, image = chain(tmp_path, 2000), noise((8, 9))
    np.testing.assert_array_equal(
        px.load(path, backend=backend).run({"image": image})["out"], image
    )


@pytest.mark.long
@pytest.mark.parametrize("source", ["n{before}.dst", "gone{own}.dst", "n{own}.dst"])
def test_work_grows_in_step_with_the_nodes(tmp_path, source):
    def work(length):
        path = chain(tmp_path, length, source)
        if not px.validate(path):
            px.load(path).run({"image": noise((8, 9))})

    work(5)
    assert calls(lambda: work(400)) < 4.5 * calls(lambda: work(100))


@pytest.mark.long
@pytest.mark.parametrize(
    ("leaf", "message"),
    [
        ({}, "20000 nodes"),
        ({"constants": {f"c{i}": {"value": 1} for i in range(5000)}}, "60000 blocks"),
        ({"note": "x" * 100_000}, "32 MB of documents"),
    ],
)
def test_graphs_that_double_at_each_level_are_refused(tmp_path, leaf, message):
    (fault,) = px.validate(nest(tmp_path, 30, 2, **leaf))
    assert f"more than {message} once its graphs are flattened" in fault.message


def test_nesting_has_a_limit(tmp_path):
    assert not px.validate(nest(tmp_path, limits.MAX_NESTING, 1))
    (fault,) = px.validate(nest(tmp_path, limits.MAX_NESTING + 1, 1))
    assert f"at most {limits.MAX_NESTING} deep" in fault.message


@pytest.mark.parametrize(
    ("tree", "limit"),
    [
        ({"note": "x" * limits.MAX_DOCUMENT_BYTES}, "16 MB"),
        ({"inputs": {"x": {"channels": limits.MAX_CHANNELS + 1}}}, limits.MAX_CHANNELS),
        ({"inputs": {"x": {"shape": [limits.MAX_SIDE + 1]}}}, limits.MAX_SIDE),
        (one_node("dilate", size=10**9 + 1), limits.MAX_WINDOW),
        (one_node("in_range", low=[0] * 5000), limits.MAX_LISTED),
        (one_node("reorder_channels", order=[0] * 600), limits.MAX_CHANNELS),
    ],
)
def test_a_document_past_a_limit_is_told_the_limit(tmp_path, tree, limit):
    assert str(limit) in px.validate(write(tmp_path, "a.graph.json", **tree))[0].message


def test_an_image_past_the_limit_is_refused_before_it_is_read(tmp_path):
    graph = px.load(chain(tmp_path, 1))
    for shape, limit in ((1, 1 << 21), limits.MAX_SIDE), ((1 << 16,) * 2, limits.MAX_PIXELS):
        with pytest.raises(px.RunError, match=str(limit)):
            graph.run({"image": np.broadcast_to(np.uint8(0), shape)})


def through(folder, *steps):
    """A program that is small at both ends, whatever lies between."""
    np.save(folder / "small.npy", noise((64, 64)))
    built = px.Builder(folder / "vast.program.json")
    image = built.inlet("image", "small.npy")
    for kernel, params in steps:
        image = built.node(kernel, src=image, **params)
    built.outlet("out", built.node("resize", src=image, width=4, height=4, method="area"), "npy")
    return built.save()


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    "steps",
    [[("resize", {"width": 1 << 16, "height": 1 << 16})], [("upsample", {"factor": 16})] * 3],
    ids=["resize", "upsamples"],
)
def test_a_vast_intermediate_image_is_blamed_on_its_node(tmp_path, steps):
    (fault,) = px.validate(path := through(tmp_path, *steps))
    assert fault.place.node.startswith(steps[0][0]) and str(limits.MAX_PIXELS) in fault.message
    with pytest.raises(px.RunError, match=f"{fault.place.node}: its result would be"):
        px.load(path).run()


def capped(*arguments):
    """The command, with 2 GB of addresses and 20 seconds of CPU. Each thread takes addresses."""
    resource = pytest.importorskip("resource")

    def cap():
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20,) * 2)

    done = pixloom(*arguments, preexec_fn=cap)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return " ".join((done.stdout + done.stderr).split())


@pytest.mark.long
@pytest.mark.parametrize("backend", ["native", "reference"])
def test_an_image_within_the_limit_that_the_memory_cannot_hold(tmp_path, backend):
    path = through(tmp_path, ("resize", {"width": 46_000, "height": 46_000, "method": "nearest"}))
    assert "isn't enough memory" in capped("run", path, "--out", tmp_path, "--backend", backend)


@pytest.mark.long
def test_refusals_fit_under_a_cap(tmp_path):
    assert "20000 nodes" in capped("validate", nest(tmp_path, 30, 2))
    with (path := tmp_path / "endless.graph.json").open("wb") as file:
        file.truncate(1 << 33)
    assert "16 MB" in capped("validate", path)
