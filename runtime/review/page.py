"""Writes results as one HTML page that needs no other file.

Users' text enters the page only as JSON, which its script sets as the text of elements.
"""

from __future__ import annotations

import base64
import hashlib
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from pixloom.runtime.ir.dtypes import u8
from pixloom.runtime.limits import MAX_REPORT_CELLS, MAX_THUMBNAILS
from pixloom.runtime.media.display import pane_image
from pixloom.runtime.review.results import Limits, SampleResult, Table, Tensors

NAME = "report.html"
_THUMBNAIL_SIZE = (192, 144)

Row = dict[str, Any]


class Section(NamedTuple):
    """One program's part of the page. Its rows are written as they come."""

    title: str
    limits: Mapping[str, Limits]
    rows: Iterable[Row]


def row_of(result: SampleResult, broken: Sequence[str] = (), link: str | None = None) -> Row:
    """`broken` says which expectations it misses, and `link` is the path of its full picture."""
    verdict = {True: "pass", False: "fail", None: None}[result.verdict]
    tables = {name: each for name, each in result.outputs.items() if isinstance(each, Table)}
    return {
        "name": result.name,
        "verdict": "error" if result.failure else verdict,
        "notes": [result.failure] if result.failure else list(broken),
        "broken": bool(broken),
        "tables": [
            {"name": name, "length": t.length, "columns": [(c, t.column(c)) for c in t.columns]}
            for name, t in tables.items()
        ],
        "thumbnail": _thumbnail(result.picture),
        "link": link,
    }


def write(path: Path, title: str, sections: Iterable[Section]) -> None:
    """Raises OSError."""
    folder = files("pixloom.resources") / "report"
    page, style, script = (
        (folder / name).read_text("utf-8") for name in ("page.html", "page.css", "page.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    head, tail = page.split("{data}")
    cells = thumbnails = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(head.replace("{digest}", digest).replace("{style}", style))
        file.write(f'{{"title":{_json(title)},"sections":[')
        for place, section in enumerate(sections):
            start = _json({"title": section.title, "limits": section.limits})
            file.write(f'{"," * bool(place)}{start[:-1]},"rows":[')
            for number, row in enumerate(section.rows):
                thumbnails += bool(row["thumbnail"])
                if thumbnails > MAX_THUMBNAILS:
                    row["thumbnail"] = None
                for table in (table for table in row["tables"] if table["length"] > 1):
                    cells += table["length"] * len(table["columns"])
                    if cells > MAX_REPORT_CELLS:
                        table["columns"] = None
                file.write(f"{',' * bool(number)}\n{_json(row)}")
            file.write("]}")
        file.write("]}" + tail.replace("{script}", script))


def _json(value: Any) -> str:
    """With no `<`, nothing in it can end the element that holds it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _thumbnail(picture: Tensors | None) -> str | None:
    """A JPEG in base 64."""
    if picture is None or (array := picture.image) is None:
        return None
    kind = picture.type
    is_plain = kind.dtype is u8 and kind.channels in (1, 3) and kind.alpha is None
    if not is_plain or kind.labels or kind.white:
        array = pane_image(array, kind)
    image = Image.fromarray(array)
    image.thumbnail(_THUMBNAIL_SIZE, Image.Resampling.BILINEAR)
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "gray"), image).convert("RGB")
    image.save(encoded := io.BytesIO(), "JPEG", quality=70)
    return base64.b64encode(encoded.getvalue()).decode()
