"""Every registry kernel, emitted and built by gcc and by clang, against the reference.

Many kernels share one executable, since starting a compiler costs more than a kernel does.
"""

import functools

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.emit.c_form import c_files
from pixloom.runtime.emit.check import csv_differences, file_type
from pixloom.runtime.emit.compiling import encoded
from pixloom.runtime.emit.emittable import of_document
from pixloom.runtime.ir.calls import Call
from pixloom.runtime.ir.expr import walk
from tests.emitted import SANITISED, STRICT, load_frames, run
from tests.executables import CLANG, GCC, compile_executable
from tests.kernels.cases import KERNELS, case
from tests.support import EXAMPLE, assert_same, write_kernels

PARTS = 4
WORKSPACE = Workspace(EXAMPLE)
CHECKS_AS_CALLS = {  # the same checks, in less code to compile
    GCC: "--param=asan-instrumentation-with-call-threshold=0",
    CLANG: "-fsanitize-address-outline-instrumentation",
}


def merged(cases):
    """One graph that holds each case's, with the kernel's name before every other."""
    tree = {"format": 1, "inputs": {}, "nodes": {}, "outputs": {}}
    for each in cases:
        own = functools.partial("{} {}".format, each.name)
        tree["inputs"] |= {own(k): entry for k, entry in each.tree["inputs"].items()}
        tree["outputs"] |= {
            own(k): {"from": own(o["from"])} for k, o in each.tree["outputs"].items()
        }
        for key, node in each.tree["nodes"].items():
            tree["nodes"][own(key)] = node | {
                "in": {p: own(s) for p, s in node.get("in", {}).items()}
            }
    return of_document(Document(WORKSPACE.path("kernels", "graph"), tree), WORKSPACE, {})


def emitted(folder, cases, executable=True):
    """Writes the sources of the kernels that need no host. Gives their names and their graph."""
    emittable = merged(cases)
    libraries = emittable.libraries()
    if executable and (hosts := {h.name.split()[0] for h in libraries[0].callbacks.values()}):
        return emitted(folder, [each for each in cases if each.name not in hosts])
    for name, content in encoded(c_files(emittable, libraries, executable)).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return [each.name for each in cases], emittable.parts[0]


def check(folder, document, cases):
    """Two frames, so that state is used too."""
    inputs = {f"{each.name} {key}": array for each in cases for key, array in each.inputs.items()}
    graph = px.Graph(document, WORKSPACE, backend="reference")
    expected = [
        graph.run(inputs) for _ in range(2 if graph.model.job(graph.flat.outputs).states else 1)
    ]
    for name, array in inputs.items():
        with (folder / f"{name}.npy").open("wb") as file:
            for _ in expected:
                np.save(file, array)
    listed = [name for name in document.sinks if file_type(expected[0][name]) == "csv"]
    files = [f"{name}.npy" for name in document.sources]
    files += [f"{name}.{'csv' if name in listed else 'npy'}" for name in document.sinks]
    for executable in folder.glob("built-*"):
        run(executable, "--threads", "3", *files, cwd=folder)
        for name in document.sinks:
            wanted = [frame[name] for frame in expected]
            if name in listed:
                assert csv_differences(folder / f"{name}.csv", wanted) == []
                continue
            for found, array in zip(load_frames(folder / f"{name}.npy"), wanted, strict=True):
                assert_same({name: found}, {name: array})


def share(part):
    return [name for name, kernel in KERNELS.items() if kernel.kind != "host"][part::PARTS]


@pytest.mark.long
@pytest.mark.parametrize("part", range(PARTS))
def test_kernels_match_under_sanitisers(tmp_path, part):
    names, document = emitted(tmp_path, [case(name) for name in share(part)])
    for number, (compiler, option) in enumerate(CHECKS_AS_CALLS.items()):
        flags = [*STRICT, *SANITISED, option]
        compile_executable(tmp_path, f"built-{number}", compiler, flags, support_flags=[])
    for size in ((37, 23), (1, 1)):
        check(tmp_path, document, [case(name, *size) for name in names])


def computes_floats(each):
    model = each.load(backend="reference").model
    exprs = walk(model.tensors[name].expr for name in model.flat.outputs.values())
    return any(expr.dtype.is_float or isinstance(expr, Call) for expr in exprs)


@pytest.mark.long
@pytest.mark.parametrize("part", range(PARTS))
def test_float_kernels_match_when_built_with_plain_gcc(tmp_path, part):
    """gcc fuses multiply-adds with these flags, unless the sources stop it."""
    cases = [case(name, 70, 9, px.f32) for name in share(part)]
    names, document = emitted(tmp_path, list(filter(computes_floats, cases)))
    flags = ["-O2", "-march=native", "-Wall", "-Wextra", "-Werror"]
    compile_executable(tmp_path, "built-gcc", GCC, flags, support_flags=[])
    check(tmp_path, document, [each for each in cases if each.name in names])


HOST = """
@px.host(gives=lambda points: px.table(px.capacity(points), x=px.f32, value=px.s32))
def sampled(src: px.Image[px.u8], points: px.Table, gain: float = 1, most: int = 9) -> px.Table:
    return None
"""


def test_a_callback_takes_images_tables_and_parameters(tmp_path):
    write_kernels(tmp_path, HOST)
    nodes = {
        "found": {"kernel": "find_points", "in": {"src": "mask"}},
        "host": {"kernel": "workspace:sampled", "in": {"src": "mask", "points": "found.dst"}},
    }
    inputs, outputs = {"mask": {"dtype": "u8", "channels": 1}}, {"rows": {"from": "host.dst"}}
    tree = {"format": 1, "inputs": inputs, "nodes": nodes, "outputs": outputs}
    workspace = Workspace(tmp_path)
    emittable = of_document(Document(workspace.path("kernels", "graph"), tree), workspace, {})
    for name, text in c_files(emittable, emittable.libraries(), False).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert "sampled" in (tmp_path / "kernels.h").read_text(encoding="utf-8")
    for compiler in (GCC, CLANG):
        run(*compiler, *STRICT, "-c", "kernels.c", cwd=tmp_path)


def test_host_kernels_become_callbacks(tmp_path):
    hosts = [name for name, kernel in KERNELS.items() if kernel.kind == "host"]
    emitted(tmp_path, [case(name) for name in hosts], executable=False)
    header = (tmp_path / "kernels.h").read_text(encoding="utf-8")
    assert all(
        f"the host kernel {name}." in " ".join(header.replace("*", "").split()) for name in hosts
    )
    for compiler in (GCC, CLANG):
        run(*compiler, *STRICT, "-c", "kernels.c", cwd=tmp_path)
