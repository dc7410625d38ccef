"""A digest of all that tracing a function can depend on: its code, and whatever that names.

It follows names through helpers, modules, classes and constants. It gives up at anything that
could bring in more, such as a file or the clock, and such a function is traced every time.
"""

from __future__ import annotations

import builtins
import dataclasses
import dis
import enum
import functools
import hashlib
import os
import re
import sys
import types
import typing
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.ir.points import Const
from pixloom.runtime.language.loops.source import FunctionSource

_STAMPED = ("pixloom.runtime.ir.", "pixloom.runtime.language.", "pixloom.runtime.errors")
"""The modules that `_LANGUAGE` covers."""
_BUILT_IN = "pixloom.kernels."
_PURE_MODULES = frozenset(
    {"__future__", "builtins", "collections", "collections.abc", "functools", "itertools", "math",
     "operator", "re", "_collections", "_functools", "_operator", "pixloom", "string", "types",
     "typing", "unicodedata"}
)  # fmt: skip
_IMPURE_BUILTINS = frozenset({"eval", "exec", "globals", "input", "open", "__import__"})
_CLASS_PLUMBING = frozenset(
    {"__dict__", "__weakref__", "__new__", "__repr__", "__getnewargs__", "__orig_bases__",
     "_make", "_replace", "__replace__", "_asdict"}
)  # fmt: skip
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, type(...))
_NUMPY_TYPES = (np.generic, np.dtype)
_DEEPEST = 60


class _UnboundedError(Exception):
    """The value may depend on something that no digest covers."""


def _language_stamp() -> bytes:
    """As bytecode does, it goes by the size and time of the files."""
    runtime = Path(__file__).parents[2]
    stamps = [
        (entry.name, (status := entry.stat()).st_size, status.st_mtime_ns)
        for folder in ("", "ir", "ir/loops", "language", "language/loops")
        for entry in os.scandir(runtime / folder)
        if entry.name.endswith(".py")
    ]
    return repr((sys.version, np.__version__, sorted(stamps))).encode()


_LANGUAGE = _language_stamp()
"""Taken now, since the files may change under a process that has imported them."""


def digest(*values: Any) -> str | None:
    """It is the same in every process. None if there is no telling what the values depend on."""
    hasher = _Hasher()
    try:
        hasher.add(values)
    except _UnboundedError:
        return None
    return hashlib.sha256(_LANGUAGE + repr(hasher.parts).encode()).hexdigest()


class _Hasher:
    def __init__(self) -> None:
        self.parts: list[object] = []
        self._seen: dict[int, tuple[int, object]] = {}
        """By `id`. Holding the object keeps its `id` from being used again."""
        self._depth = 0

    def add(self, value: Any) -> None:
        if type(value) in _PLAIN:
            self.parts.append(value)
            return
        if callable(value) or isinstance(value, types.ModuleType):
            if id(value) in self._seen:
                self.parts.append(("again", self._seen[id(value)][0]))
                return
            self._seen[id(value)] = len(self._seen), value
        if self._depth > _DEEPEST:
            raise _UnboundedError
        self._depth += 1
        self.parts.append([])
        for part in _parts(value):
            self.add(part)
        self.parts.append({})
        self._depth -= 1


def _parts(value: Any) -> Iterable[Any]:
    if type(value) in (tuple, list):
        return type(value).__name__, *value
    if type(value) in (set, frozenset) and all(type(item) in _PLAIN for item in value):
        return "set", *value  # a kernel that goes through one depends on this order
    if type(value) is dict:
        return "dict", *value, *value.values()
    if _is_traced_kernel(value):
        if (source := getattr(value, "source", None)) is not None:
            return value.kind, source
        hints = _hints(value.function.__annotations__, value.function.__globals__)
        return value.kind, value.function, hints, vars(value)["_ports"]
    if isinstance(value, FunctionSource):
        if _is_fixed(value.function.__module__):
            return value.function.__module__, value.name
        # Its text is what is parsed, and bytecode lacks the annotations of its variables.
        annotations = _named(_annotation_words(value.text), value.function.__globals__)
        place = value.file_name, value.function.__code__.co_firstlineno
        return *place, value.text, value.function, annotations
    if isinstance(value, types.ModuleType):
        if _is_fixed(value.__name__):
            return (value.__name__,)
        if not hasattr(value, "__file__") or hasattr(value, "__path__"):
            raise _UnboundedError  # it is written in C, or gains names as more is imported
        return (_named([n for n in vars(value) if not n.startswith("__")], vars(value)),)
    if (origin := typing.get_origin(value)) is not None:
        return "alias", "array" if origin is np.ndarray else origin, typing.get_args(value)
    if isinstance(value, type | types.FunctionType | types.BuiltinFunctionType):
        return _definition_parts(value)
    return _instance_parts(value)


