"""The JSON Schema and docs/formats.md keep up with the documents' definition."""

import json

import jsonschema
import pytest

import pixloom as px
from scripts import document_schema
from tests.support import EXAMPLE, ROOT, samples

SCHEMA = json.loads(document_schema.FILE.read_bytes())
PAGE = (ROOT / "docs" / "formats.md").read_text("utf-8")


def test_the_schema_is_current():
    assert json.loads(document_schema.text()) == SCHEMA, "run scripts/document_schema.py"


def test_it_accepts_the_examples():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    validator, paths = jsonschema.Draft202012Validator(SCHEMA), list(EXAMPLE.glob("*.*.json"))
    assert {path.suffixes[-2] for path in paths} == {".graph", ".program", ".app"}
    for path in paths:
        validator.validate(json.loads(path.read_bytes()))


@pytest.mark.parametrize(
    "tree",
    [{}, {"format": 1, "node": {}}, {"format": 1, "inputs": {"a": {"dtype": "u9"}}}],
)
def test_it_refuses_mistakes(tree):
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(tree)


def test_the_page_names_every_key_and_its_sample_is_sound(tmp_path):
    keys = {key for entry in SCHEMA["$defs"].values() for key in entry["properties"]}
    assert not {key for key in keys if f"`{key}`" not in PAGE}
    (tmp_path / "a.graph.json").write_text(samples("formats.md", "json")[0])
    assert px.validate(tmp_path) == []
