"""One job of a batch, as a thread, a local process or a Dask worker runs it."""

import logging
import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import TYPE_CHECKING

from streamsal.core.host import load_opencv
from streamsal.errors import StreamsalError
from streamsal.media.addresses import scrubbed
from streamsal.media.read.request import is_surely_live, name_of
from streamsal.pipeline.job import Job
from streamsal.pipeline.stats import Stats

if TYPE_CHECKING:
    from streamsal.pipeline.playback import Watcher

_SCRATCH = "streamsal-lines-"
_stop: Event | None = None


@dataclass
class Outcome:
    source: str
    stats: Stats | None = None
    error: str | None = None
    notes: list[str] = field(default_factory=list)  # warnings
    lines: str = ""  # JSON Lines meant for standard output


class _Notes(logging.Handler):
    def __init__(self, notes: list[str]) -> None:
        super().__init__(logging.INFO)
        self._notes = notes

    def emit(self, record: logging.LogRecord) -> None:
        self._notes.append(record.getMessage())


def serve(stop: Event) -> None:
    """Sets up a local worker. It stops when its parent says, and never outlives it."""
    global _stop
    _stop = stop
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def run_job(job: Job) -> Outcome:
    """In a worker, whose warnings travel back with the outcome."""

    def watch(_: object) -> None:
        if _stop and _stop.is_set():
            raise InterruptedError

    return _noted(job, watch)


def run_on_cluster(job: Job) -> Outcome:
    """A source that proves live leaves its worker's pool of threads, so that the next can start."""
    from distributed import secede

    leave = cache(secede)
    return _noted(job, lambda stream: leave() if stream.facts.live else None)


def attempt(job: Job, watch: "Watcher") -> Outcome:
    with tempfile.TemporaryDirectory(prefix=_SCRATCH) as scratch:
        # Lines for standard output travel back with the outcome; a live source's cannot wait.
        if job.outputs.jsonl == "-" and not is_live(job):
            job = replace(job, outputs=replace(job.outputs, jsonl=Path(scratch, "lines")))
        with outcome_of(job) as outcome:
            load_opencv()
            # Here, so that the parent of workers never loads Numba.
            from streamsal.pipeline.playback import play

            outcome.stats = play(job, watch)
        outcome.lines = "".join(path.read_text() for path in Path(scratch).iterdir())
    return outcome


@contextmanager
def outcome_of(job: Job) -> Iterator[Outcome]:
    """Puts a failure into words. Only a closed standard output concerns the other jobs."""
    outcome = Outcome(job.label or "")
    try:
        yield outcome
    except StreamsalError as error:
        outcome.error = str(error).removeprefix(f"{name_of(job.source)}: ")
    except InterruptedError:
        outcome.error = "interrupted"
    except Exception as error:
        if isinstance(error, BrokenPipeError) and job.outputs.jsonl == "-":
            raise
        outcome.error = scrubbed(f"{type(error).__name__}: {error}")


def is_live(job: Job) -> bool:
    return job.live or is_surely_live(job.source)


def _noted(job: Job, watch: "Watcher") -> Outcome:
    notes: list[str] = []
    log, handler = logging.getLogger("streamsal"), _Notes(notes)
    log.addHandler(handler)
    try:
        outcome = attempt(job, watch)
    finally:
        log.removeHandler(handler)
    return replace(outcome, notes=[note for note in notes if _SCRATCH not in note])
