"""What Pixloom raises, and how it describes a fault in a document."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pixloom.runtime.search import nearest


class PixloomError(Exception):
    """The base of every error that is the input's fault and not a bug."""


class KernelError(PixloomError):
    """A mistake in a kernel's code, or arguments that the kernel can't take."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.message, self.file, self.line = message, file, line

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.file else self.message


class PortError(KernelError):
    """What arrives at one port or parameter doesn't fit it."""

    def __init__(self, port: str, message: str, convert_to: str | None = None) -> None:
        super().__init__(message)
        self.port, self.convert_to = port, convert_to


class RunError(PixloomError, ValueError):
    """The arrays or values of one run don't fit the graph, or a kernel failed on them."""

    def __init__(self, message: str, node: str | None = None, port: str | None = None) -> None:
        super().__init__(message, node, port)
        self.message, self.node, self.port = message, node, port

    def __str__(self) -> str:
        where = ".".join(part for part in (self.node, self.port) if part)
        return f"{where}: {self.message}" if where else self.message


class MediaError(PixloomError):
    """A file can't be read or written."""


class CompileError(PixloomError):
    """The C compiler couldn't be run, or refused its input."""


@dataclass(frozen=True)
class Place:
    """A block in a document. `path` leads to it from the document that was opened."""

    document: Path
    node: str | None = None
    path: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Diagnostic:
    """One fault: where it is, what is wrong and what to do."""

    place: Place
    message: str
    port: str | None = None
    convert_to: str | None = None
    """The element type of a `convert` node that would mend the wire."""
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        where = [self.place.document.name]
        if self.place.node is not None:
            where.append(f"{self.place.node}.{self.port}" if self.port else self.place.node)
        if self.line is not None:
            elsewhere = self.file and Path(self.file).name != self.place.document.name
            where.append(f"{self.file}:{self.line}" if elsewhere else f"line {self.line}")
        return f"{': '.join(where)}: {self.message}"

    def as_json(self) -> Mapping[str, object]:
        return {
            "document": str(self.place.document),
            "node": self.place.node,
            "port": self.port,
            "message": self.message,
            "file": self.file,
            "line": self.line,
        }


class DocumentError(PixloomError):
    """A document has faults; `diagnostics` lists them all."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is unknown, with the nearest known one."""
    names = list(known)
    if near := nearest(name, names):
        return f"unknown {what} {name!r}; did you mean {near!r}?"
    if 0 < len(names) <= 8:
        return f"unknown {what} {name!r}; choose from {', '.join(map(repr, names))}"
    return f"unknown {what} {name!r}"
