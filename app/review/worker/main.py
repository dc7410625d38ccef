"""The main loop of the results view's worker. It listens for an interruption while it works."""

from __future__ import annotations

import contextlib
import queue
import socket
import threading

import cv2

from pixloom.app.previews.protocol import channel
from pixloom.app.previews.worker.main import set_up
from pixloom.app.review.messages import Request
from pixloom.app.review.worker.session import ReviewSession


def serve(link: socket.socket) -> None:
    """A message of None interrupts the last request."""
    set_up(background=True)
    cv2.setNumThreads(1)  # the samples have a core each already
    requests: queue.SimpleQueue[tuple[Request, threading.Event] | None] = queue.SimpleQueue()
    sending = threading.Lock()

    def listen() -> None:
        stop = threading.Event()
        with contextlib.suppress(EOFError, OSError):
            while True:
                if request := channel.receive(link):
                    requests.put((request, stop := threading.Event()))
                else:
                    stop.set()
        stop.set()
        requests.put(None)

    def send(reply: object) -> None:
        with sending:
            channel.send(link, reply)

    threading.Thread(target=listen, daemon=True).start()
    session = ReviewSession(send)
    with contextlib.suppress(ConnectionError):
        while waiting := requests.get():
            send(session.answer(*waiting))
