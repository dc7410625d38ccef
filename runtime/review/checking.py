"""Opens a program with its expectations, and finds out which samples meet them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from pixloom.runtime.batch.options import RunOptions
from pixloom.runtime.documents import edits, storage
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, Place, unknown
from pixloom.runtime.execution.runner import Backend
from pixloom.runtime.model.archive import PackedWorkspace
from pixloom.runtime.model.inputs import inlet_of
from pixloom.runtime.review import expectations, renames
from pixloom.runtime.review.comparison import Comparison, Miss
from pixloom.runtime.review.expectations import Expectations
from pixloom.runtime.review.results import SampleResult, columns_of, limits_of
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

    samples: Samples

    def __init__(
        self,
        document: Document,
        workspace: Workspace,
        inlets: Mapping[str, Path],
        settings: Mapping[str, Any],
        *,
        expected: Expectations | None = None,
        backend: Backend = "native",
        jobs: int | None = None,
        keep: bool = False,
        earlier: Review | None = None,
    ) -> None:
        """By default, `expected` is read from beside the program. `Samples` explains the last two.

        Raises SettingError, DocumentError or MediaError.
        """
        self.document = document
        expected = expected or expectations.read(expectations.path_for(document.path))
        expected = renames.following(expected, renames.of_blocks(expected, document))
        for name in expected.inlets.keys() - document.sources.keys():
            message = f"inlets: {unknown('inlet', name, document.sources)}"
            raise DocumentError([Diagnostic(Place(expected.path), message)])
        owner = Document.new(expectations.document_for(expected.path))
        given = {name: edits.written_path(owner, path) for name, path in inlets.items()}
        expected = replace(expected, inlets={**expected.inlets, **given})
        paths = {name: owner.locate(path) for name, path in expected.inlets.items()}
        if isinstance(workspace, PackedWorkspace):
            paths = _original_paths(owner.path, document) | paths
        # Nothing in a run's output folder is taken as a sample, and the masks mustn't be.
        options = RunOptions(expected.mask_folder, paths, settings, backend, jobs)
        before = earlier.samples if earlier else None
        self.samples = Samples(document, workspace, options, keep, before)
        model = self.samples.program.model
        expected = renames.following(expected, renames.of_columns(expected, columns_of(model)))
        self.renamed = self._renamed_items(expected)
        if self.renamed:
            marks = {self._present_name(name): each for name, each in expected.samples.items()}
            contents = {self.renamed.get(name, name): c for name, c in expected.contents.items()}
            expected = replace(expected, samples=marks, contents=contents)
        self.expected, self.limits = expected, limits_of(model)
        self.comparison = Comparison(expected.path.parent, self.limits)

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

    def outcome(self, result: SampleResult, comparison: Comparison | None = None) -> Outcome:
        marks = self.expected.samples.get(result.name, {})
        misses = (comparison or self.comparison).misses(result, marks)
        return Outcome(result.name, misses, result.failure)

    def judge(self, values: Mapping[str, Any]) -> Callable[[SampleResult], Outcome]:
        """As `outcome`, for results with these values, which may move the limits."""
        limits = limits_of(self.samples.program.model, values)
        return partial(self.outcome, comparison=self.comparison.with_limits(limits))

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
        if expected.contents.keys() <= samples.items.keys():
            return {}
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


def _original_paths(original: Path, packed: Document) -> dict[str, Path]:
    """A model file names no samples, but the program that it was made from may."""
    if not original.is_file():
        return {}
    document = storage.read(original)
    paths = {name: inlet_of(entry).path for name, entry in document.sources.items()}
    return {n: document.locate(path) for n, path in paths.items() if path and n in packed.sources}


class Suite(NamedTuple):
    """One program's check."""

    name: str
    outcomes: list[Outcome]
    seconds: float


def junit(suites: Sequence[Suite]) -> bytes:
    """A test case for each sample, in the XML that CI servers read."""
    root = ElementTree.Element("testsuites", _counts([o for s in suites for o in s.outcomes]))
    for name, outcomes, seconds in suites:
        counts = _counts(outcomes)
        suite = ElementTree.SubElement(root, "testsuite", counts, name=name, time=f"{seconds:.3f}")
        for outcome in outcomes:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=outcome.sample)
            if outcome.misses:
                tag, reasons = "error" if outcome.failure else "failure", outcome.reasons
                ElementTree.SubElement(case, tag, message=reasons[0]).text = "\n".join(reasons)
    ElementTree.indent(root)
    text = _NOT_XML.sub(lambda c: ascii(c[0])[1:-1], ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()


def _counts(outcomes: Sequence[Outcome]) -> dict[str, str]:
    errors = sum(bool(outcome.failure) for outcome in outcomes)
    failures = sum(bool(outcome.misses) for outcome in outcomes) - errors
    return {"tests": str(len(outcomes)), "failures": str(failures), "errors": str(errors)}
