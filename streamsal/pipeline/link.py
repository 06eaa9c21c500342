"""The thread that writes to an address, which is given up when its server stops reading."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any

_PATIENCE = 5  # seconds


class ThreadLink:
    """FFmpeg's RTSP muxer ignores its own timeouts, and no muxer hears Ctrl-C, so writes run on a
    thread that can be left behind."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop, self._lost = stop, False
        self._calls: SimpleQueue[tuple[Future[None], Callable[..., None], Any] | None] = (
            SimpleQueue()
        )
        self._thread = threading.Thread(None, self._serve, "streamsal-link", daemon=True)
        self._thread.start()

    def call(self, write: Callable[..., None], *arguments: Any) -> None:
        outcome: Future[None] = Future()
        self._calls.put((outcome, write, arguments))
        if not self._lost:  # A thread that was left behind closes the container if it comes back.
            for _ in range(_PATIENCE):
                if wait([outcome], 1).done:
                    try:
                        return outcome.result()
                    finally:
                        # An error's traceback holds this frame. With the future in it, that cycle
                        # would keep the caller's encoder, and its threads, until a collection.
                        del outcome
                if self._stop.is_set():
                    break
        self._lost = True
        raise TimeoutError("no answer")

    def close(self) -> None:
        self._calls.put(None)
        if not self._lost:
            self._thread.join()

    def _serve(self) -> None:
        for outcome, write, arguments in iter(self._calls.get, None):
            try:
                write(*arguments)
            except Exception as error:
                outcome.set_exception(error.with_traceback(None))
            else:
                outcome.set_result(None)
