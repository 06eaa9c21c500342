"""Runs a job to its end on the caller's thread, in a window if one is wanted."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import NoReturn, TypeAlias

from streamsal.media.pace import Pace
from streamsal.media.read.request import is_photo
from streamsal.outputs.window import Window
from streamsal.pipeline.channel import WAKE
from streamsal.pipeline.job import Job
from streamsal.pipeline.stats import Stats
from streamsal.pipeline.stream import Stream

Watcher: TypeAlias = Callable[[Stream], None]
_TICK = 0.05  # seconds


def open_stream(job: Job, attended: bool = True) -> Stream:
    if job.outputs.preview is None:
        return Stream(job, attended)
    from streamsal.pipeline.previewed import PreviewedStream  # Here, as it loads a web library.

    return PreviewedStream(job)


def play(job: Job, watch: Watcher = lambda stream: None) -> Stats:
    """`watch` is called many times a second. It may raise to stop."""
    window = Window(job.outputs.views, job.config.roi) if job.outputs.show else None
    with open_stream(job, attended=job.outputs.show) as stream:
        if window:
            with closing(window):
                _show(stream, window, watch, writes=bool(job.outputs.targets()))
        else:
            while not stream.wait(_TICK) or stream.next_frame():
                watch(stream)
    return stream.stats


def replay(job: Job, watch: Watcher) -> NoReturn:
    """Plays a file again whenever somebody is watching its preview, which must be open."""
    preview, photo = job.outputs.preview, is_photo(job.source)
    assert preview and not isinstance(preview, int | str)
    while True:
        time.sleep(WAKE)
        if preview.wants_replay(photo):
            play(job, watch)


def _show(stream: Stream, window: Window, watch: Watcher, writes: bool) -> None:
    facts = stream.facts
    # A file that is only watched plays at its own speed; writing does not wait for the viewer.
    pace = None if facts.live or writes else Pace(window.wait, patience=0.2)
    while not window.closed:
        watch(stream)
        while window.clicks:
            stream.follow(*window.clicks.pop(0))
        if window.paused and not facts.live:
            window.wait(_TICK)
        elif not stream.wait(_TICK):
            window.wait()
        elif done := stream.next_frame():
            if pace:
                pace.until(done[0].time)
            if window.paused or window.closed:
                window.wait()
                continue
            stats = stream.stats
            window.show(facts.name, *done, stats.dropped)
            if window.latency_ms is not None:
                stats.window_latency_ms.append(window.latency_ms)
        elif facts.photo:
            window.wait(_TICK)
        else:
            return
