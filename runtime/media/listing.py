"""The files of a folder or a glob, in natural order."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.errors import MediaError
from pixloom.runtime.media.formats import is_readable

JOURNAL = ".pixloom-journal"
"""The file that marks a folder as a run's output."""

_WILDCARD = re.compile(r"(\*\*/|\*+|\?|\[[^]/]+\])")


class Listed(NamedTuple):
    name: str
    """The path below the listing's root, with forward slashes."""
    key: str
    """What pairs it with other inlets' files: what the wildcards matched, short of the suffix."""


def is_many(path: Path) -> bool:
    """Whether a path is a folder or a glob. A file that exists is never taken for a glob."""
    try:
        return path.is_dir() or (not path.exists() and bool(_WILDCARD.search(_split(path)[1])))
    except OSError:
        return False


def _split(path: Path) -> tuple[Path, str]:
    """The folder to search, whose name may hold brackets, and the pattern below it."""
    root = next((parent for parent in path.parents if parent.is_dir()), path.parent)
    return root, path.relative_to(root).as_posix()


def _expression(pattern: str) -> re.Pattern[str]:
    """A group for each wildcard. The suffix matches in either case."""
    suffix = "" if _WILDCARD.search(Path(pattern).suffix) else Path(pattern).suffix
    parts = _WILDCARD.split(pattern.removesuffix(suffix))
    for i, part in enumerate(parts):
        if i % 2 == 0:
            parts[i] = re.escape(part)
        elif part.startswith("["):
            members = re.escape(part[1:-1].removeprefix("!")).replace(r"\-", "-")
            parts[i] = f"([{'^' * part.startswith('[!')}{members}])"
        else:
            parts[i] = {"**/": "((?:[^/]+/)*)", "?": "([^/])"}.get(part, "([^/]*)")
    try:
        return re.compile(f"{''.join(parts)}(?i:{re.escape(suffix)})")
    except re.error as error:
        raise MediaError(f"{pattern} is no valid glob: {error.msg}") from None


class Listing:
    """Walks lazily, past hidden files, other kinds of file, `outputs` and earlier runs' folders."""

    def __init__(self, path: Path, inlet: Inlet, outputs: Collection[Path] = ()) -> None:
        self.path, self._inlet = path, inlet
        self.root, pattern = (path, "**/*") if path.is_dir() else _split(path)
        pattern = re.sub(r"(^|/)\*\*$", r"\1**/*", pattern)
        self._expression = _expression(pattern)
        self._depth = None if "**/" in pattern else pattern.count("/")
        self._any_suffix = not Path(pattern).suffix or _WILDCARD.search(Path(pattern).suffix)
        self._outputs = {output.resolve() for output in outputs}
        self.passed_over: list[str] = []
        self.unreadable: dict[str, str] = {}
        """The folders that couldn't be listed, with the reason."""

    def __iter__(self) -> Iterator[Listed]:
        for name in self._walk(self.root, "", (self.root.resolve(),)):
            if match := self._expression.fullmatch(name):
                suffix = Path(name).suffix
                if self._any_suffix and not is_readable(suffix, self._inlet):
                    self.passed_over.append(name)
                    continue
                stem = name.removesuffix(suffix)
                parts = (stem[start:end].strip("/") for start, end in match.regs[1:])
                yield Listed(name, "/".join(filter(None, parts)))

    def nothing_found(self) -> MediaError:
        reason = next(iter(self.unreadable.values()), None)
        return MediaError(reason or f"there is no image or video in {self.path}")

    def _walk(self, folder: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[str]:
        from natsort import natsort_keygen, ns

        try:
            with os.scandir(folder) as found:
                entries = {e.name: e.is_dir() for e in found if not e.name.startswith(".")}
        except OSError as error:
            self.unreadable[prefix] = f"{folder} can't be listed: {error.strerror}"
            return
        natural = natsort_keygen(alg=ns.IGNORECASE)
        for name in sorted(entries, key=lambda n: (natural(n.rpartition(".")[0] or n), n)):
            if not entries[name]:
                yield prefix + name
            elif self._depth is None or prefix.count("/") < self._depth:
                real = (folder / name).resolve()
                if real in self._outputs or os.path.lexists(real / JOURNAL):
                    self.passed_over.append(f"{prefix}{name}/")
                elif real not in above:
                    yield from self._walk(folder / name, f"{prefix}{name}/", (*above, real))
