"""Finds which inlets, outlets and columns were renamed, and makes expectations follow them."""

from __future__ import annotations

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pixloom.runtime.documents.document import Document
from pixloom.runtime.review.expectations import Expectation, Expectations, is_verdict

NewNames = Mapping[str, str]
"""By the old names."""


@dataclass(frozen=True)
class Renames:
    inlets: NewNames = field(default_factory=dict)
    outlets: NewNames = field(default_factory=dict)
    columns: Mapping[str, NewNames] = field(default_factory=dict)
    """By their outlet's new name."""

    def __bool__(self) -> bool:
        return bool(self.inlets or self.outlets or any(self.columns.values()))

    def then(self, later: Renames) -> Renames:
        """The renames of the blocks, as if both had been one step."""
        return Renames(_chained(self.inlets, later.inlets), _chained(self.outlets, later.outlets))


def wires_of(document: Document) -> dict[str, str]:
    """Each outlet's source, by which it is known after a rename."""
    return {name: sink.source or "" for name, sink in document.sinks.items()}


def between(before: Document, after: Document) -> Renames:
    """The blocks that one edit renamed."""
    inlets = _paired([*before.sources], [*after.sources])
    return Renames(inlets, _outlets(wires_of(before), wires_of(after)))


def of_blocks(expected: Expectations, document: Document) -> Renames:
    """The blocks that were renamed since the expectations were saved."""
    inlets = _paired([*expected.inlets], [*document.sources])
    return Renames(inlets, _outlets(expected.outlets, wires_of(document)))


def of_columns(expected: Expectations, columns: Mapping[str, Sequence[str]]) -> Renames:
    """The columns that were renamed since then, given those that each outlet has now."""
    saved = expected.columns.items()
    return Renames(columns={name: _paired(old, columns.get(name, ())) for name, old in saved})


def following(expected: Expectations, renames: Renames) -> Expectations:
    if not renames:
        return expected

    def renamed(key: str, each: Expectation) -> str:
        outlet, dot, column = key.partition(".")
        outlet = outlet if is_verdict(key, each) else renames.outlets.get(outlet, outlet)
        return outlet + dot + renames.columns.get(outlet, {}).get(column, column)

    outlets = renames.outlets
    return replace(
        expected,
        inlets={renames.inlets.get(name, name): path for name, path in expected.inlets.items()},
        outlets={outlets.get(name, name): wire for name, wire in expected.outlets.items()},
        columns={outlets.get(name, name): names for name, names in expected.columns.items()},
        samples={
            name: {renamed(key, each): each for key, each in marks.items()}
            for name, marks in expected.samples.items()
        },
    )


def _outlets(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """By their wires, and the rest by their places."""
    new = {wire: name for name, wire in after.items() if name not in before}
    gone = {name: wire for name, wire in before.items() if name not in after}
    found = {name: new.pop(wire) for name, wire in gone.items() if wire in new}
    return found | _paired([found.get(name, name) for name in before], [*after])


def _paired(before: Sequence[str], after: Sequence[str]) -> dict[str, str]:
    """A new name replaces one that is gone if they are the only two, or stand in the same place."""
    gone, new = [n for n in before if n not in after], [n for n in after if n not in before]
    if len(gone) == len(new) == 1:
        return {gone[0]: new[0]}
    blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return {
        old: name
        for _, start, end, first, last in (blocks if gone and new else ())
        if end - start == last - first
        for old, name in zip(before[start:end], after[first:last], strict=True)
        if old in gone and name in new
    }


def _chained(first: NewNames, second: NewNames) -> dict[str, str]:
    names = {old: new for old, new in second.items() if old not in first.values()}
    names |= {old: second.get(new, new) for old, new in first.items()}
    return {old: new for old, new in names.items() if old != new}
