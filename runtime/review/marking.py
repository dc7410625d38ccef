"""The changes that a user makes to the expectations of some samples."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from pixloom.runtime.documents import edits
from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.media import inlets
from pixloom.runtime.review import expectations
from pixloom.runtime.review.accepting import Acceptance
from pixloom.runtime.review.checking import Review
from pixloom.runtime.review.expectations import VERDICT, Marks
from pixloom.runtime.review.results import SampleResult


@dataclass(frozen=True)
class Marking:
    """One change, which any number of samples can get.

    `accept` expects what the sample gives now, within the tolerance that is `given`. Without a
    `key`, it and `clear` take all of the sample's results. `value` sets a verdict, a count or a
    column's value, and `tolerance` how far that may be off or how well a mask must overlap.
    """

    action: Literal["accept", "clear", "value", "tolerance", "mask"]
    key: str = ""
    given: Any = None

    def applied(self, review: Review, result: SampleResult) -> Marks:
        """The sample's expectations from now on. Raises DocumentError or MediaError."""
        expected, key = review.expected, self.key
        marks = dict(expected.samples.get(result.name, {}))
        if self.action == "accept" and not key:
            return Acceptance(expected, (), self.given).marks(result, is_whole=True)
        if key == VERDICT:  # a verdict that was accepted as a column would contradict this one
            marks = {k: each for k, each in marks.items() if not k.endswith(f".{VERDICT}")}
        if self.action == "clear":
            return {k: each for k, each in marks.items() if key and k != key}
        old = marks.get(key)
        if self.action == "accept" or (self.action == "tolerance" and old is None):
            old = Acceptance(expected, (), None).present(result, key)
            if old is None:
                return marks
        fields = self._changed(review, msgspec.to_builtins(old) if old else {})
        return marks | {key: expectations.checked(expected.path, key, fields)}

    def _changed(self, review: Review, fields: dict[str, Any]) -> dict[str, Any]:
        if self.action == "tolerance":
            return fields | {"overlap" if "mask" in fields else "tolerance": self.given}
        if self.action == "mask":
            inlets.probe(Path(self.given), Inlet())
            mask = edits.written_path(review.document, Path(self.given))
            return {"mask": mask, "overlap": fields.get("overlap")}
        if self.action == "value":
            tolerance = fields.get("tolerance") if expectations.is_number(self.given) else None
            is_count = "." not in self.key and not isinstance(self.given, bool)
            return {"count" if is_count else "value": self.given, "tolerance": tolerance}
        return fields
