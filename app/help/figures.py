"""The pictures and texts that help shows, as they pass from the process that computes them."""

from __future__ import annotations

import msgspec


class Figure(msgspec.Struct):
    """One tensor. A table of shapes has both a picture and a text."""

    title: str
    png: bytes = b""
    text: str = ""


class Illustration(msgspec.Struct):
    subject: str
    """The kernel or the example that it shows."""
    before: list[Figure] = []
    after: list[Figure] = []
    remark: str = ""
    """Where it comes from and with which values, or why there is none."""
