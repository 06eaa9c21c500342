"""Many sources at once: on threads, in local processes or on a cluster."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from streamsal.batches.dispatch import Dispatcher, may_be_live
from streamsal.batches.executors import (
    MOST_PROCESSES,
    PoolMaker,
    cluster_pool,
    local_pool,
    thread_pool,
)
from streamsal.batches.library import plan_jobs
from streamsal.batches.report import Progress, Report
from streamsal.batches.threads import Threads
from streamsal.batches.worker import is_live
from streamsal.config import Config
from streamsal.core.host import cores
from streamsal.errors import UsageError, or_default
from streamsal.media.read.request import Camera, SourceLike, Target, as_target, is_photo
from streamsal.outputs.request import Outputs
from streamsal.pipeline.job import Job, check_count
from streamsal.preview import previewing

_MOST_DEFAULT_JOBS = 16  # Each is a process of some 300 MB.
_CORES_PER_ENCODER = 4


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
    start: float = 0.0,
    progress: Progress = lambda report: None,
) -> Report:
    """Processes many sources. A source that fails is reported, and the rest carry on.

    Live sources all run at once, whatever `jobs` is.

    Workers import the main module, so call this under `if __name__ == "__main__":`.
    """
    if isinstance(sources, str | os.PathLike | int | Camera):
        sources = [sources]
    targets = [as_target(source) for source in sources]
    config, outputs = or_default(config, Config), or_default(outputs, Outputs)
    model = Job("-", config, outputs, workers, live, duration, start=start)
    check_count("jobs", jobs)
    _check(targets, outputs, cluster)
    with previewing(outputs) as shared, closing(Threads()) as threads:
        library = plan_jobs(targets, replace(model, outputs=shared), skip_existing)
        planned = library.jobs
        report = Report(len(planned), library.skipped, passed_over=library.passed_over)
        files = [job for job in planned if not is_live(job)]
        count = min(jobs or _default_jobs(files), len(files), MOST_PROCESSES)
        at_once = count + len(planned) - len(files)
        share = workers or (1 if cluster else max(cores() // max(at_once, 1), 1))
        planned = [_portable(replace(job, workers=share)) for job in planned]
        new_pool: PoolMaker = partial(local_pool, count)
        if cluster:
            planned.sort(key=lambda job: not may_be_live(job))
            new_pool = partial(cluster_pool, cluster, jobs)
        elif shared.preview is not None:
            new_pool = partial(thread_pool, threads, count)
        Dispatcher(report, progress, None if cluster else threads).run(planned, new_pool)
    return report


def _check(targets: Sequence[Target], outputs: Outputs, cluster: str | None) -> None:
    if outputs.show:
        raise UsageError("a window shows one source; for several, use --preview or name an output")
    if "-" in (outputs.encode, outputs.overlay):
        raise UsageError("the videos of a batch cannot share standard output")
    if "-" in targets:
        raise UsageError("standard input cannot be part of a batch")
    if cluster and outputs.preview is not None:
        raise UsageError("a preview shows the sources on this machine, not those on a cluster")


def _default_jobs(planned: Sequence[Job]) -> int:
    # Encoders keep their own threads, as their output depends on the count.
    encodes = any(job.outputs.encodes and not is_photo(job.source) for job in planned)
    return min(-(-cores() // _CORES_PER_ENCODER) if encodes else cores(), _MOST_DEFAULT_JOBS)


def _portable(job: Job) -> Job:
    """With absolute paths, as a cluster's workers have working folders of their own."""
    source = job.source.absolute() if isinstance(job.source, Path) else job.source
    model = job.config.prior.model
    config = job.config.with_values({"prior.model": model and os.path.abspath(model)})
    return replace(
        job, source=source, config=config, outputs=job.outputs.with_paths(os.path.abspath)
    )
