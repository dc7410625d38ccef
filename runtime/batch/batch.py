"""One program's batch: finds what is missing, has workers make it, and puts it in place."""

from __future__ import annotations

import contextlib
import threading
import time

from pixloom.runtime.batch import cluster, conflicts, local
from pixloom.runtime.batch.folder import OutputFolder
from pixloom.runtime.batch.items import Item
from pixloom.runtime.batch.journal import JournalError
from pixloom.runtime.batch.messages import Assignment, Update, WorkerSetup, disk_is_full
from pixloom.runtime.batch.outlet import OutletResults
from pixloom.runtime.batch.program import BatchProgram
from pixloom.runtime.batch.report import ItemReport, Progress, Report, Watcher
from pixloom.runtime.batch.table import TableFile
from pixloom.runtime.errors import MediaError
from pixloom.runtime.media import recording

_FULL = "the disk is full; make room, and run the command again"


class Batch:
    def __init__(
        self, program: BatchProgram, folder: OutputFolder, report: Report, stop: threading.Event
    ) -> None:
        """Compares the output folder with the run, and changes none of its files."""
        self.program, self._folder, self._report, self._stop = program, folder, report, stop
        self._items = program.pairing.items
        self.item_reports = [ItemReport(program.document.name, item.name) for item in self._items]
        keys = list(map(program.input_key, self._items))
        self.outlets = {n: OutletResults(program, n, folder, keys) for n in program.file_types}
        self._tables = [TableFile(outlet) for outlet in self.outlets.values() if outlet.is_table]
        self._pending: dict[int, dict[str, set[str]]] = {}
        """For each unfinished item, the outlets to compute, each with its current files so far."""
        self.conflicts = [c for each in self.outlets.values() for c in conflicts.other_inputs(each)]
        for number in range(len(self._items)):
            self._check(number)
        for outlet in self.outlets.values():
            self.conflicts += conflicts.longer_results(outlet)
        options = program.options
        self.setup = WorkerSetup(
            program.inlets,
            program.file_types,
            options.settings,
            options.backend,
            options.frames,
            folder.root / program.prefix,
            folder.staging,
        )

    def claim_outlets(self) -> None:
        """Remove the results in `conflicts`, and take outdated tables out of use."""
        for table in self._tables:
            self._folder.check(table.path)
        cleared = [conflict for conflict in self.conflicts if conflict.slots or conflict.files]
        for conflict in cleared:
            conflict.clear()
        for outlet in self.outlets.values():
            self._folder.journal.save_origin(outlet.name, self.program.origin)
        for number in range(len(self._items)) if cleared else ():
            self._check(number)
        for table in self._tables:
            table.mark_if_outdated()

    def run(self, watcher: Watcher) -> None:
        program, report = self.program, self._report
        unpaired = [
            ItemReport(program.document.name, file, "failed", reason)
            for file, reason in program.pairing.failures
        ]
        report.items += [*self.item_reports, *unpaired]
        report.passed_over += map(str, program.pairing.passed_over)
        assignments = [a for number in range(len(self._items)) if (a := self._assign(number))]
        for item in (*unpaired, *self.item_reports):
            if item.status == "failed":
                watcher(Progress(0, len(assignments), 0, 0, None, item))
        if assignments:
            self._work(assignments, watcher)
        if not self._stop.is_set() or program.is_live:
            report.outputs += [table.path for table in self._tables if table.write()]
        self._list_outputs()

    @property
    def first_good_item(self) -> Item | None:
        pairs = zip(self._items, self.item_reports, strict=True)
        return next((item for item, item_report in pairs if item_report.succeeded), None)

    def keys_of(self, item: Item) -> list[str]:
        """What an item's inputs and results were computed from."""
        number = self._items.index(item)
        results = (outlet.record(number).key for outlet in self.outlets.values())
        return [self.program.input_key(item), *results]

    def _check(self, number: int) -> None:
        """Find out which of an item's outlets are current."""
        item_report, pending = self.item_reports[number], {}
        item_report.outputs = []
        for name, outlet in self.outlets.items():
            paths = outlet.check(number)
            if number in outlet.current:
                item_report.frames = outlet.record(number).frames
                item_report.outputs += paths
            else:
                pending[name] = set(paths)
        if pending:
            self._pending[number] = pending

    def _assign(self, number: int) -> Assignment | None:
        """The work that an item needs, if any."""
        program, item, item_report = self.program, self._items[number], self.item_reports[number]
        if (pending := self._pending.get(number)) is None:
            item_report.status = "current"
            self._count_rows(number)
            return None
        try:
            for outlet in pending:  # fail before hours of encoding, or before a camera's frames
                file_type = program.file_types[outlet]
                if program.is_live or file_type in recording.TYPES:
                    self._folder.check(program.prefix + item.output(outlet, file_type))
                if program.is_live:
                    self._folder.check(program.prefix + item.output(outlet, file_type, 0))
        except MediaError as error:
            item_report.status, item_report.reason = "failed", str(error)
            return None
        present = (p.removeprefix(program.prefix) for paths in pending.values() for p in paths)
        return Assignment(number, item, tuple(pending), frozenset(present))

    def _work(self, assignments: list[Assignment], watcher: Watcher) -> None:
        total, ended, frames = len(assignments), 0, 0
        fractions: dict[int, float] = {}
        watcher(Progress(0, total, 0, 0, None, None))
        start = time.monotonic()

        def notify(note: str) -> None:
            watcher(Progress(ended, total, frames, 0, None, None, note))

        if self.program.options.scheduler:
            updates = cluster.run(self.program, self.setup, assignments, self._stop, notify)
        else:
            updates = local.run(self.program, self.setup, assignments, self._stop)
        with contextlib.closing(updates):
            for update in updates:
                self._apply(update)
                frames += update.failure is None
                fractions[update.number] = update.frames / update.total if update.total else 0
                if update.is_last:
                    ended += 1
                    del fractions[update.number]
                done, seconds = ended + sum(fractions.values()), max(time.monotonic() - start, 1e-6)
                left = (total - done) * seconds / done if done else None
                item = self.item_reports[update.number] if update.is_last else None
                watcher(Progress(done, total, frames, frames / seconds, left, item))

    def _apply(self, update: Update) -> None:
        """Enter a worker's files and rows into the folder."""
        number, is_full = update.number, update.disk_is_full
        item, pending = self.item_reports[number], self._pending[number]
        item.reason = item.reason or update.failure
        item.frames = update.frames or item.frames
        if update.new_types is not None:
            for name in pending:
                self.outlets[name].note_types(number, update.new_types, update.frames == 1)
        for name, file in update.files:
            path = self.program.prefix + file.path
            try:
                self.outlets[name].place(number, file._replace(path=path))
            except JournalError:
                raise
            except MediaError as error:
                item.reason, is_full = item.reason or str(error), is_full or disk_is_full(error)
            else:
                pending[name].add(path)
        if is_full and _FULL not in self._report.errors:
            self._report.errors.append(_FULL)
            self._stop.set()
        with self._folder.journal.transaction():
            self._record(update, succeeded=update.is_last and not item.reason)
        if not update.is_last:
            return
        del self._pending[number]
        item.outputs = sorted([*item.outputs, *(p for paths in pending.values() for p in paths)])
        item.status = "failed" if item.reason else "done"
        if item.status == "done":
            self._count_rows(number)

    def _record(self, update: Update, succeeded: bool) -> None:
        """Write an update's rows to the journal, with the state of each slot that it changes."""
        number, journal = update.number, self._folder.journal
        for name, rows in update.rows:
            slot = self.outlets[name].slots[number]
            if update.frames == 1:
                journal.forget_rows(slot)
            journal.add_rows(slot, rows)
        for name, paths in self._pending[number].items():
            outlet = self.outlets[name]
            if succeeded:
                outlet.finish(number, update.frames, len(paths), update.is_whole)
            elif update.new_types is not None:
                outlet.save(number, outlet.record(number))

    def _count_rows(self, number: int) -> None:
        item = self.item_reports[number]
        for name, outlet in self.outlets.items():
            if outlet.is_table:
                counts = self._folder.journal.row_counts(outlet.slots[number])
                item.rows[name] = sum(counts)
                if empty := [frame for frame, count in enumerate(counts) if not count]:
                    item.frames_without_rows[name] = empty

    def _list_outputs(self) -> None:
        prefix = self.program.prefix
        paths = (path.removeprefix(prefix) for item in self.item_reports for path in item.outputs)
        tops = dict.fromkeys(path.partition("/")[0] for path in paths)
        self._report.outputs += [prefix + top for top in tops]
