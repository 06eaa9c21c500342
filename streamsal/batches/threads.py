"""Jobs that run in this process, a thread each.

Live sources do, as none can wait its turn, and they share one copy of the libraries. So does
whatever a preview shows.
"""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from streamsal.batches.worker import Outcome, attempt, outcome_of
from streamsal.core.host import load_opencv
from streamsal.errors import SourceError
from streamsal.media.read.request import Camera, Target
from streamsal.pipeline.channel import WAKE
from streamsal.pipeline.job import Job
from streamsal.pipeline.stats import REST, Stats

if TYPE_CHECKING:
    from streamsal.pipeline.stream import Stream

Value = TypeVar("Value")


class Threads:
    def __init__(self) -> None:
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self._streams: dict[threading.Thread, tuple[str, Stream]] = {}  # those that are open
        self._opencv_threads: int | None = None

    def start(self, job: Job) -> Future[Outcome]:
        self._load()
        if sys.platform == "darwin" and isinstance(job.source, Camera):
            with suppress(SourceError):  # Only on the main thread does macOS ask for permission.
                self._is_live(job.source)
        return self._submit(partial(self._run, job))

    def examine(self, job: Job) -> Future[Job | Outcome]:
        """Opens a web address. Gives its job, marked if it is live, or else why it failed."""

        def look() -> Job | Outcome:
            with outcome_of(job) as failure:
                return replace(job, live=self._is_live(job.source))
            if (preview := job.outputs.preview) and not isinstance(preview, int | str):
                preview.feed_for(job).end(SourceError(failure.error))
            return failure

        self._load()
        return self._submit(look)

    def stats(self) -> dict[str, Stats]:
        """Of each source that is open, by name."""
        return {name: stream.stats for name, stream in [*self._streams.values()]}

    def close(self) -> None:
        """Waits for outputs to be finished, but not for an address that has yet to answer."""
        self._stop.set()
        for thread in self._threads:
            thread.join(WAKE / len(self._threads))
        while open_ones := [*self._streams]:
            open_ones[0].join(WAKE)
        if self._opencv_threads is not None:
            import cv2

            cv2.setNumThreads(self._opencv_threads)

    def _load(self) -> None:
        """Else the first stream to end would give OpenCV its threads back, under the others."""
        if self._opencv_threads is None:
            load_opencv()
            import cv2

            self._opencv_threads = cv2.getNumThreads()
            cv2.setNumThreads(1)

    def _submit(self, work: Callable[[], Value]) -> Future[Value]:
        """Unlike a pool's, these threads do not hold up the program's exit."""
        future: Future[Value] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        thread = threading.Thread(target=run, name="streamsal-source", daemon=True)
        thread.start()
        self._threads = [each for each in self._threads if each.is_alive()] + [thread]
        return future

    def _run(self, job: Job) -> Outcome:
        thread = threading.current_thread()

        def watch(stream: "Stream") -> None:
            self._streams[thread] = job.label or "", stream
            if self._stop.is_set():
                raise InterruptedError

        try:
            outcome = attempt(job, watch)
        finally:
            self._streams.pop(thread, None)
        if outcome.stats:
            outcome.stats.stage_seconds.pop(REST, None)  # It holds the other sources' time too.
        return outcome

    def _is_live(self, source: Target) -> bool:
        from streamsal.media.read.opening import open_source

        opened = open_source(source, self._stop)
        with closing(opened.frames()) as frames:
            next(frames, None)  # A generator that has not begun would not close its source.
        return opened.facts.live
