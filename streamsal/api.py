"""`detect`, `stream` and `process`."""

import os
import threading
from contextlib import closing
from dataclasses import replace

from streamsal.analysis.detector import Detector
from streamsal.config import Config
from streamsal.core.arrays import Raster
from streamsal.errors import UsageError, or_default
from streamsal.media.read.opening import open_source
from streamsal.media.read.request import SourceLike, as_target
from streamsal.outputs.paths import prepare
from streamsal.outputs.request import Outputs
from streamsal.pipeline.job import Job
from streamsal.pipeline.playback import open_stream, play
from streamsal.pipeline.stats import Stats
from streamsal.pipeline.stream import Stream
from streamsal.results import Result


def detect(image: Raster | str | os.PathLike[str], config: Config | None = None) -> Result:
    """The subjects of one image: a BGR array, or the path of a photo."""
    detector = Detector(or_default(config, Config), photo=True)
    if not isinstance(image, str | os.PathLike):
        return detector.update(image)
    with closing(open_source(as_target(image), threading.Event()).frames()) as frames:
        return detector.analyse(next(frames))


def stream(
    source: SourceLike,
    config: Config | None = None,
    outputs: Outputs | None = None,
    *,
    workers: int | None = None,
    live: bool = False,
    duration: float | None = None,
    start: float = 0.0,
) -> Stream:
    """Results for a file, an address or a camera, as they come, writing `outputs` on the way.

    `workers` is the number of threads, and `live` plays a file as a camera would deliver it. The
    run begins `start` seconds into a file, and ends after `duration` seconds of source time.
    """
    if or_default(outputs, Outputs).show:
        raise UsageError("the window needs the caller's thread; use process() to show one")
    return open_stream(_job(source, config, outputs, workers, live, duration, start))


def process(
    source: SourceLike,
    config: Config | None = None,
    outputs: Outputs | None = None,
    *,
    workers: int | None = None,
    live: bool = False,
    duration: float | None = None,
    start: float = 0.0,
) -> Stats:
    """Like `stream`, but runs to the end, as the command does for one source."""
    return play(_job(source, config, outputs, workers, live, duration, start))


def _job(
    source: SourceLike,
    config: Config | None,
    outputs: Outputs | None,
    workers: int | None,
    live: bool,
    duration: float | None,
    start: float,
) -> Job:
    target = as_target(source)
    outputs = or_default(outputs, Outputs).for_source(target)
    job = Job(target, or_default(config, Config), outputs, workers, live, duration, start=start)
    [permit] = prepare([(job.source, job.outputs)], job.config)
    return replace(job, permit=permit)
