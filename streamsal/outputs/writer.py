"""All of one source's written outputs, which finish together."""

import logging
import threading
from collections.abc import Callable, Iterator

import av
import numpy as np

from streamsal.config import Config
from streamsal.core.geometry import inside
from streamsal.draw.overlay import drawn
from streamsal.errors import OutputError, cause
from streamsal.media.addresses import scrubbed
from streamsal.media.frame import Frame
from streamsal.media.read.base import Facts
from streamsal.media.read.request import Target
from streamsal.outputs.paths import final_paths
from streamsal.outputs.pictures import Photo, Render, Sequence
from streamsal.outputs.records import Hints, JsonLines
from streamsal.outputs.request import FOLDERS, Outputs, is_photo_path
from streamsal.outputs.sink import Sink
from streamsal.outputs.video import OverlayVideo, RoiVideo
from streamsal.results import Result


class Writer:
    def __init__(
        self, source: Target, outputs: Outputs, config: Config, facts: Facts, stop: threading.Event
    ) -> None:
        self._sinks = list(_sinks(source, outputs, config, facts, stop))
        self._failure: Exception | None = None

    def write(self, frame: Frame, result: Result) -> None:
        for sink in self._sinks:
            self._attempt(sink, sink.write, frame, result)
        if self._failure:
            raise self._failure

    def finish(self, whole: bool) -> None:
        """Closes every output. Only if all are whole do they take their names."""
        for sink in self._sinks:
            self._attempt(sink, sink.close)
        for sink in self._sinks:
            if whole and not self._failure:
                self._attempt(sink, sink.publish)
            if sink.unfinished:
                logging.getLogger(__name__).warning("Not finished: kept as %s", sink.unfinished)
        if self._failure:
            raise self._failure

    def _attempt(self, sink: Sink, action: Callable[..., None], *arguments: object) -> None:
        """Keeps the first failure for later, clear of FFmpeg's error and the address in it."""
        try:
            action(*arguments)
        except (OSError, av.FFmpegError) as error:
            if isinstance(error, BrokenPipeError) and not isinstance(error, av.FFmpegError):
                self._failure = self._failure or error
            self._failure = self._failure or OutputError(f"{sink.name}: {scrubbed(cause(error))}")


def _sinks(
    source: Target, outputs: Outputs, config: Config, facts: Facts, stop: threading.Event
) -> Iterator[Sink]:
    renders: dict[str, Render] = {
        "overlay": lambda result: drawn(result.image, result, outputs.views, config.roi),
        "encode": lambda result: inside(result.image, result.crop or (0, 0, *result.size)),
        "maps": lambda result: result.saliency_levels,
        "masks": lambda result: result.mask.view(np.uint8) * np.uint8(255),
    }
    paths = final_paths(source, outputs)
    for kind, target in outputs.targets().items():
        if kind == "jsonl":
            yield JsonLines(target, facts.live)
        elif kind == "hints":
            yield Hints(target, facts.live, outputs.hints_format, config)
        elif kind in FOLDERS and not facts.photo:
            yield Sequence(paths[kind].parent, facts.live, renders[kind])
        elif kind in FOLDERS or is_photo_path(target):
            yield Photo(paths[kind], renders[kind])
        else:
            yield (OverlayVideo if kind == "overlay" else RoiVideo)(outputs, config, facts, stop)
