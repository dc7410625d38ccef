"""Writes docs/document.schema.json, the JSON Schema of documents, from their typed definition."""

from __future__ import annotations

import json
from pathlib import Path

import msgspec

from pixloom.runtime.documents import schema

FILE = Path(__file__).parent.parent / "docs" / "document.schema.json"


def text() -> str:
    kinds, definitions = msgspec.json.schema_components(schema.BODIES.values())
    for body in schema.BODIES.values():
        definitions[body.__name__]["properties"]["format"] = {"const": schema.FORMAT}
        definitions[body.__name__]["required"] = ["format"]
    tree = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"A Pixloom graph, program or application, format {schema.FORMAT}",
        "anyOf": kinds,
        "$defs": definitions,
    }
    return json.dumps(tree, indent=1) + "\n"


if __name__ == "__main__":
    FILE.write_text(text(), "utf-8")
