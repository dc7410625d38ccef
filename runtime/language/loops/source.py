"""A function in the loop language: its syntax tree, and what that says about its names."""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import inspect
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any


class FunctionSource:
    """A `library` function is ours: its mistakes and faults are placed at its caller's line."""

    def __init__(self, function: Callable[..., Any], library: bool = False) -> None:
        self.function, self.library = function, library
        self.name, self.file = function.__name__, function.__code__.co_filename
        self.file_name = Path(self.file).name

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @functools.cached_property
    def tree(self) -> ast.FunctionDef:
        first = self.function.__code__.co_firstlineno
        # As the body of an `if`, the text keeps its indentation, and so do texts inside it.
        indented = self.text[0].isspace()
        module = ast.parse("\n" * (first - 1 - indented) + "if 1:\n" * indented + self.text)
        found = module.body[0].body[0] if isinstance(module.body[0], ast.If) else module.body[0]
        assert isinstance(found, ast.FunctionDef)
        return found

    @functools.cached_property
    def text(self) -> str:
        """The loader is asked first: it may know what was imported, and the file may be newer."""
        module, code = self.function.__globals__, self.function.__code__
        if module.get("__file__") == self.file and hasattr(module.get("__loader__"), "get_source"):
            with contextlib.suppress(ImportError):
                if text := module["__loader__"].get_source(module["__name__"]):
                    return _definition(io.StringIO(text, newline=None).readlines(), code)
        return inspect.getsource(self.function)

    def outer_names(self) -> dict[str, Any]:
        names = {**vars(builtins), **self.function.__globals__}
        cells = zip(
            self.function.__code__.co_freevars, self.function.__closure__ or (), strict=True
        )
        names |= {name: cell.cell_contents for name, cell in cells}
        for name in self.own_names:
            names.pop(name, None)
        return names

    @functools.cached_property
    def own_names(self) -> tuple[str, ...]:
        return self.function.__code__.co_varnames + self.function.__code__.co_cellvars

    @functools.cached_property
    def reassigned(self) -> set[str]:
        """The names that get a value in several places, but not those that only count loops."""
        nodes = nodes_under(self.tree)
        counters = {n for loop in nodes if isinstance(loop, ast.For) for n in ast.walk(loop.target)}
        local = {n for c in nodes if isinstance(c, ast.comprehension) for n in ast.walk(c.target)}
        stores = [name for name in stored_names([self.tree]) if name not in local]
        times = Counter([name.id for name in stores if name not in counters])
        times.update(self.signature.parameters.keys())
        times.update({name.id for name in stores if name in counters})
        return {name for name, count in times.items() if count > 1}

    @functools.cached_property
    def written_through(self) -> set[str]:
        """The names that have a field or an element assigned."""
        return {
            node.value.id
            for node in nodes_under(self.tree)
            if isinstance(node, ast.Attribute | ast.Subscript)
            and isinstance(node.ctx, ast.Store)
            and isinstance(node.value, ast.Name)
        }


def _definition(lines: list[str], code: CodeType) -> str:
    """A function's lines. They end before the first that is past its code and indented no more."""
    first = code.co_firstlineno - 1
    end = max(last or 0 for _, last, _, _ in code.co_positions())
    indent = len(lines[first]) - len(lines[first].lstrip())
    while end < len(lines) and not _starts_statement(lines[end], indent):
        end += 1
    return "".join(lines[first:end]).rstrip() + "\n"


def _starts_statement(line: str, indent: int) -> bool:
    return line[: indent + 1].strip()[:1] not in ("", "#", ")")


def library(function: Callable[..., Any]) -> Any:
    """Marks one of our own functions in the loop language."""
    return FunctionSource(function, library=True)


@functools.lru_cache(maxsize=4096)
def nodes_under(root: ast.AST) -> tuple[ast.AST, ...]:
    return tuple(ast.walk(root))


@functools.lru_cache(maxsize=4096)
def _stored_under(root: ast.AST) -> list[ast.Name]:
    names = (node for node in nodes_under(root) if isinstance(node, ast.Name))
    return [name for name in names if isinstance(name.ctx, ast.Store)]


def stored_names(nodes: Iterable[ast.AST]) -> list[ast.Name]:
    return [name for node in nodes for name in _stored_under(node)]


def own_jumps(body: Iterable[ast.stmt]) -> Iterator[ast.Break | ast.Continue]:
    """The jumps that belong to the loop that has this body."""
    for node in body:
        if isinstance(node, ast.Break | ast.Continue):
            yield node
        elif isinstance(node, ast.If):
            yield from own_jumps([*node.body, *node.orelse])
