"""A thread and a queue for one output of a live source, so that a slow one holds up no other."""

import threading
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np

from streamsal.media.frame import Frame
from streamsal.outputs.request import KINDS
from streamsal.outputs.writer import Writer
from streamsal.pipeline.channel import WAKE, Channel
from streamsal.pipeline.dropping import Done, keep_news
from streamsal.pipeline.stats import StageClock
from streamsal.results import Result

# Frames. A recording must ride out a slow disk or the start of a segment, but wherever someone
# is reading, a queue is latency.
_RECORDING_DEPTH, _DEPTH = 16, 4


class Branch:
    def __init__(self, writer: Writer, clock: StageClock) -> None:
        self._writer, self._clock, self._whole = writer, clock, False
        destination = writer.destination
        self._kind = KINDS[destination.kind]
        records = self._kind.video and isinstance(destination.target, Path)
        self._queue: Channel[Done] = Channel(_RECORDING_DEPTH if records else _DEPTH, self._drop)
        self._thread = threading.Thread(None, self._serve, "streamsal-output", daemon=True)
        self._thread.start()

    def write(self, frame: Frame, result: Result) -> None:
        """The output gets copies, as the caller may draw on the image while they wait."""
        own = replace(frame)
        if isinstance(frame.pixels, np.ndarray) and not self._kind.blind:
            own.pixels = frame.pixels.copy()
        objects = tuple(map(copy, result.objects))
        self._queue.put((own, replace(result, objects=objects, load_image=own.image)))

    def finish(self, whole: bool) -> None:
        """The frames in the queue are still written."""
        self._whole = whole
        self._queue.end()

    def join(self) -> None:
        while self._thread.is_alive():
            self._thread.join(WAKE)

    def _drop(self, old: Done, new: Done) -> None:
        self._writer.stats.dropped += 1
        keep_news(old, new)

    def _serve(self) -> None:
        for frame, result in self._queue:
            with self._clock.timing("writer"):
                self._writer.write(frame, result)
        self._writer.finish(self._whole)
