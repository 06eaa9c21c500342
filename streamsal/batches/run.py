"""Many sources at once. The same loop drives local processes and a cluster."""

import logging
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    wait,
)
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

from streamsal.batches.executors import MOST_PROCESSES, cluster_executor, local_executor
from streamsal.batches.library import plan_jobs
from streamsal.batches.worker import Outcome, run_job
from streamsal.config import Config
from streamsal.core.host import cores
from streamsal.errors import UsageError
from streamsal.media.read.request import Camera, SourceLike, as_target, is_photo, is_surely_live
from streamsal.outputs.request import Outputs
from streamsal.pipeline.channel import WAKE
from streamsal.pipeline.job import Job, check_count

_MOST_DEFAULT_JOBS = 16  # Each is a process of some 300 MB.
_CORES_PER_ENCODER = 4
log = logging.getLogger(__name__)


@dataclass
class Report:
    total: int = 0  # sources to process, not counting the skipped
    skipped: int = 0
    outcomes: list[Outcome] = field(default_factory=list)  # in the order of finishing
    in_hand: list[str] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)  # files that are no sources, and why

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.error]


Progress: TypeAlias = Callable[[Report], None]


def batch(
    sources: Iterable[SourceLike] | SourceLike,
    config: Config | None = None,
    outputs: Outputs | None = None,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    skip_existing: bool = False,
    workers: int | None = None,
    live: bool = False,
    duration: float | None = None,
    progress: Progress = lambda report: None,
) -> Report:
    """Processes files and folders. A source that fails is reported, and the rest carry on.

    Workers import the main module, so call this under `if __name__ == "__main__":`.
    """
    if isinstance(sources, str | os.PathLike | int | Camera):
        sources = [sources]
    targets = [as_target(source) for source in sources]
    model = Job("-", config or Config(), outputs or Outputs(), workers, live, duration)
    check_count("jobs", jobs)
    if model.outputs.show:
        raise UsageError("a window shows one source; name an output for a batch")
    if "-" in targets:
        raise UsageError("standard input cannot be part of a batch")
    library = plan_jobs(targets, model, skip_existing)
    planned = library.jobs
    report = Report(len(planned), library.skipped, passed_over=library.passed_over)
    count = min(jobs or _default_jobs(planned), len(planned), MOST_PROCESSES)
    share = workers or (1 if cluster else max(cores() // max(count, 1), 1))
    queue = deque(_portable(replace(job, workers=share)) for job in planned)
    suspects: deque[Job] = deque()
    while queue or suspects:
        # A dead worker fails every job in hand. Run alone, only the guilty one fails again.
        alone = bool(suspects)
        with (
            cluster_executor(cluster, jobs) if cluster else local_executor(count) as (
                executor,
                room,
            )
        ):
            lost = _drain(
                suspects if alone else queue, executor, 1 if alone else room, report, progress
            )
        if alone:
            for job, why in lost:
                _record(Outcome(job.label or "", error=why), report)
        else:
            suspects += [job for job, _ in lost]
    progress(report)
    return report


def _drain(
    queue: deque[Job], executor: Executor, room: int, report: Report, progress: Progress
) -> list[tuple[Job, str]]:
    """Runs jobs until none is left or a worker dies, and returns those that the death cut short."""
    running: dict[Future[Outcome], Job] = {}
    lost: list[tuple[Job, str]] = []
    try:
        while True:
            with suppress(BrokenExecutor):
                while queue and len(running) < room and not lost:
                    running[executor.submit(run_job, queue[0])] = queue[0]
                    queue.popleft()
            report.in_hand = [job.label or "" for job in running.values()]
            progress(report)
            if not running:
                return lost
            while not (done := wait(running, WAKE, FIRST_COMPLETED).done):
                pass
            for future in done:
                job = running.pop(future)
                if error := CancelledError() if future.cancelled() else future.exception():
                    lost.append((job, f"its process died ({type(error).__name__})"))
                else:
                    _record(future.result(), report)
    except BaseException:
        names = ", ".join(job.label or "" for job in running.values()) or "none"
        log.warning("Not finished, with any outputs kept under .partial names: %s", names)
        raise


def _record(outcome: Outcome, report: Report) -> None:
    for note in outcome.notes:
        log.warning("%s", note)
    if outcome.error:
        log.error("%s failed: %s", outcome.source, outcome.error)
    if outcome.lines:
        sys.stdout.write(outcome.lines)
        sys.stdout.flush()
    report.outcomes.append(replace(outcome, lines=""))


def _default_jobs(planned: Sequence[Job]) -> int:
    if any(job.live or is_surely_live(job.source) for job in planned):
        return len(planned)  # A live source cannot wait its turn.
    # Encoders keep their own threads, as their output depends on the count.
    encodes = any(job.outputs.encodes and not is_photo(job.source) for job in planned)
    return min(-(-cores() // _CORES_PER_ENCODER) if encodes else cores(), _MOST_DEFAULT_JOBS)


def _portable(job: Job) -> Job:
    """With absolute paths, as a cluster's workers have working folders of their own."""
    model = job.config.prior.model
    return replace(
        job,
        source=job.source.absolute() if isinstance(job.source, Path) else job.source,
        config=job.config.with_values({"prior.model": os.path.abspath(model)})
        if model
        else job.config,
        outputs=job.outputs.with_paths(os.path.abspath),
    )
