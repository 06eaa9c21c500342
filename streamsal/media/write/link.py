"""Writes to an address, given up when its server stops reading."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

_PATIENCE = 5  # seconds


class Link:
    """FFmpeg's RTSP muxer ignores its own timeouts, and no muxer hears Ctrl-C, so each write runs
    on a thread that can be left behind."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop, self._lost = stop, False

    def call(self, write: Callable[..., None], *packets: Any) -> None:
        outcome: Future[None] = Future()

        def attempt() -> None:
            try:
                write(*packets)
            except Exception as error:
                outcome.set_exception(error)
            else:
                outcome.set_result(None)

        if not self._lost:  # The thread that was left behind still uses the container.
            threading.Thread(None, attempt, "streamsal-link", daemon=True).start()
            for _ in range(_PATIENCE):
                if wait([outcome], 1).done:
                    return outcome.result()
                if self._stop.is_set():
                    break
        self._lost = True
        raise TimeoutError("no answer")
