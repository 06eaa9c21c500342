"""Starts each job in its turn, and a live one at once, and collects what comes of them."""

import logging
from collections import deque
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any

from streamsal.batches.executors import Pool, PoolMaker
from streamsal.batches.report import Progress, Report
from streamsal.batches.threads import Threads
from streamsal.batches.worker import Outcome, is_live
from streamsal.core.host import print_lines
from streamsal.media.addresses import WEB_SCHEMES, scheme
from streamsal.pipeline.channel import WAKE
from streamsal.pipeline.job import Job

_MOST_EXAMINED = 16  # web addresses at once
log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, report: Report, progress: Progress, threads: Threads | None) -> None:
        """Without `threads`, live sources too go to the pool, which is a cluster."""
        self._report, self._progress, self._threads = report, progress, threads
        self._queue: deque[Job] = deque()
        self._unknown: deque[Job] = deque()  # web addresses, which may be live
        self._examined: dict[Future[Any], Job] = {}
        self._live: dict[Future[Any], Job] = {}
        self._pooled: dict[Future[Any], Job] = {}

    def run(self, jobs: Iterable[Job], new_pool: PoolMaker) -> None:
        suspects: deque[Job] = deque()
        try:
            for job in jobs:
                if self._threads and _is_on_the_web(job) and not is_live(job):
                    self._unknown.append(job)
                else:
                    self._place(job)
            while self._queue or suspects or self._unknown or self._examined or self._live:
                if not self._queue and not suspects:
                    self._step()
                    continue
                # A dead worker fails every job in hand. Run alone, only the guilty one fails again.
                alone = bool(suspects)
                with new_pool() as pool:
                    room = 1 if alone else pool.room
                    lost = self._drain(suspects or self._queue, replace(pool, room=room))
                for job, why in lost:
                    if alone:
                        self._record(Outcome(job.label or "", error=why))
                    else:
                        suspects.append(job)
        except BaseException:
            # What a live source has written is whole, and has its name.
            if names := ", ".join(job.label or "" for job in self._pooled.values()):
                log.warning("Not finished, with any outputs kept under .partial names: %s", names)
            raise
        self._tell()

    def _place(self, job: Job) -> None:
        if self._threads and is_live(job):
            self._live[self._threads.start(job)] = job
        else:
            self._queue.append(job)

    def _drain(self, queue: deque[Job], pool: Pool) -> list[tuple[Job, str]]:
        """Runs jobs until none is left or a worker dies, and gives those that a death cut short."""
        lost: list[tuple[Job, str]] = []
        while True:
            with suppress(BrokenExecutor):
                while queue and not lost and self._has_room(pool, queue[0]):
                    self._pooled[pool.start(queue[0])] = queue[0]
                    queue.popleft()
            if not self._pooled:
                return lost
            lost += self._step()

    def _has_room(self, pool: Pool, job: Job) -> bool:
        if self._threads:
            return len(self._pooled) < pool.room
        # Only a cluster's worker can tell whether an address is live, so none is held back.
        files = sum(not may_be_live(each) for each in self._pooled.values())
        return may_be_live(job) or files < pool.room

    def _step(self) -> list[tuple[Job, str]]:
        """Waits a moment for jobs to end. Gives those whose worker has died."""
        while self._threads and self._unknown and len(self._examined) < _MOST_EXAMINED:
            job = self._unknown.popleft()
            self._examined[self._threads.examine(job)] = job
        self._tell()
        lost, futures = [], [*self._examined, *self._live, *self._pooled]
        for future in wait(futures, WAKE, FIRST_COMPLETED).done:
            error = CancelledError() if future.cancelled() else future.exception()
            pooled = self._pooled.pop(future, None)
            self._examined.pop(future, None)
            self._live.pop(future, None)
            if pooled and error:
                lost.append((pooled, f"its process died ({type(error).__name__})"))
            elif isinstance(ending := future.result(), Job):
                self._place(ending)
            else:
                self._record(ending)
        return lost

    def _tell(self) -> None:
        report, jobs = self._report, self._live | self._examined | self._pooled
        in_hand = [job.label or "" for job in jobs.values()]
        running = self._threads.stats() if self._threads else {}
        if running or (in_hand, running) != (report.in_hand, report.running) or not in_hand:
            report.in_hand, report.running = in_hand, running
            self._progress(report)

    def _record(self, outcome: Outcome) -> None:
        for note in outcome.notes:
            log.warning("%s", note)
        if outcome.error:
            log.error("%s failed: %s", outcome.source, outcome.error)
        if outcome.lines:
            print_lines(outcome.lines)
        self._report.outcomes.append(replace(outcome, lines=""))


def may_be_live(job: Job) -> bool:
    return is_live(job) or _is_on_the_web(job)


def _is_on_the_web(job: Job) -> bool:
    return scheme(job.source) in WEB_SCHEMES
