"""Where files take their turns: threads or processes on this machine, or a Dask cluster."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from streamsal.batches.threads import Threads
from streamsal.batches.worker import Outcome, run_job, run_on_cluster, serve
from streamsal.errors import StreamsalError
from streamsal.media.addresses import shown
from streamsal.pipeline.job import MAX_PARALLEL, Job

MOST_PROCESSES = 61 if sys.platform == "win32" else MAX_PARALLEL  # Its pools take no more.
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Pool:
    start: Callable[[Job], Future[Outcome]]
    room: int  # how many jobs to keep in hand


PoolMaker: TypeAlias = Callable[[], AbstractContextManager[Pool]]


@contextmanager
def thread_pool(threads: Threads, count: int) -> Iterator[Pool]:
    """For a preview, which can show only what runs in its own process."""
    yield Pool(threads.start, count)


@contextmanager
def local_pool(count: int) -> Iterator[Pool]:
    """Processes rather than threads, so that a file that crashes its decoder takes only one."""
    context = multiprocessing.get_context("spawn")
    stop = context.Event()
    with ProcessPoolExecutor(count, context, serve, (stop,)) as executor:
        try:
            yield Pool(lambda job: executor.submit(run_job, job), count)
        finally:
            stop.set()


@contextmanager
def cluster_pool(address: str, count: int | None) -> Iterator[Pool]:
    """By default it has room for one job for each worker thread."""
    try:
        from distributed import Client
    except ImportError:
        raise StreamsalError("a cluster needs Dask: install streamsal[cluster]") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise StreamsalError(f"{shown(address)}: no Dask scheduler answers there") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        except TimeoutError:
            raise StreamsalError(f"{shown(address)}: the cluster has no workers") from None
        start = partial(client.get_executor(pure=False).submit, run_on_cluster)
        yield Pool(start, count or sum(client.nthreads().values()))