def _is_traced_kernel(value: Any) -> bool:
    """`Kernel` can't be imported here, as it imports the loop language to make tables."""
    ours = type(value).__module__.startswith(_STAMPED) and hasattr(type(value), "signature_for")
    return ours and value.kind in ("pixel", "loop")


def _is_fixed(module: str | None) -> bool:
    """Whether what a module defines is known by its name, and computes only on its arguments."""
    return module in _PURE_MODULES or (module or "").startswith(_STAMPED)


def _definition_parts(value: Any) -> Iterable[Any]:
    if isinstance(value, types.FunctionType):
        # By its globals, since a wrapper takes the `__module__` of what it wraps.
        if _is_fixed(value.__globals__.get("__name__")):
            return value.__module__, value.__qualname__, _closure(value)
        return _function_parts(value)
    if _is_fixed(value.__module__) or (isinstance(value, type) and issubclass(value, _NUMPY_TYPES)):
        if value.__name__ in _IMPURE_BUILTINS:
            raise _UnboundedError
        return value.__module__, value.__qualname__, getattr(value, "_fields", None)
    if not isinstance(value, type) or not issubclass(value, tuple) or not hasattr(value, "_fields"):
        raise _UnboundedError
    skipped = {*_CLASS_PLUMBING, *value._fields, "__module__", "__annotations__"}
    methods = {name: item for name, item in vars(value).items() if name not in skipped}
    module = vars(sys.modules.get(value.__module__, builtins))
    hints = _hints(getattr(value, "__annotations__", {}), module)
    return value.__name__, value.__bases__, methods, hints


def _hints(annotations: Mapping[str, Any], scope: Mapping[str, Any]) -> tuple[Any, ...]:
    """Annotations, with what those that are still text refer to."""
    hints = {name: getattr(hint, "__forward_arg__", hint) for name, hint in annotations.items()}
    words = _words(" ".join(hint for hint in hints.values() if isinstance(hint, str)))
    return hints, _named(words, scope)


def _function_parts(function: types.FunctionType) -> Iterable[Any]:
    code, names = _read_code(function.__code__)
    named = _named(names, function.__globals__)
    if _IMPURE_BUILTINS.intersection(names) - named.keys():
        raise _UnboundedError
    defaults = function.__defaults__, function.__kwdefaults__
    return code, named, defaults, _closure(function), vars(function)


def _closure(function: types.FunctionType) -> list[Any]:
    try:
        return [cell.cell_contents for cell in function.__closure__ or ()]
    except ValueError:
        raise _UnboundedError from None


def _instance_parts(value: Any) -> Iterable[Any]:
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        content = hashlib.sha256(value.tobytes()).digest()
        return type(value).__name__, str(value.dtype), value.shape, content
    if isinstance(value, tuple):
        return type(value), *value
    if isinstance(value, property | staticmethod | classmethod):
        return type(value), value.fget if isinstance(value, property) else value.__func__
    if isinstance(value, functools.partial):
        return "partial", value.func, value.args, value.keywords
    if hasattr(value, "cache_info"):
        return "cache", value.__wrapped__
    if isinstance(value, typing.TypeVar):
        return value.__name__, value.__constraints__
    if isinstance(value, Const):
        return Const, value.dtype, value.value
    if isinstance(value, re.Pattern):
        return "pattern", value.pattern, value.flags
    if isinstance(value, enum.Enum):
        return type(value), value.name
    if dataclasses.is_dataclass(value):
        return type(value), *(getattr(value, f.name) for f in dataclasses.fields(value))
    if type(value).__module__ in ("typing", "__future__"):
        return (repr(value),)
    raise _UnboundedError


def _named(names: Iterable[str], scope: Mapping[str, Any]) -> dict[str, Any]:
    """NumPy can read files and draw random numbers, but the built-in kernels only compute."""
    ours = scope.get("__name__", "").startswith(_BUILT_IN)
    return {n: "numpy" if ours and scope[n] is np else scope[n] for n in names if n in scope}


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\w+", text)))


@functools.lru_cache(maxsize=4096)
def _annotation_words(text: str) -> list[str]:
    return _words(" ".join(re.findall(r"\w *:([\w.,()\[\] ]+)=", text)))


@functools.lru_cache(maxsize=4096)
def _read_code(code: types.CodeType) -> tuple[bytes, list[str]]:
    """A digest of a function's bytecode, and the globals that it may read."""
    every = list(_nested(code))
    names = list(dict.fromkeys(name for each in every for name in each.co_names))
    imports = any(dis.opmap["IMPORT_NAME"] in each.co_code[::2] for each in every)
    if imports:
        raise _UnboundedError
    parts = [
        (each.co_code, each.co_names, each.co_varnames, each.co_freevars, each.co_argcount,
         each.co_kwonlyargcount, each.co_flags,
         [c for c in each.co_consts if not isinstance(c, types.CodeType)])
        for each in every
    ]  # fmt: skip
    return hashlib.sha256(repr(parts).encode()).digest(), names


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)
