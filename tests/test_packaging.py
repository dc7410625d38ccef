"""The wheel's list of packages is whole."""

import tomllib

from tests.support import ROOT


def test_every_package_is_listed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [
        ".".join(["pixloom", *file.parent.relative_to(ROOT).parts])
        for folder in ("app", "kernels", "resources", "runtime")
        for file in (ROOT / folder).rglob("__init__.py")
    ]
    assert sorted(listed) == sorted(["pixloom", *found])
