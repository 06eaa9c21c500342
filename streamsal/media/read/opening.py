"""From a source's name to the source."""

import math
import threading

from streamsal.media.read.base import Source
from streamsal.media.read.camera import CameraSource
from streamsal.media.read.live import Paced, Reconnecting, TimedOnArrival
from streamsal.media.read.media import Media
from streamsal.media.read.request import Camera, Target


def open_source(
    target: Target,
    stop: threading.Event,
    *,
    as_live: bool = False,
    limit: float = math.inf,
    threads: int = 1,
    with_tracks: bool = False,
    rough: bool = False,
) -> Source:
    """`limit` is in seconds of source time. `rough` allows a faster, less exact decode."""

    def connect() -> Source:
        if isinstance(target, Camera):
            return CameraSource(target)
        media = Media(target, limit, threads, with_tracks, rough)
        if media.facts.live and media.format == "hls":
            return Paced(media, stop)
        return TimedOnArrival(media) if media.facts.live and "jpeg" in media.format else media

    source = connect()
    if source.facts.live:
        return Reconnecting(source, connect, stop, limit)
    return Paced(source, stop) if as_live else source
