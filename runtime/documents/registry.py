"""The registry: the kernels of every installed pack, the built-in one included."""

from __future__ import annotations

import functools
import importlib
import importlib.metadata
import pkgutil
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from pixloom.runtime.errors import KernelError
from pixloom.runtime.language.kernel import Kernel
from pixloom.runtime.language.tracing import describe

ENTRY_POINT = "pixloom.kernels"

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


@functools.cache
def registry() -> KernelSet:
    """An entry point names a module, or a package whose modules are all loaded."""
    found = KernelSet()
    packs = importlib.metadata.entry_points(group=ENTRY_POINT)
    for pack in sorted(packs, key=lambda pack: (pack.module != ENTRY_POINT, pack.name)):
        try:
            root = pack.load()
            found.collect(root, pack.name)
            for module in pkgutil.iter_modules(getattr(root, "__path__", [])):
                found.collect(importlib.import_module(f"{root.__name__}.{module.name}"), pack.name)
        except Exception as error:  # a broken plug-in must not take the other packs with it
            found.failures[pack.name] = KernelError(describe(error))
    return found
