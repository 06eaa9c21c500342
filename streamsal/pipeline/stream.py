"""One source through the threaded pipeline.

reader ──▶ stage workers ──▶ ordered stage ──▶ writer ──▶ caller

An opener comes before them. The writer has a branch for each output of a live source, and a link
for each address that it publishes to.
"""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any, Self, TypeAlias, TypeVar

import cv2

from streamsal.analysis.detector import Detector, warm_up
from streamsal.analysis.measure import MeasuredFrame
from streamsal.analysis.prepare.frames import PreparedFrame
from streamsal.analysis.prepare.postponing import postponed
from streamsal.config import Focus
from streamsal.media.frame import Frame
from streamsal.media.read.base import Facts, Source
from streamsal.media.read.opening import open_source
from streamsal.media.read.request import Camera, is_photo, is_surely_live
from streamsal.pipeline.channel import WAKE, Channel, Stopped
from streamsal.pipeline.dropping import Done, keep_cut, keep_news, keep_packets
from streamsal.pipeline.job import Job
from streamsal.pipeline.stats import StageClock, Stats
from streamsal.pipeline.writing import WritingStage
from streamsal.results import Result

Item = TypeVar("Item")
Measured: TypeAlias = MeasuredFrame | PreparedFrame
Dispatched: TypeAlias = tuple[Frame, Future[Measured]]

_DEPTH = 10  # Longer than the gap between keyframes, so that their cost evens out.
_PATIENCE = 0.5  # seconds to wait for a thread that is inside a network read or the compiler


