"""Decides what the worker does next: the user's commands first, and then what is out of date."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from pixloom.app.review.messages import (
    Finished,
    Mark,
    ReadBatch,
    Refresh,
    Request,
    Source,
    Sweep,
    Tune,
    UndoMark,
)
from pixloom.app.review.process import ReviewProcess

Command = Mark | UndoMark | Tune
Display = Refresh | ReadBatch | Sweep
"""A task that only shows something. An edit makes it out of date, and so interrupts it."""

_EDIT_PATIENCE, _STOP_PATIENCE = 10.0, 1.5
"""Seconds that a task has to end after an edit, and after Stop, before its worker is killed."""


class ReviewClient(QObject):
    replied = Signal(Request, object)
    """A request, and one of its replies."""
    state_changed = Signal()

    def __init__(self, parent: QObject, wanted: Callable[[], list[Display]]) -> None:
        """`wanted` gives what the view shows now, the most urgent first."""
        super().__init__(parent)
        self.process, self._wanted = ReviewProcess(self), wanted
        self.source: Source | None = None
        self.is_stopped = False
        """The user has stopped the work, until the next edit."""
        self._commands: deque[Request] = deque()
        self._shown: dict[type[Display], Display] = {}
        """The last task of each kind that this version has done, or refused."""
        self.process.replied.connect(self._receive)

    @property
    def task(self) -> Command | Display | None:
        return self.process.running.task if self.process.running else None

    def follow(self, source: Source | None) -> None:
        self.source, self._shown, self.is_stopped = source, {}, False
        self.schedule()

    def command(self, task: Command) -> None:
        if self.source:
            self._commands.append(Request(self.source, task))
            self.schedule()

    def stop(self) -> None:
        """A search takes a moment to report on its best values. A second Stop doesn't wait."""
        self._commands.clear()
        if not isinstance(self.task, Tune):
            self.is_stopped = True
            self.process.interrupt(_STOP_PATIENCE)
        elif self.process.is_interrupted:
            self.process.kill()
        else:
            self.process.interrupt(None)
        self.state_changed.emit()

    def schedule(self) -> None:
        running, request = self.process.running, self._next()
        if running is None and request:
            if isinstance(request.task, Command):
                self._commands.popleft()
            self.process.ask(request)
        elif running and isinstance(running.task, Display) and not _is_same(running, request):
            self.process.interrupt(_EDIT_PATIENCE if running.source is not self.source else None)
        self.state_changed.emit()

    def _next(self) -> Request | None:
        if self._commands:
            return self._commands[0]
        if self.source is None or self.is_stopped:
            return None
        waiting = (task for task in self._wanted() if self._shown.get(type(task)) != task)
        return next((Request(self.source, task) for task in waiting), None)

    def _receive(self, request: Request, reply: object) -> None:
        if isinstance(reply, Finished) and request.source is self.source:
            if isinstance(request.task, Display) and (reply.is_complete or reply.refusal):
                self._shown[type(request.task)] = request.task
            elif isinstance(request.task, Mark | UndoMark):
                self._shown.pop(Sweep, None)
        self.replied.emit(request, reply)
        if isinstance(reply, Finished):
            self.schedule()


def _is_same(running: Request, request: Request | None) -> bool:
    return request is not None and request.source is running.source and request.task == running.task
