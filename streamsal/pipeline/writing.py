"""The last stage: reframes the results and gives them to the outputs."""

import logging
import threading
from collections.abc import Generator, Iterable, Sequence
from functools import partial
from pathlib import Path

from streamsal.errors import OutputError
from streamsal.media.read.base import Facts
from streamsal.outputs.sink import Context
from streamsal.outputs.writer import Writer
from streamsal.pipeline.branch import Branch
from streamsal.pipeline.dropping import Done
from streamsal.pipeline.heap import HEAP
from streamsal.pipeline.job import Job
from streamsal.pipeline.link import ThreadLink
from streamsal.pipeline.stats import StageClock, Stats
from streamsal.reframe.crop_path import CropPath
from streamsal.reframe.plan import reframed


class WritingStage:
    def __init__(self, job: Job, stop: threading.Event) -> None:
        """Reads any crop path at once, so that a bad one is refused before the source opens."""
        self._job, self._stop = job, stop
        self._crop_path = CropPath(Path(job.outputs.crop_path)) if job.outputs.crop_path else None
        self._reported: list[Exception] = []

    def run(
        self, results: Iterable[Done], facts: Facts, stats: Stats, clock: StageClock
    ) -> Generator[Done, None, None]:
        job, outputs, whole = self._job, self._job.outputs, False
        if self._crop_path:
            results = self._crop_path.apply(results)
        elif aspect := outputs.aspect:
            results = reframed(results, aspect, outputs.layout, job.config.reframe, facts.live)
        shared = job.config, job.permit, self._stop, partial(ThreadLink, self._stop)
        context = Context(job.source, facts, outputs, *shared, self._crop_path)
        writers = [Writer(destination, context) for destination in outputs.destinations()]
        stats.outputs = [writer.stats for writer in writers]
        # A file waits for its slowest output, and one quick output has nothing to hold up.
        apart = facts.live and (len(writers) > 1 or outputs.encodes or outputs.watched)
        branches = [Branch(writer, clock) for writer in writers if apart]
        takers: Sequence[Branch | Writer] = branches or writers
        try:
            for frame, result in results:
                with clock.timing("writer"):
                    for taker in takers:
                        taker.write(frame, result)
                if self._must_end(writers):
                    break
                stats.frames += 1
                stats.with_objects += bool(result.objects)
                stats.source_seconds = frame.time + float(frame.duration) - job.start
                yield frame, result
                HEAP.trim_if_due()
            else:
                whole = True
        finally:
            for taker in takers:
                taker.finish(whole)
            for branch in branches:
                branch.join()
            _raise_failures(writers)

    def _must_end(self, writers: list[Writer]) -> bool:
        """The run goes on for as long as any output, or anyone watching, has a use for it."""
        failures = [writer.failure for writer in writers if writer.failure]
        if len(failures) == len(self._reported):
            return False
        is_in_vain = len(failures) == len(writers) and not self._job.outputs.watched
        if is_in_vain or not all(isinstance(failure, OutputError) for failure in failures):
            return True
        for failure in failures:
            if failure not in self._reported:
                logging.getLogger(__name__).error("%s. The rest of the run carries on.", failure)
        self._reported = failures
        return False


def _raise_failures(writers: list[Writer]) -> None:
    failures = [writer.failure for writer in writers if writer.failure]
    for failure in failures:
        if not isinstance(failure, OutputError):
            raise failure
    if failures:
        raise OutputError("; ".join(map(str, failures)))
