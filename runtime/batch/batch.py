"""One program's batch: finds what is missing, has workers make it, and puts it in place."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator
from typing import Any

from pixloom.runtime.batch import cluster, local
from pixloom.runtime.batch.fingerprint import digest
from pixloom.runtime.batch.folder import OutputFolder, Target, partial_in, staged
from pixloom.runtime.batch.journal import JournalError, Result
from pixloom.runtime.batch.report import Outcome, Progress, Report, Watcher
from pixloom.runtime.batch.request import Program
from pixloom.runtime.batch.steps import Assignment, Order, Step, disk_is_full
from pixloom.runtime.batch.tasks import Task
from pixloom.runtime.errors import MediaError
from pixloom.runtime.media import outlets, recording, tables

_SOURCE_COLUMNS = ("file", "frame", "time")
_FULL = "the disk is full; make room, and run the command again"


class Batch:
    def __init__(
        self, program: Program, folder: OutputFolder, report: Report, stop: threading.Event
    ) -> None:
        self.program, self._folder, self._report, self._stop = program, folder, report, stop
        self._journal, self._tasks = folder.journal, program.pairing.tasks
        self._targets = [program.targets(task) for task in self._tasks]
        self._outcomes = [Outcome(program.document.name, task.name) for task in self._tasks]
        self._files: dict[int, dict[str, set[str]]] = {}
        """For each task that is still open, the files so far of each outlet that it owes."""
        self.order = Order(
            program.inlets,
            program.types,
            program.request.settings,
            program.request.backend,
            program.request.frames,
            folder.root / program.prefix,
            folder.staging,
        )

    def run(self, watcher: Watcher) -> None:
        program, report = self.program, self._report
        for outlet in program.tables:
            self._folder.check(self._table_path(outlet))
        name = program.document.name
        strays = [Outcome(name, file, "failed", reason) for file, reason in program.pairing.strays]
        report.items += [*self._outcomes, *strays]
        report.passed_over += map(str, program.pairing.passed_over)
        assignments = [a for number in range(len(self._tasks)) if (a := self._assign(number))]
        for outcome in (*strays, *self._outcomes):
            if outcome.status == "failed":
                watcher(Progress(0, len(assignments), 0, 0, None, outcome))
        if assignments:
            self._work(assignments, watcher)
        for outlet in program.tables if not self._stop.is_set() or program.is_live else ():
            self._write_table(outlet)
        self._list_outputs()

    @property
    def first_sound_task(self) -> Task | None:
        pairs = zip(self._tasks, self._outcomes, strict=True)
        return next((task for task, outcome in pairs if outcome.is_sound), None)

    def _assign(self, number: int) -> Assignment | None:
        """What a task still owes, if anything."""
        program, task, outcome = self.program, self._tasks[number], self._outcomes[number]
        owed: dict[str, set[str]] = {}
        for outlet, target in self._targets[number].items():
            paths = [] if program.is_live else self._folder.present(target)
            result = None if program.is_live else self._journal.result(*target)
            if result and result.files == len(paths):
                outcome.frames = result.frames
                outcome.outputs += paths
            else:
                owed[outlet] = set(paths)
        if not owed:
            outcome.status = "current"
            self._count_rows(number)
            return None
        try:
            for outlet in owed:  # before hours of encoding, or frames that won't come again
                file_type = program.types[outlet]
                if program.is_live or file_type in recording.TYPES:
                    self._folder.check(program.prefix + task.output(outlet, file_type))
                if program.is_live:
                    self._folder.check(program.prefix + task.output(outlet, file_type, 0))
        except MediaError as error:
            outcome.status, outcome.reason = "failed", str(error)
            return None
        self._files[number] = owed
        present = (path.removeprefix(program.prefix) for paths in owed.values() for path in paths)
        return Assignment(number, task, tuple(owed), frozenset(present))

    def _work(self, assignments: list[Assignment], watcher: Watcher) -> None:
        place = cluster if self.program.request.scheduler else local
        total, ended, frames = len(assignments), 0, 0
        shares: dict[int, float] = {}
        watcher(Progress(0, total, 0, 0, None, None))
        start = time.monotonic()
        steps: Any = place.steps(self.program, self.order, assignments, self._stop)
        with contextlib.closing(steps):
            for step in steps:
                outcome = self._outcomes[step.number]
                self._take(step, outcome)
                frames += step.failure is None
                shares[step.number] = step.frames / step.total if step.total else 0
                if step.is_last:
                    ended += 1
                    del shares[step.number]
                done, seconds = ended + sum(shares.values()), max(time.monotonic() - start, 1e-6)
                left = (total - done) * seconds / done if done else None
                item = outcome if step.is_last else None
                watcher(Progress(done, total, frames, frames / seconds, left, item))

    def _take(self, step: Step, outcome: Outcome) -> None:
        program, targets = self.program, self._targets[step.number]
        owed, full = self._files[step.number], step.disk_is_full
        outcome.reason = outcome.reason or step.failure
        outcome.frames = step.frames or outcome.frames
        for outlet, file in step.files:
            path = program.prefix + file.path
            try:
                target = None if program.is_live else targets[outlet]
                self._folder.place(file._replace(path=path), target)
            except JournalError:
                raise
            except MediaError as error:
                outcome.reason, full = outcome.reason or str(error), full or disk_is_full(error)
            else:
                owed[outlet].add(path)
        for outlet, rows in step.rows:
            self._journal.add_rows(targets[outlet].slot, rows, step.frames == 1)
        if full and _FULL not in self._report.errors:
            self._report.errors.append(_FULL)
            self._stop.set()
        if not step.is_last:
            return
        del self._files[step.number]
        outcome.outputs = sorted([*outcome.outputs, *(p for paths in owed.values() for p in paths)])
        outcome.status = "failed" if outcome.reason else "done"
        if outcome.status == "done":
            for outlet in owed if not program.is_live else ():
                self._folder.finish(targets[outlet], Result(step.frames, len(owed[outlet])))
            self._count_rows(step.number)

    def _count_rows(self, number: int) -> None:
        outcome = self._outcomes[number]
        for outlet in self.program.tables:
            counts = self._journal.row_counts(self._targets[number][outlet].slot)
            outcome.rows[outlet] = sum(counts)
            if empty := [frame for frame, count in enumerate(counts) if not count]:
                outcome.frames_without_rows[outlet] = empty

    def _table_path(self, outlet: str) -> str:
        return f"{self.program.prefix}{outlet}.{self.program.types[outlet]}"

    def _write_table(self, outlet: str) -> None:
        """All tasks' rows in their natural order, whichever run computed them."""
        parts = [
            (outcome.file, targets[outlet])
            for outcome, targets in zip(self._outcomes, self._targets, strict=True)
            if outcome.is_sound
        ]
        path, is_live = self._table_path(outlet), self.program.is_live
        target = Target(digest(path), digest(parts))
        if not parts:
            return
        if is_live or not self._folder.present(target):
            columns = list(
                dict.fromkeys(c for _, t in parts for c in self._journal.columns(t.slot))
            )
            heads = [f"source_{name}" if name in columns else name for name in _SOURCE_COLUMNS]
            partial = partial_in(self._folder.staging)
            with outlets.writing(self._folder.root / path):
                rows = self._rows(parts, columns)
                tables.save(partial, self.program.types[outlet], heads + columns, rows)
                file = staged(partial, path)
            self._folder.place(file, None if is_live else target)
        self._report.outputs.append(path)

    def _rows(self, parts: list[tuple[str, Target]], columns: list[str]) -> Iterator[list[Any]]:
        for file, target in parts:
            for frame, seconds, own, cells in self._journal.rows(target.slot):
                places = [own.index(name) if name in own else None for name in columns]
                for row in cells:
                    yield [file, frame, seconds, *(None if i is None else row[i] for i in places)]

    def _list_outputs(self) -> None:
        prefix = self.program.prefix
        paths = (
            path.removeprefix(prefix) for outcome in self._outcomes for path in outcome.outputs
        )
        tops = dict.fromkeys(path.partition("/")[0] for path in paths)
        self._report.outputs += [prefix + top for top in tops]
