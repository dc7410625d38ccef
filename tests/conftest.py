"""Keeps the tests away from the user's folders and display, and makes property tests repeatable."""

import compileall
import os
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from pixloom.runtime import collector
from pixloom.runtime.compiler import planner
from pixloom.runtime.compiler.verifier import verify_ir
from tests.support import EXAMPLE, ROOT, SHARED
from tests.windows import lacks_posix

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its threads would spin in each process that we start
os.environ.setdefault("PIXLOOM_CACHE", str(Path(tempfile.gettempdir()) / "pixloom-test-cache"))

settings.register_profile(
    "seeded",
    derandomize=True,
    phases=[Phase.explicit, Phase.generate],
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Hundreds of tests start a command or a worker. Where Python may not write bytecode, each of
    those would compile all the sources again, which takes longer than most tests."""
    if sys.dont_write_bytecode and not hasattr(config, "workerinput"):
        for folder in ("app", "kernels", "runtime"):
            compileall.compile_dir(ROOT / folder, quiet=2)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the cases that `sampled` leaves out, before `-m` chooses."""
    seen = Counter()
    for item in items:
        if mark := item.get_closest_marker("sampled"):
            if seen[item.function] % mark.kwargs["every"]:
                item.add_marker("long")
            seen[item.function] += 1


def pytest_collection_finish():
    collector.settle()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and sys.platform == "win32" and call.excinfo and lacks_posix(call.excinfo):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1], f"needs POSIX: {call.excinfo.value}")
    return report


@pytest.fixture(scope="session")
def _homes(tmp_path_factory):
    """Apart from pytest's numbered folders, all of which it lists to make each new one."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def _own_home(_homes, monkeypatch):
    monkeypatch.setenv("PIXLOOM_HOME", tempfile.mkdtemp(dir=_homes))


@pytest.fixture(autouse=True)
def _verified_passes(monkeypatch):
    """Whatever a test compiles in this process is verified after every pass."""
    run_passes = planner.run_passes

    def verified(*args):
        for name, ir in run_passes(*args):
            try:
                verify_ir(ir)
            except ValueError as error:
                pytest.fail(f"after {name}: {error}")
            yield name, ir

    monkeypatch.setattr(planner, "run_passes", verified)


@pytest.fixture
def example(tmp_path):
    """A writable copy of the example workspace."""
    return Path(shutil.copytree(EXAMPLE, tmp_path / "example"))


@pytest.fixture
def shared():
    """The folder of outside test files."""
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    return SHARED
