"""One job of a batch, as a local process or a Dask worker runs it."""

import logging
import multiprocessing
import os
import signal
import tempfile
import threading
from dataclasses import dataclass, field, replace
from multiprocessing.synchronize import Event
from pathlib import Path

from streamsal.core.host import load_opencv
from streamsal.errors import StreamsalError
from streamsal.media.addresses import scrubbed
from streamsal.media.read.request import is_surely_live
from streamsal.pipeline.job import Job
from streamsal.pipeline.stats import Stats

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
    outcome = Outcome(job.label or "")
    log, notes = logging.getLogger("streamsal"), _Notes(outcome.notes)
    log.addHandler(notes)
    with tempfile.TemporaryDirectory() as scratch:
        # Lines for standard output travel back with the outcome; a live source's cannot wait.
        if job.outputs.jsonl == "-" and not (is_surely_live(job.source) or job.live):
            job = replace(job, outputs=replace(job.outputs, jsonl=Path(scratch, "lines")))
        try:
            outcome.stats = _play(job)
        except StreamsalError as error:
            outcome.error = str(error).removeprefix(f"{job.source}: ")
        except InterruptedError:
            outcome.error = "interrupted"
        except Exception as error:
            outcome.error = scrubbed(f"{type(error).__name__}: {error}")
        finally:
            log.removeHandler(notes)
        outcome.lines = "".join(path.read_text() for path in Path(scratch).iterdir())
        outcome.notes[:] = [note for note in outcome.notes if scratch not in note]
    return outcome


def _play(job: Job) -> Stats:
    load_opencv()

    from streamsal.pipeline.playback import play  # Here, so that the parent never loads Numba.

    def watch(_: object) -> None:
        if _stop and _stop.is_set():
            raise InterruptedError

    return play(job, watch)
