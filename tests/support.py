"""Builds the documents and arrays that tests run."""

import functools
import json
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import cv2
import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.ir.dtypes import BY_NUMPY
from pixloom.runtime.model.kernel_graphs import kernel_graph

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
EXAMPLE = ROOT / "resources" / "example"
REPLICATE = {"borderType": cv2.BORDER_REPLICATE}

KERNEL_IMPORTS = "from typing import *\nimport numpy as np\nimport pixloom as px\n"
"""`write_kernels` puts these three lines first."""


def long_but(cases, *quick):
    """Cases for `parametrize`. All but the `quick` ones are left to scripts/test-long."""
    assert set(quick) <= set(cases)
    return [case if case in quick else pytest.param(case, marks=pytest.mark.long) for case in cases]


def photo(name="astronaut.png"):
    return _decoded(name).copy()


@functools.cache
def _decoded(name):
    image = cv2.imdecode(np.fromfile(EXAMPLE / "images" / name, np.uint8), cv2.IMREAD_UNCHANGED)
    return image if image.ndim == 2 else np.ascontiguousarray(image[:, :, ::-1])


def noise(shape, dtype="uint8", seed=0):
    """Random pixels over the type's whole range (0 to 1 for floats), many at its ends."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        return random.random(shape).astype(dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = random.integers(low, high, shape, dtype, endpoint=True)
    return np.choose(random.integers(0, 6, shape).clip(0, 2), [low, high, values]).astype(dtype)


def write(folder, file, /, **tree):
    """Save a document, such as `write(folder, "a.graph.json", nodes=...)`."""
    path = folder / file
    path.write_text(json.dumps({"format": 1} | tree), encoding="utf-8")
    return path


def write_kernels(folder, source, name="own"):
    path = folder / "kernels" / f"{name}.py"
    path.parent.mkdir(exist_ok=True)
    path.write_text(KERNEL_IMPORTS + textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
    return path


def load_kernel(reference, inputs, params=None, folder=EXAMPLE, **options):
    """A graph of one kernel, with an input for each of these arrays."""
    entries = {
        name: {"dtype": BY_NUMPY[array.dtype].name}
        | ({} if array.ndim in (2, 3) else {"shape": [None] * array.ndim})
        for name, array in inputs.items()
    }
    workspace = Workspace(folder)
    return px.Graph(kernel_graph(workspace, reference, params, entries), workspace, **options)


def run_kernel(reference, inputs, params=None, folder=EXAMPLE, **options):
    """One kernel's outputs by name."""
    return load_kernel(reference, inputs, params, folder, **options).run(inputs)


def run_both(reference, inputs, params=None, folder=EXAMPLE):
    """As `run_kernel`, after holding the native result to the reference's."""
    native = run_kernel(reference, inputs, params, folder)
    assert_same(native, run_kernel(reference, inputs, params, folder, backend="reference"))
    return native


def assert_same(actual, expected):
    """The same names, types, shapes and bits. All NaNs count as equal."""
    assert actual.keys() == expected.keys()
    for name, array in actual.items():
        for field in array.dtype.names or [...]:
            a, b = array[field], expected[name][field]
            if a.dtype == b.dtype == object:
                lists = ({f"{name}[{i}]": np.asarray(c) for i, c in enumerate(x)} for x in (a, b))
                assert_same(*lists)
                continue
            np.testing.assert_array_equal(a, b, err_msg=name, strict=True)
            if a.dtype.kind == "f":
                assert ((np.signbit(a) == np.signbit(b)) | np.isnan(a)).all(), name


def opencv_edges(rgb, level=80):
    """The example's edges graph, as OpenCV calls."""
    blurred = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (5, 5), 0, **REPLICATE)
    dx, dy = (cv2.Sobel(blurred, cv2.CV_16S, *order, **REPLICATE) for order in ((1, 0), (0, 1)))
    strength = cv2.add(cv2.convertScaleAbs(dx), cv2.convertScaleAbs(dy))
    mask = cv2.threshold(strength, level, 255, cv2.THRESH_BINARY)[1]
    return cv2.dilate(mask, np.ones((3, 3), np.uint8), **REPLICATE)


def pixloom(*arguments, **options):
    """Run the real command."""
    command = [sys.executable, "-P", "-m", "pixloom", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def samples(page, language):
    """The code blocks of a page under docs/."""
    found = re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"))
    assert found
    return found


def shell(script):
    """The command that runs a script as a user's shell would, until a line fails."""
    python = shlex.quote(sys.executable)
    own = f'pixloom() {{ {python} -P -m pixloom "$@"; }}; dask() {{ exec {python} -m dask "$@"; }}'
    return ["sh", "-ec", f"{own}\n{script}"]
