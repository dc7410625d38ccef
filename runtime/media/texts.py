"""Reads a text file that a user supplies, up to a limit."""

from __future__ import annotations

from pathlib import Path

from pixloom.runtime.errors import MediaError


def read_text(path: Path, most_bytes: int, form: str = "UTF-8") -> str:
    """Raises MediaError with the cause. `form` is what the user should save the file as."""
    try:
        if path.stat().st_size > most_bytes:
            raise MediaError(f"it is larger than the limit of {most_bytes >> 20} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise MediaError(f"it can't be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise MediaError(f"line {line} is not UTF-8; save the file as {form}") from None
