"""Prints C's constant data: arrays, structs and their initialisers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.ir.dtypes import DType, string

_MOST_NUMBERS = 8192
_ESCAPES = [c.string_literal(chr(n))[1:-1] if n < 128 else f"\\{n:03o}" for n in range(256)]


def dtype_name(dtype: DType) -> str:
    return f"PX_{dtype.name.upper()}"


def declaration(dtype: DType, name: str) -> str:
    kind = c.value_type(dtype)
    return kind + name if kind.endswith("*") else f"{kind} {name}"


def constant(value: Any, dtype: DType) -> str:
    return c.string_literal(value) if dtype is string else c.literal(value, dtype)


def _word(item: object) -> str:
    return str(item).lower() if isinstance(item, bool) else str(item)


def record(*items: object) -> str:
    """The initialiser of an array, or of a struct whose members need no naming."""
    return f"{{{', '.join(map(_word, items))}}}"


def members(**values: object) -> str:
    """A struct's initialiser, by name. C sets what is left out to zero."""
    named = [
        f".{name} = {_word(v)}" for name, v in values.items() if v not in (None, False, "NULL")
    ]
    lines = c.call("", named or ["0"])
    return "{" + "\n".join(lines)[1:-1] + "}"


class Tables:
    """Appends constant arrays to `lines`. An empty one is left out, since C has none."""

    def __init__(self, prefix: str = "") -> None:
        self.lines: list[str] = []
        self._prefix = prefix

    def __call__(self, kind: str, name: str, rows: Iterable[str]) -> str:
        """The expression for the array's address."""
        if not (lines := [line for row in rows for line in f"{row},".split("\n")]):
            return "NULL"
        name = self._prefix + name
        self.lines += [*c.braced(f"static const {kind} {name}[] =", lines, "};"), ""]
        return name

    def numbers(self, dtype: DType, name: str, values: Sequence[Any]) -> str:
        """The same for an array of numbers, with as many on a line as fit."""
        texts = [constant(value, dtype) for value in values]
        each = max(1, 92 // (max(map(len, texts)) + 2))
        rows = (", ".join(texts[at : at + each]) for at in range(0, len(texts), each))
        return self(c.element_type(dtype), name, rows)

    def data(self, dtype: DType, name: str, content: bytes) -> str:
        """The same for numbers as they lie in memory.

        Many are written as the text of their bytes, which compilers read dozens of times faster.
        """
        if len(content) <= _MOST_NUMBERS * dtype.size:
            return self.numbers(dtype, name, np.frombuffer(content, dtype.numpy).tolist())
        name, text = self._prefix + name, content.decode("latin-1")
        rows = (f'"{text[at : at + 32].translate(_ESCAPES)}"' for at in range(0, len(text), 32))
        numbers = f"{c.element_type(dtype)} numbers[{len(content) // dtype.size}]"
        kind = f"union {{ char bytes[{len(content) + 1}]; {numbers}; }}"
        head = f"__extension__ static const {kind} {name} __attribute__((aligned(64))) ="
        self.lines += [*c.braced(head, rows, "};"), ""]
        return f"{name}.numbers"

    def define(self, declaration: str, fields: Mapping[str, object]) -> list[str]:
        """The arrays, and then the struct that refers to them."""
        lines = [f".{name} = {value}," for name, value in fields.items()]
        return [*self.lines, *c.braced(f"{declaration} =", lines, "};"), ""]
