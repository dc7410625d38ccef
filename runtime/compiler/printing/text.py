"""C's types, literals, names and comments. Users' text passes through here and stays text."""

from __future__ import annotations

import functools
import math
import re
import textwrap
import unicodedata
from collections.abc import Hashable, Iterable

import numpy as np

from pixloom.runtime.ir.dtypes import DType, boolean, f32, f64, s32, s64, string, u64


@functools.cache
def element_type(dtype: DType) -> str:
    """The type in memory."""
    special: dict[DType, str] = {
        boolean: "uint8_t",
        f32: "float",
        f64: "double",
        string: "const char *",
    }
    return special.get(dtype) or f"{dtype.numpy.name}_t"


def value_type(dtype: DType) -> str:
    return "bool" if dtype is boolean else element_type(dtype)


def literal(value: float, dtype: DType) -> str:
    if not dtype.is_float:
        if dtype is u64:
            return f"UINT64_C({int(value):#x})"
        if value == s64.lo:
            return "INT64_MIN"
        text = str(int(value)) if abs(value) <= s32.hi else f"INT64_C({int(value)})"
    elif not math.isfinite(value):
        text = {"nan": "PX_NAN", "inf": "PX_INFINITY", "-inf": "-PX_INFINITY"}[repr(value)]
        text = f"({element_type(dtype)}){text}"
    else:
        text = f"{np.float32(value)!s}f" if dtype is f32 else repr(value)
    return f"({text})" if text.startswith("-") else text


def string_literal(text: str) -> str:
    safe = (
        chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in text.encode()
    )
    return f'"{"".join(safe)}"'


def comment(text: str) -> list[str]:
    shown = "".join(c if c.isprintable() and c != "\\" else " " for c in text)
    shown = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", shown)
    lines = [shown.strip()] if len(shown) <= 88 else textwrap.wrap(shown, 88) or [""]
    lines = [("/* " if i == 0 else " * ") + line for i, line in enumerate(lines)]
    return [*lines[:-1], lines[-1] + " */"]


@functools.lru_cache(maxsize=4096)
def identifier(text: str) -> str:
    """The ASCII letters and digits of a name. It needs a prefix or a suffix to be no keyword."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"[^A-Za-z0-9]+", "_", plain).strip("_")[-48:].lstrip("_")
    return name if name[:1].isalpha() and not name.lower().startswith("px_") else f"n{name}"


def indented(lines: Iterable[str]) -> list[str]:
    return ["    " + line if line and line[0] != "#" else line for line in lines]


def braced(head: str, lines: Iterable[str], tail: str = "}") -> list[str]:
    return [f"{head} {{".lstrip(), *indented(lines), tail]


def call(head: str, arguments: Iterable[str], tail: str = "") -> list[str]:
    """`head(arguments)tail`, over several lines if it is long."""
    items = list(arguments)
    lines = [f"{head}("]
    for position, item in enumerate(items):
        text = item + ("," if position + 1 < len(items) else "")
        if len(lines[-1]) + len(text) > 88:
            lines.append("    " + text)
        else:
            lines[-1] += text if lines[-1].endswith("(") else " " + text
    return [*lines[:-1], f"{lines[-1]}){tail}"]


def function(head: str, parameters: Iterable[str], body: Iterable[str]) -> list[str]:
    return [*call(head, parameters), *braced("", body), ""]


class Distinct:
    """Distinct identifiers, one for each key, in the order in which they are asked for."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._names: dict[Hashable, str] = {}
        self._taken = set(taken)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._names

    def numbered(self, key: Hashable, stem: str, ending: str = "") -> str:
        if key not in self._names:
            number = 1
            while (name := f"{stem}{number if number > 1 else ''}{ending}") in self._taken:
                number += 1
            self._taken.add(name)
            self._names[key] = name
        return self._names[key]


class Names(Distinct):
    """Identifiers whose suffix keeps them apart from keywords and macros."""

    def __call__(self, key: Hashable, text: str, suffix: str) -> str:
        return self.numbered(key, identifier(text), f"_{suffix}")


def words(code: str) -> list[str]:
    """The names in code, without those of members."""
    return re.findall(r"(?<![\w.])\w+", code)
