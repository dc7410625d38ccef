"""A kernel pack that pip installs is found through its entry point."""

import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from pixloom.runtime.documents.registry import find_kernel, registry
from pixloom.runtime.model.describe import describe_registry
from tests.support import KERNEL_IMPORTS, noise, pixloom, write

KERNEL = """
@px.kernel
def {}(src: px.Image[px.u8]) -> px.Image[px.u8]:
    return src // 2
"""
FILES = {
    "acme-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: acme\nVersion: 1\n",
    "acme-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "acme-1.dist-info/RECORD": "",
    "acme-1.dist-info/entry_points.txt": "[pixloom.kernels]\nacme = acme\n",
    "acme/__init__.py": "",
    "acme/__main__.py": "raise SystemExit('a pack is loaded, not run')",
    "acme/broken.py": "\nimport a_library_that_is_missing",
    "acme/folder/__init__.py": "",
    "acme/folder/inner.py": KERNEL_IMPORTS + KERNEL.format("nested"),
    "acme/good.py": KERNEL_IMPORTS + KERNEL.format("halve") + KERNEL.format("_helper"),
    "acme/rival.py": KERNEL_IMPORTS + KERNEL.format("threshold"),
    "acme/unsigned.py": KERNEL_IMPORTS
    + KERNEL.format("vague").replace("src: px.Image[px.u8]", "src"),
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of a user who has the pack."""
    site = tmp_path_factory.mktemp("site")
    wheel = tmp_path_factory.mktemp("wheels") / "acme-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in FILES.items():
            archive.writestr(name, text)
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--target", site, wheel]
    subprocess.run(command, check=True)
    paths = [str(site), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}


def test_faults_are_named_and_hide_nothing_else(installed):
    done = pixloom("kernels", "--json", env=installed)
    families = {kernel["name"]: kernel["family"] for kernel in json.loads(done.stdout)}
    assert (families["halve"], families["threshold"]) == ("good", "segmentation")
    assert families["nested"] == "folder"
    assert not {"_helper", "vague"} & families.keys()
    broken, rival, unsigned = done.stderr.splitlines()
    assert "broken.py:2: ModuleNotFoundError" in broken
    assert "already has a kernel named 'threshold'" in rival
    assert "unsigned.py:5: 'src' needs an annotation" in unsigned


def test_its_kernel_runs(installed, tmp_path):
    np.save(tmp_path / "a.npy", noise((5, 70)))
    program = write(
        tmp_path,
        "p.program.json",
        inlets={"a": {"path": "a.npy"}},
        nodes={"n": {"kernel": "halve", "in": {"src": "a"}}},
        outlets={"b": {"from": "n.dst", "type": "npy"}},
    )
    assert pixloom("run", program, "--out", tmp_path / "out", env=installed).returncode == 0
    np.testing.assert_array_equal(np.load(tmp_path / "out" / "b.npy"), noise((5, 70)) // 2)


def test_a_built_in_kernel_is_found_without_importing_the_others():
    code = """
import json, sys
from pixloom.runtime.documents import registry
first = registry.find_kernel("threshold")
loaded = [name for name in sys.modules if name.startswith("pixloom.kernels.detection")]
alone = {name: registry.find_kernel(name).family for name in json.loads(sys.argv[1])}
print(json.dumps([loaded, alone, registry._load_packs.cache_info().currsize]))
"""
    families = {name: kernel.family for name, kernel in registry().kernels.items()}
    output = subprocess.check_output([sys.executable, "-c", code, json.dumps(list(families))])
    assert json.loads(output) == [[], families, 0]


def test_only_kernels_are_found():
    assert find_kernel("threshold") is registry().kernels["threshold"]
    assert [find_kernel(name) for name in ("taught_mask", "_matches", "", "../x")] == [None] * 4


def test_a_packs_kernel_is_described_and_cannot_replace_a_built_in_one(installed):
    describe_registry()  # so that the built-in ones are on disk
    code = """
from pixloom.runtime.documents.registry import find_kernel
from pixloom.runtime.model.describe import describe_registry
print(find_kernel("threshold").family, describe_registry()["halve"]["family"])
"""
    output = subprocess.check_output([sys.executable, "-c", code], env=installed, text=True)
    assert output.split() == ["segmentation", "good"]