class Stream:
    """Iterates over results. Leaving its `with` block stops every thread and ends the outputs."""

    facts: Facts

    def __init__(self, job: Job, attended: bool = True) -> None:
        """Unless `attended`, a file's results go to its outputs alone."""
        self._job, self._attended, self._stats = job, attended, Stats()
        self._detector = Detector(job.config, photo=is_photo(job.source))
        self._stop = threading.Event()
        self._writing = WritingStage(job, self._stop)
        self._channels: dict[str, Channel[Any]] = {}
        self._threads: dict[str, threading.Thread] = {}
        self._pool = ThreadPoolExecutor(job.threads, "streamsal-worker")
        self._clock, self._started_at = StageClock(), time.monotonic()
        self._managed = False
        # Our threads are the parallelism; OpenCV's own pool would only compete with them.
        self._opencv_threads = cv2.getNumThreads()
        cv2.setNumThreads(1)
        atexit.register(self.close)
        try:
            self._results = self._start(self._opened())
        except BaseException:
            self.close()
            raise

    @property
    def stats(self) -> Stats:
        if not self._stop.is_set():
            self._tally()
        return self._stats

    def __enter__(self) -> Self:
        self._managed = True
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Result]:
        try:
            while done := self.next_frame():
                yield done[1]
        finally:
            if not self._managed:  # Without a `with` block, `break` is the only sign of an end.
                self.close()

    def __next__(self) -> Result:
        if done := self.next_frame():
            return done[1]
        raise StopIteration

    def follow(self, x: float, y: float, result: Result | None = None) -> None:
        """Makes what is at this pixel of `result` the main subject, from the next frame read."""
        self._detector.follow(x, y, result)

    def set_zones(self, ignore: Sequence[str] = (), protect: Sequence[str] = ()) -> None:
        """Replaces the zones, from the next frame read. Each is a box, as `--ignore` takes it."""
        self._detector.guide.set_zones(Focus(tuple(ignore), tuple(protect)))

    def wait(self, timeout: float) -> bool:
        """Whether the next result, or the end, is there within `timeout` seconds."""
        return self._results.wait(timeout)

    def next_frame(self) -> Done | None:
        try:
            frame, result = next(self._results)
            result.latency_ms = frame.age_ms
            return frame, result
        except (StopIteration, Stopped):
            self.close()
            return None
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._stop.is_set():
            return
        self._stop.set()
        for channel in self._channels.values():
            channel.stop()
        self._pool.shutdown(wait=False, cancel_futures=True)
        if writer := self._threads.get("writer"):
            while writer.is_alive():
                writer.join(WAKE)
            if error := self._channels["writer"].error:
                logging.getLogger(__name__).warning("%s", error)
        deadline = time.monotonic() + _PATIENCE
        for thread in self._threads.values():
            thread.join(max(deadline - time.monotonic(), 0))
        if time.monotonic() < deadline:
            self._pool.shutdown()
        self._tally()
        if self._opencv_threads > 1:
            cv2.setNumThreads(self._opencv_threads)
        atexit.unregister(self.close)

    def _tally(self) -> None:
        stats, channels = self._stats, self._channels
        stats.seconds = time.monotonic() - self._started_at
        stats.stage_seconds = self._clock.totals()
        stats.queue_fullness = {k: v.fullness for k, v in channels.items() if k != "opener"}
        # What a slow caller misses was still written, and counts only if nothing else is put out.
        lossy = [v for k, v in channels.items() if k != "writer" or not self._job.outputs.targets()]
        stats.dropped = sum(channel.dropped for channel in lossy)

    def _stage(
        self,
        name: str,
        items: Generator[Item, None, None],
        capacity: int,
        supersede: Callable[[Item, Item], None] | None = None,
    ) -> Channel[Item]:
        channel = self._channels[name] = Channel(capacity, supersede)
        thread = threading.Thread(None, channel.feed, f"streamsal-{name}", [items], daemon=True)
        thread.start()
        self._threads[name] = thread
        return channel

    def _opened(self) -> Source:
        """Opening can block for seconds, and only a main thread that is waiting hears Ctrl-C."""
        if not isinstance(self._job.source, Camera):
            return next(self._stage("opener", self._open(), 1))
        with closing(self._open()) as opening:
            return next(opening)  # Only on the main thread does macOS ask for permission.

    def _open(self) -> Generator[Source, None, None]:
        job, outputs = self._job, self._job.outputs
        if job.live or is_surely_live(job.source) or isinstance(job.source, str):
            warm_up(job.config)
        yield open_source(
            job.source,
            self._stop,
            as_live=job.live,
            start=job.start,
            limit=job.limit,
            threads=job.threads,
            with_tracks=outputs.encodes,
            with_loudness=job.config.prior.enabled,  # Only the network finds faces.
            rough=job.config.decoder.skip_loop_filter and not (outputs.watched or outputs.encodes),
        )

    def _start(self, source: Source) -> Channel[Done]:
        self.facts, self._stats.live = source.facts, source.facts.live
        self._clock, self._started_at = StageClock(), time.monotonic()
        if self.facts.live:
            # One frame at a time, always the newest: a queue of any depth would be latency.
            newest = self._stage("reader", self._read(source), 1, keep_packets)
            results = self._stage("ordered stage", self._analyse(newest), 1, keep_news)
            return self._stage("writer", self._write(results), 1, keep_cut)
        # A click in the window acts on the next frame read, so that must not be far ahead.
        depth = 1 if self._job.outputs.show else _DEPTH
        dispatched = self._stage("reader", self._dispatch(source), depth + self._job.threads)
        results = self._stage("ordered stage", self._conclude(dispatched), depth)
        written = self._write(results)
        return self._stage("writer", written if self._attended else self._drain(written), 2)

    def _read(self, source: Source) -> Generator[Frame, None, None]:
        with closing(source.frames()) as frames:
            while True:
                with self._clock.timing("reader"):
                    frame = next(frames, None)
                if frame is None:
                    return
                yield frame

    def _prepare(self, frame: Frame) -> PreparedFrame:
        with self._clock.timing("reader"):
            return self._detector.prepare(frame)

    def _measure(self, frame: PreparedFrame) -> Measured:
        with self._clock.timing("stage workers"):
            return self._detector.measure(frame)

    def _result(self, frame: Frame, measured: Measured) -> Done:
        with self._clock.timing("ordered stage"):
            result = self._detector.conclude(measured)
        result.source = self._job.label
        return frame, result

    def _dispatch(self, source: Source) -> Generator[Dispatched, None, None]:
        blind = self._job.outputs.blind and not self._attended
        with closing(self._read(source)) as frames:
            for frame in frames:
                prepared = self._prepare(frame)
                if blind:  # The queues then hold only working images.
                    frame.release()
                yield frame, self._pool.submit(self._measure, prepared)

    def _conclude(self, dispatched: Iterable[Dispatched]) -> Generator[Done, None, None]:
        for frame, future in dispatched:
            try:
                measured = future.result()
            except CancelledError:
                raise Stopped from None
            yield self._result(frame, measured)

    def _analyse(self, frames: Iterable[Frame]) -> Generator[Done, None, None]:
        later = None
        for frame in frames:
            now, is_fresh = self._prepare(frame), later is not None
            if self._job.outputs.show:  # Elsewhere, a fresh result is worth the wait.
                now, later = postponed(now)
            _, result = self._result(frame, self._measure(now))
            result.keyframe |= is_fresh
            yield frame, result
            if later:
                self._result(frame, self._measure(later))

    def _write(self, results: Iterable[Done]) -> Generator[Done, None, None]:
        return self._writing.run(results, self.facts, self._stats, self._clock)

    def _drain(self, written: Generator[Done, None, None]) -> Generator[Done, None, None]:
        """Hands nothing on, which saves waking the caller for each frame."""
        with closing(written):
            for _ in written:
                if self._stop.is_set():
                    raise Stopped
        yield from ()
