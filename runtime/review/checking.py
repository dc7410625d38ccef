"""Opens a program with its expectations, and finds out which samples meet them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from pixloom.runtime.batch.options import RunOptions
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import kind_of
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, Place, unknown
from pixloom.runtime.execution.runner import Backend
from pixloom.runtime.model.settings import SettingError
from pixloom.runtime.review import expectations
from pixloom.runtime.review.comparison import Comparison, Miss
from pixloom.runtime.review.expectations import Expectations
from pixloom.runtime.review.results import SampleResult, limits_of
from pixloom.runtime.review.samples import Samples

_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class Outcome(NamedTuple):
    sample: str
    misses: list[Miss]
    failure: str | None = None

    @property
    def reasons(self) -> list[str]:
        return [self.failure] if self.failure else list(map(str, self.misses))


class Review:
    """A program, its samples, and its expectations under the names that things have now."""

    def __init__(
        self,
        file: Path,
        inlets: Mapping[str, Path],
        settings: Mapping[str, Any],
        backend: Backend = "native",
        jobs: int | None = None,
        keep: bool = False,
    ) -> None:
        """Raises SettingError, DocumentError or MediaError."""
        if kind_of(file) not in ("graph", "program"):
            raise SettingError(f"{file.name} is no program or graph, and only those have samples")
        workspace = Workspace(file.absolute().parent)
        self.document = document = workspace.open(file)
        expected = expectations.read(expectations.path_for(document.path))
        expected = expectations.following_blocks(expected, document)
        given = {name: edits.written_path(document, path) for name, path in inlets.items()}
        for name in expected.inlets.keys() - document.sources.keys():
            message = f"inlets: {unknown('inlet', name, document.sources)}"
            raise DocumentError([Diagnostic(Place(expected.path), message)])
        expected = replace(expected, inlets={**expected.inlets, **given})
        paths = {name: document.locate(path) for name, path in expected.inlets.items()}
        # Nothing in a run's output folder is taken as a sample, and the masks mustn't be.
        options = RunOptions(expected.mask_folder, paths, settings, backend, jobs)
        self.samples = Samples(document, workspace, options, keep)
        self.renamed = self._renamed_items(expected)
        self.expected = replace(
            expected,
            samples={self._present_name(name): marks for name, marks in expected.samples.items()},
        )
        self.limits = limits_of(self.samples.program.model)
        self._comparison = Comparison(workspace.root, self.limits)

    @property
    def marked(self) -> list[str]:
        return [name for name, marks in self.expected.samples.items() if marks]

    def require_marks(self) -> None:
        """A check of nothing must not pass for a success."""
        if not self.marked:
            message = (
                f"nothing is expected of it yet; write {self.expected.path.name}, or accept the "
                "present results with `pixloom check --accept`"
            )
            raise DocumentError([Diagnostic(Place(self.document.path), message)])

    def outcome(self, result: SampleResult) -> Outcome:
        marks = self.expected.samples.get(result.name, {})
        return Outcome(result.name, self._comparison.misses(result, marks), result.failure)

    def completed(self, outcomes: Iterable[Outcome], names: Iterable[str]) -> list[Outcome]:
        """The outcome of each named sample. One that was never reached misses everything."""
        found = {outcome.sample: outcome for outcome in outcomes}
        return [
            found.get(name) or self.outcome(SampleResult(name, failure=self._absence(name, found)))
            for name in names
        ]

    def _absence(self, sample: str, found: Mapping[str, Outcome]) -> str:
        item = self.samples.item_name(sample)
        if item in found and (failure := found[item].failure):
            return failure
        if item == sample and item in self.samples.items:
            return f"it has several frames; name one, as in '{item} [0]'"
        if item in self.samples.items:
            return f"{item} has no such frame"
        unpaired = dict(self.samples.program.pairing.failures)
        return unpaired.get(item, "there is no such sample; restore it, or pass --accept --prune")

    def _renamed_items(self, expected: Expectations) -> dict[str, str]:
        """For each marked item that is gone, an unmarked one whose files have the same bytes."""
        samples = self.samples
        marked = set(map(samples.item_name, expected.samples))
        gone: dict[str | None, list[str]] = {}
        for name, content in expected.contents.items():
            if name in marked and name not in samples.items:
                gone.setdefault(content, []).append(name)
        renamed: dict[str, str] = {}
        for name, item in samples.items.items():
            if name not in marked and any(gone.values()):
                old = gone.get(samples.content(item))
                renamed |= {old.pop(0): name} if old else {}
        return renamed

    def _present_name(self, sample: str) -> str:
        item = self.samples.item_name(sample)
        return self.renamed.get(item, item) + sample.removeprefix(item)


def junit(name: str, outcomes: list[Outcome], seconds: float) -> bytes:
    """A test case for each sample, in the XML that CI servers read."""
    errors = sum(bool(outcome.failure) for outcome in outcomes)
    failures = sum(bool(outcome.misses) for outcome in outcomes) - errors
    counts = {"tests": str(len(outcomes)), "failures": str(failures), "errors": str(errors)}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=name, time=f"{seconds:.3f}")
    for outcome in outcomes:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=outcome.sample)
        if outcome.misses:
            tag, reasons = "error" if outcome.failure else "failure", outcome.reasons
            ElementTree.SubElement(case, tag, message=reasons[0]).text = "\n".join(reasons)
    ElementTree.indent(root)
    text = _NOT_XML.sub(lambda c: ascii(c[0])[1:-1], ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()
