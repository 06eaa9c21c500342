"""The last stage: reframes the results and gives them to the outputs."""

import threading
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TypeAlias

from streamsal.media.frame import Frame
from streamsal.media.read.base import Facts
from streamsal.media.write.muxer import Call
from streamsal.outputs.sink import Context
from streamsal.outputs.writer import Writer
from streamsal.pipeline.job import Job
from streamsal.pipeline.link import Link
from streamsal.pipeline.stats import StageClock, Stats
from streamsal.reframe.crop_path import CropPath
from streamsal.reframe.plan import reframed
from streamsal.results import Result

Done: TypeAlias = tuple[Frame, Result]


class WritingStage:
    def __init__(self, job: Job, stop: threading.Event) -> None:
        """Reads any crop path at once, so that a bad one is refused before the source opens."""
        self._job, self._stop = job, stop
        self._crop_path = CropPath(Path(job.outputs.crop_path)) if job.outputs.crop_path else None

    def run(
        self, results: Iterable[Done], facts: Facts, stats: Stats, clock: StageClock
    ) -> Generator[Done, None, None]:
        job, whole = self._job, False
        if self._crop_path:
            results = self._crop_path.apply(results)
        elif aspect := job.outputs.aspect:
            results = reframed(results, aspect, job.outputs.layout, job.config.reframe, facts.live)
        with ExitStack() as links:

            def new_link() -> Call:
                return links.enter_context(closing(Link(self._stop))).call

            shared = job.outputs, job.config, job.permit, self._stop, new_link, self._crop_path
            writer = Writer(Context(job.source, facts, *shared))
            try:
                for frame, result in results:
                    with clock.timing("writer"):
                        writer.write(frame, result)
                    stats.frames += 1
                    stats.with_objects += bool(result.objects)
                    stats.source_seconds = frame.time + float(frame.duration)
                    yield frame, result
                whole = True
            finally:
                writer.finish(whole)
