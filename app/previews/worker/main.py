"""The worker process's main loop. All of a workspace's code runs here, away from the window."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
import socket
import sys
import threading
import traceback
from functools import partial

from pixloom.app.previews.protocol import channel
from pixloom.app.previews.worker.session import PreviewSession
from pixloom.runtime import collector
from pixloom.runtime.errors import Diagnostic, Place


def _end_with_parent() -> None:
    """Without this, a kernel that hangs would outlive an editor that is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def set_up(background: bool) -> None:
    """What any of the editor's worker processes does first."""
    sys.dont_write_bytecode = True  # it would miss a quick edit of a kernel file's neighbour
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    collector.settle()  # a full collection would stall an edit
    if background and hasattr(os, "nice"):
        os.nice(5)


def serve(link: socket.socket, background: bool) -> None:
    set_up(background)
    session = PreviewSession(partial(channel.send, link))
    with contextlib.suppress(EOFError, ConnectionError):
        while request := channel.receive(link):
            try:
                for reply in session.answer(request):
                    channel.send(link, reply)
            except Exception as error:  # a bug of ours must not end the previews
                traceback.print_exc()
                session.forget()
                place = Place(request.target.path if request.target else request.root)
                channel.send(link, Diagnostic(place, f"the preview failed: {error!r}"))
            channel.send(link, None)
