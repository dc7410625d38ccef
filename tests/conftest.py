"""Keeps the tests away from the user's folders and display, and makes property tests repeatable."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from tests.support import EXAMPLE, SHARED

os.environ["QT_QPA_PLATFORM"] = "offscreen"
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


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PIXLOOM_HOME", str(tmp_path_factory.mktemp("home")))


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
