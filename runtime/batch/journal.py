"""The output folder's record of which files Pixloom wrote, from what, and of table rows.

A *key* is the digest of all that one outlet's result for one task depends on. A *slot* names that
outlet and task, and holds one key at a time.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pixloom.runtime.errors import MediaError

_SCHEMA = """
PRAGMA page_size = 1024;
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS files (
    path BLOB, digest TEXT, size INT, mtime INT, key TEXT, slot TEXT, PRIMARY KEY (path, digest)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_slot ON files (slot);
CREATE TABLE IF NOT EXISTS results (
    slot TEXT PRIMARY KEY, key TEXT, frames INT, files INT
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS rows (
    slot TEXT, frame INT, time REAL, count INT, columns BLOB, cells BLOB, PRIMARY KEY (slot, frame)
);
COMMIT;
"""


class Written(NamedTuple):
    """One content that a file has had. While it is being replaced, a file has two."""

    path: bytes
    digest: str
    size: int
    mtime: int
    key: str
    slot: str


class Result(NamedTuple):
    frames: int
    files: int


class Rows(NamedTuple):
    """One frame's part of a table outlet."""

    frame: int
    time: float | None
    columns: tuple[str, ...]
    cells: list[tuple[Any, ...]]


class Journal:
    """Each call is on disk when it returns. One process at a time can have the file open."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._errors():
            self._database = sqlite3.connect(path, timeout=0.5, isolation_level=None)
            self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def versions(self, path: bytes) -> list[Written]:
        return [Written(*row) for row in self._do("SELECT * FROM files WHERE path = ?", path)]

    def files(self, slot: str) -> list[Written]:
        found = self._do("SELECT * FROM files WHERE slot = ? ORDER BY path", slot)
        return [Written(*row) for row in found]

    def add(self, written: Written) -> None:
        self._do("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", *written)

    def forget(self, written: Written) -> None:
        self._do("DELETE FROM files WHERE path = ? AND digest = ?", written.path, written.digest)

    def result(self, slot: str, key: str) -> Result | None:
        found = self._do("SELECT frames, files FROM results WHERE slot = ? AND key = ?", slot, key)
        return Result(*found[0]) if found else None

    def finish(self, slot: str, key: str, result: Result) -> None:
        self._do("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", slot, key, *result)

    def add_rows(self, slot: str, rows: Rows, is_first: bool) -> None:
        """The first frame's rows replace all that the slot held."""
        if is_first:
            self._do("DELETE FROM results WHERE slot = ?", slot)
            self._do("DELETE FROM rows WHERE slot = ?", slot)
        packed = map(msgspec.msgpack.encode, (rows.columns, rows.cells))
        values = (slot, rows.frame, rows.time, len(rows.cells), *packed)
        self._do("INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?)", *values)

    def row_counts(self, slot: str) -> list[int]:
        found = self._do("SELECT count FROM rows WHERE slot = ? ORDER BY frame", slot)
        return [count for (count,) in found]

    def columns(self, slot: str) -> list[str]:
        found = self._do("SELECT DISTINCT columns FROM rows WHERE slot = ?", slot)
        return [name for (packed,) in found for name in msgspec.msgpack.decode(packed)]

    def rows(self, slot: str) -> Iterator[Rows]:
        query = "SELECT frame, time, columns, cells FROM rows WHERE slot = ? ORDER BY frame"
        with self._errors():
            for frame, time, *packed in self._database.execute(query, (slot,)):
                yield Rows(frame, time, *map(msgspec.msgpack.decode, packed))

    def _do(self, statement: str, *values: Any) -> list[Any]:
        with self._errors():
            return self._database.execute(statement, values).fetchall()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise JournalError(f"another run is writing to {self._path.parent}") from None
            raise JournalError(f"{self._path} can't be written: {error}") from None
        except sqlite3.DatabaseError:
            advice = "delete it, and run again with --overwrite"
            raise JournalError(f"{self._path} is damaged; {advice}") from None


class JournalError(MediaError):
    """No run can go on without its journal."""
