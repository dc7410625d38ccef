"""The registry: the kernels of every installed pack, the built-in one included."""

from __future__ import annotations

import functools
import importlib.metadata
import pkgutil
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from pixloom.runtime import collector
from pixloom.runtime.errors import KernelError
from pixloom.runtime.forks import ForkSafeLock
from pixloom.runtime.language.kernel import Kernel
from pixloom.runtime.language.tracing import located
from pixloom.runtime.search import Searchable

ENTRY_POINT = "pixloom.kernels"
"""Also the name of the built-in pack."""

AnyKernel = Kernel[..., Any]


@dataclass
class KernelSet:
    """Kernels by name, and why the files or packs that failed to load did."""

    kernels: dict[str, AnyKernel] = field(default_factory=dict)
    failures: dict[str, KernelError] = field(default_factory=dict)

    def collect(self, module: ModuleType, source: str) -> None:
        """Add the kernels that a module defines, except those whose names start with `_`."""
        for item in vars(module).values():
            if not isinstance(item, Kernel) or item.function.__module__ != module.__name__:
                continue
            if item.name.startswith("_"):
                continue
            if (other := self.kernels.setdefault(item.name, item)) is not item:
                message = (
                    f"{other.family} already has a kernel named {item.name!r}; rename this one"
                )
                self.failures[source] = KernelError(message, item.file, item.line)


def searchable(kernel: AnyKernel) -> Searchable:
    return Searchable(kernel.name, kernel.aliases, kernel.family, kernel.help)


_loading = ForkSafeLock()


def registry() -> KernelSet:
    """Loaded once, by the first thread that asks."""
    with _loading:
        return _load_packs()


def find_kernel(name: str) -> AnyKernel | None:
    """One of the registry's kernels. For a built-in one, only its own module is imported."""
    with _loading:
        return _built_in(name) or registry().kernels.get(name)


def packs() -> list[importlib.metadata.EntryPoint]:
    """The built-in one is first, so no other can take a name from it."""
    found = importlib.metadata.entry_points(group=ENTRY_POINT)
    return sorted(found, key=lambda pack: (pack.module != ENTRY_POINT, pack.name))


def built_in_folder() -> Path:
    return Path(importlib.import_module(ENTRY_POINT).__path__[0])


@functools.lru_cache(maxsize=1024)
@collector.paused()
def _built_in(name: str) -> AnyKernel | None:
    for file in _built_in_functions().get(name, ()):
        path, found = file.relative_to(built_in_folder()).with_suffix("").parts, KernelSet()
        _load(found, ".".join([ENTRY_POINT, *path]), name)
        if kernel := found.kernels.get(name):
            kernel.family = path[0]
            return kernel
    return None


@functools.cache
def _built_in_functions() -> dict[str, list[Path]]:
    """The files that define a function of each name. Reading them is far quicker than importing."""
    files: dict[str, list[Path]] = {}
    for file in built_in_folder().glob("*/[!_]*.py"):
        for name in re.findall(rb"\ndef ([a-z]\w*)", file.read_bytes()):
            files.setdefault(name.decode(), []).append(file)
    return files


@functools.cache
@collector.paused()
def _load_packs() -> KernelSet:
    """An entry point names a module or a package. Each module or folder in that is a family."""
    found = KernelSet()
    for pack in packs():
        _load_all(found, pack.module, pack.name)
    return found


def _load_all(found: KernelSet, name: str, source: str, family: str | None = None) -> None:
    """Load a module, and all that lies below it if it is a package."""
    known = set(found.kernels)
    module = _load(found, name, source)
    for added in found.kernels.keys() - known:
        found.kernels[added].family = family or found.kernels[added].family
    for inner in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if inner.name != "__main__":
            _load_all(found, f"{name}.{inner.name}", f"{source}.{inner.name}", family or inner.name)


def _load(found: KernelSet, name: str, source: str) -> ModuleType | None:
    """A broken module must not take its pack, or the other packs, with it."""
    try:
        __import__(name)  # `import_module` would put its own file in the fault's place
    except (Exception, SystemExit) as error:
        found.failures[source] = located(error)
        return None
    module, known = sys.modules[name], set(found.kernels)
    found.collect(module, source)
    # Reading signatures is slow, and the built-in ones are known to be valid.
    if not name.startswith(ENTRY_POINT):
        for added in sorted(found.kernels.keys() - known):
            try:
                _ = found.kernels[added].signature
            except KernelError as error:
                found.failures[source] = error
                del found.kernels[added]
    return module
