"""The descriptions of the built-in kernels are kept on disk."""

import os

from pixloom.runtime import user_cache
from pixloom.runtime.documents.registry import registry
from pixloom.runtime.model import describe


def test_kept_descriptions_are_the_kernels_own_until_a_source_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("PIXLOOM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(describe, "built_in_folder", lambda: tmp_path)
    loads = []
    monkeypatch.setattr(describe, "registry", lambda: loads.append(1) or registry())
    wanted = {name: describe.describe_kernel(k) for name, k in registry().kernels.items()}

    def loads_kernels():
        loads.clear()
        assert describe.describe_registry.__wrapped__() == wanted
        return bool(loads)

    (source := tmp_path / "blur.py").write_text("a = 1")
    assert [loads_kernels(), loads_kernels()] == [True, False]
    os.utime(source, (1, 1))
    assert [loads_kernels(), loads_kernels()] == [True, False]
    for file in user_cache.folder("descriptions").iterdir():
        file.write_bytes(file.read_bytes()[:-40])
    assert [loads_kernels(), loads_kernels()] == [True, False]
