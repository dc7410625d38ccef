"""What `scripts/start` and `scripts/test` set up. pip and apt are stand-ins that record calls."""

import ast
import runpy
import subprocess
import sys

import pytest

from tests.support import ROOT

FAKE_PIP = """
import pathlib, sys
site = pathlib.Path(__file__).parent
print("pip")
if "install" in sys.argv:
    with (site.parents[3] / "pip.log").open("a") as log:
        print(sys.argv[-1], file=log)
    (site / "thing-1.dist-info").mkdir(exist_ok=True)
    (site / "thing-1.dist-info" / "RECORD").write_text("thing.py,,")
    if not (site / "installed once").exists():
        (site / "thing.py").touch()
    (site / "installed once").touch()
"""
FAKE_PYTHON = f"""#!/bin/sh
# A Python whose new environments get the stand-in for pip.
[ "$2" = venv ] || exec "{sys.executable}" "$@"
"{sys.executable}" "$@" --without-pip
cp "$4/../pip.txt" "$(echo "$4"/lib/*/site-packages)/pip.py"
"""


def executable(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def script(tmp_path, monkeypatch):
    """The script's globals, pointed at an empty clone."""
    names = runpy.run_path(str(ROOT / "scripts" / "environment.py"))["main"].__globals__
    venv = tmp_path / ".venv"
    names.update(
        ROOT=tmp_path, VENV=venv, PYTHON=venv / "bin" / "python", UNFINISHED=venv / "unfinished"
    )
    (tmp_path / "pyproject.toml").write_text("one")
    (tmp_path / "pip.txt").write_text(FAKE_PIP)
    monkeypatch.setattr(sys, "executable", str(executable(tmp_path / "python", FAKE_PYTHON)))
    return names


def test_it_installs_only_when_something_changed(script, tmp_path):
    for for_tests in (False, False, True, True, False):
        script["install_python_packages"](for_tests)
    (own := tmp_path / ".venv" / "the user's own").touch()
    (tmp_path / "pyproject.toml").write_text("two")
    script["install_python_packages"](True)
    assert (tmp_path / "pip.log").read_text().split() == [".", ".[dev]", ".[dev]"]
    assert own.exists()


@pytest.mark.sampled(every=9)
@pytest.mark.parametrize("lost", ["bin/python", "**/pip.py", "**/thing.py", "**/RECORD", "killed"])
def test_a_half_made_environment_is_made_anew(script, tmp_path, lost):
    venv = tmp_path / ".venv"
    script["install_python_packages"](False)
    if lost in ("killed", "**/RECORD"):  # pip stopped midway, before the stamp was written
        (venv / "installed").unlink()
    if lost == "killed":
        (venv / "unfinished").touch()
    else:
        next(venv.glob(lost)).unlink()
    (venv / "left over").touch()
    script["install_python_packages"](False)
    assert not (venv / "left over").exists()
    subprocess.run([venv / "bin" / "python", "-c", "import thing"], check=True)


def test_only_missing_system_packages_are_installed(script, tmp_path, monkeypatch, capfd):
    tools = tmp_path / "tools"
    executable(tools / "apt-get", '#!/bin/sh\necho "apt-get got $*"')
    executable(tools / "sudo", '#!/bin/sh\n[ "$1" = -n ] && shift\nexec "$@"')
    for name in script["TEST_PROGRAMS"]:
        executable(tools / name, "")
    monkeypatch.setenv("PATH", str(tools))
    script["install_system_packages"]("the test suite", script["missing_for_tests"]())
    assert capfd.readouterr().err == ""
    (tools / "qemu-aarch64").unlink()
    script["install_system_packages"]("the test suite", script["missing_for_tests"]())
    said = capfd.readouterr().err
    assert "lacks what the test suite needs: qemu-aarch64." in said
    assert "apt-get got install -y --no-install-recommends qemu-user\n" in said
    executable(tools / "apt-get", "#!/bin/sh\nexit 100")
    script["install_system_packages"]("the test suite", script["missing_for_tests"]())
    assert "sudo apt-get install -y --no-install-recommends qemu-user" in capfd.readouterr().err


@pytest.mark.parametrize(("found", "package"), [(None, "python3.11"), ("3.12", "python3.12")])
def test_a_python_that_is_too_old_or_has_no_venv(script, monkeypatch, found, package):
    asked = []
    script.update(
        supported_version=lambda name: found,
        output_of=lambda *command: None,
        install_system_packages=lambda user, missing: asked.extend(missing.values()),
    )
    with pytest.raises(SystemExit, match=r"Python 3\.11 or later"):
        script["base_python"]()
    assert [each.apt for each in asked] == [f"{package}-venv"]


def test_only_the_editor_needs_its_libraries(monkeypatch):
    opens_editor = runpy.run_path(str(ROOT / "scripts" / "environment.py"))["opens_editor"]
    monkeypatch.chdir(ROOT)
    assert all(map(opens_editor, ([], ["edit"], ["resources/example"])))
    assert not any(map(opens_editor, (["run", "a.program.json"], ["--help"], ["validate"])))


@pytest.mark.parametrize("file", ["scripts/environment.py", "app/system_packages.py"])
def test_an_old_python_can_read_the_set_up(file):
    assert ast.parse((ROOT / file).read_text(), feature_version=(3, 9)).body
