"""Where a batch's jobs run: processes on this machine, or a Dask cluster."""

import multiprocessing
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from streamsal.batches.worker import serve
from streamsal.errors import StreamsalError
from streamsal.media.addresses import shown
from streamsal.pipeline.job import MAX_PARALLEL

MOST_PROCESSES = 61 if sys.platform == "win32" else MAX_PARALLEL  # Its pools take no more.
_CONNECT_SECONDS = 10


@contextmanager
def local_executor(count: int) -> Iterator[tuple[Executor, int]]:
    """Processes rather than threads, so that a file that crashes its decoder takes only one."""
    context = multiprocessing.get_context("spawn")
    stop = context.Event()
    with ProcessPoolExecutor(count, context, serve, (stop,)) as executor:
        try:
            yield executor, count
        finally:
            stop.set()


@contextmanager
def cluster_executor(address: str, count: int | None) -> Iterator[tuple[Executor, int]]:
    """Also gives how many jobs to keep in hand: by default, one for each worker thread."""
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
        yield client.get_executor(pure=False), count or sum(client.nthreads().values())
