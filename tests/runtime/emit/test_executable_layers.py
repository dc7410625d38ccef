"""The executable's C files form the layers that `pixloom_executable.c` lists."""

import re

import pytest

from tests.emitted import STRICT, run
from tests.support import ROOT

FOLDER = ROOT / "resources" / "c" / "pixloom_executable"
LAYERS = {
    name: number
    for number, part in enumerate(FOLDER.with_suffix(".c").read_text().split("/* Layer "))
    for name in re.findall(r'#include "\w+/(\w+)\.c"', part)
}
STANDARD_HEADERS = {"ctype", "errno", "math", "stdarg", "stdio", "stdlib", "string"}


@pytest.fixture(scope="module")
def symbols(tmp_path_factory):
    """For each file, compiled by itself, the symbols that it defines and those that it uses."""
    folder = tmp_path_factory.mktemp("objects")
    run("gcc", *STRICT, "-DPX_PNG=1", "-c", *(FOLDER / f"{n}.c" for n in LAYERS), cwd=folder)

    def listed(name, option):
        return set(run("nm", "-gj", option, folder / f"{name}.o").stdout.decode().split())

    return {name: (listed(name, "--defined-only"), listed(name, "-u")) for name in LAYERS}


def test_every_file_is_in_a_layer_and_has_a_header():
    assert {path.stem for path in FOLDER.glob("*.c")} == {*LAYERS, "system_posix", "system_windows"}
    assert all((FOLDER / f"{name}.h").exists() for name in LAYERS)


def test_a_file_calls_only_lower_layers(symbols):
    calls = {
        (user, maker)
        for user, (_, used) in symbols.items()
        for maker, (defined, _) in symbols.items()
        if used & defined
    }
    assert ("run", "options") in calls
    assert [call for call in calls if LAYERS[call[0]] <= LAYERS[call[1]]] == []


def test_only_the_lowest_layer_knows_the_system():
    """In strict C11, the standard headers declare nothing of POSIX's."""
    for path in FOLDER.iterdir():
        headers = set(re.findall(r"#include <(.+)\.h>", path.read_text())) - STANDARD_HEADERS
        if not path.name.startswith("system"):
            assert headers == ({"png"} if path.name == "png_file.c" else set()), path.name
            assert not re.search(r"_SOURCE|pixloom_threads", path.read_text()), path.name
