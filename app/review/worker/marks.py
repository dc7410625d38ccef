"""Changes the expectations for the results view, saves them at once, and can take that back."""

from __future__ import annotations

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from pixloom.app.review.messages import Mark, Rows, SampleRow
from pixloom.app.review.worker.rows import RowMaker
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.files import save_bytes
from pixloom.runtime.review.accepting import own_masks, save_marks
from pixloom.runtime.review.checking import Review
from pixloom.runtime.review.expectations import Marks
from pixloom.runtime.review.results import SampleResult

_MOST_STEPS = 100


class _Step(NamedTuple):
    """What a change replaced."""

    marks: dict[str, Marks]
    masks: dict[Path, bytes]


class MarkHistory:
    """Both calls return the rows that changed. If they are stopped, nothing is saved."""

    def __init__(self) -> None:
        self.steps: deque[_Step] = deque(maxlen=_MOST_STEPS)

    def mark(self, review: Review, task: Mark, stop: threading.Event) -> Rows:
        before = {name: review.expected.samples.get(name, {}) for name in task.samples}
        masks = {}
        for path in own_masks(review.expected, before):
            with contextlib.suppress(FileNotFoundError):
                masks[path] = path.read_bytes()
        rows = _changed(review, before, lambda result: task.marking.applied(review, result), stop)
        if any(review.expected.samples.get(name, {}) != old for name, old in before.items()):
            self.steps.append(_Step(before, masks))
        return rows

    def undo(self, review: Review, stop: threading.Event) -> Rows:
        if not self.steps:
            raise PixloomError("There is no mark to take back.")
        marks, masks = self.steps[-1]
        for path, content in masks.items():
            path.parent.mkdir(exist_ok=True)
            save_bytes(path, content)
        rows = _changed(review, marks, lambda result: marks[result.name], stop)
        if not stop.is_set():
            self.steps.pop()
        return rows


def _changed(
    review: Review,
    names: Collection[str],
    new_marks: Callable[[SampleResult], Marks],
    stop: threading.Event,
) -> Rows:
    maker = RowMaker(review.samples.items)

    def summarise(result: SampleResult) -> SampleRow:
        is_named = result.name in names  # a video that can't be read fails under its own name
        marks = new_marks(result) if is_named else review.expected.samples.get(result.name, {})
        return maker.row(result, marks, review.comparison.misses(result, marks))

    rows = {row.name: row for row in review.samples.map_named(summarise, names, stop)}
    if stop.is_set():
        return Rows([])
    absent = [name for name in names if name not in rows]
    for outcome in review.completed((), absent):
        rows[outcome.sample] = summarise(SampleResult(outcome.sample, failure=outcome.failure))
    old = review.expected.samples
    if changed := {n: row.marks for n, row in rows.items() if row.marks != old.get(n, {})}:
        review.expected = save_marks(review.samples, review.expected, changed)
    unpaired = dict(review.samples.program.pairing.failures)
    gone = [name for name in absent if not rows[name].marks and name not in unpaired]
    return Rows([rows[name] for name in rows.keys() - gone], gone)
