"""From a source's name to the source."""

import math
import threading
from contextlib import suppress
from pathlib import Path

from streamsal.errors import SourceError, UsageError
from streamsal.media.addresses import WEB_SCHEMES, scheme
from streamsal.media.read.base import Source
from streamsal.media.read.camera import CameraSource
from streamsal.media.read.container import explain, read_timeout
from streamsal.media.read.live import Paced, Reconnecting, TimedOnArrival
from streamsal.media.read.media import Media
from streamsal.media.read.request import (
    Camera,
    Target,
    is_photo,
    is_surely_live,
    name_of,
    suffix_of,
)

_TILED = (".avif", ".heic", ".heif", ".hif")  # Of these, FFmpeg would give one tile.


def open_source(
    target: Target,
    stop: threading.Event,
    *,
    as_live: bool = False,
    start: float = 0.0,
    limit: float = math.inf,
    threads: int = 1,
    with_tracks: bool = False,
    with_loudness: bool = False,
    rough: bool = False,
) -> Source:
    """Of the source's own time, `limit` seconds from `start` are read.

    `rough` allows a faster, less exact decode.
    """

    def connect(patience: float = math.inf) -> Source:
        if isinstance(target, Camera):
            return CameraSource(target)
        if photo := _photo(target):
            return photo
        media = Media(
            target,
            limit,
            start=start,
            threads=threads,
            with_tracks=with_tracks,
            with_loudness=with_loudness,
            as_live=as_live,
            rough=rough,
            patience=patience,
        )
        if media.facts.live and media.format == "hls":
            return Paced(media, stop)
        return TimedOnArrival(media) if media.facts.live and "jpeg" in media.format else media

    if start and (is_surely_live(target) or is_photo(target)):
        raise _cannot_skip(target)
    source = connect()
    if source.facts.live and start:
        raise _cannot_skip(target)
    if source.facts.live:
        return Reconnecting(source, connect, stop, limit)
    return Paced(source, stop) if as_live else source


def _cannot_skip(target: Target) -> UsageError:
    return UsageError(
        f"{name_of(target)}: --start needs a video file, not a live source or a photo"
    )


def _photo(target: Path | str) -> Source | None:
    """None for what is left to FFmpeg."""
    if not is_photo(target) and not (scheme(target) in WEB_SCHEMES and suffix_of(target) in _TILED):
        return None
    from streamsal.media.read.photos import NotAPhotoError, Photo

    try:
        if isinstance(target, Path):
            file = target.open("rb")
        else:
            from streamsal.media.read.web import Web

            file = Web(read_timeout(target)).download(target)  # type: ignore[assignment]
    except OSError as error:
        problem = explain(error)
    else:
        with suppress(NotAPhotoError):
            photo = Photo(file, name_of(target))
            photo.facts.photo = is_photo(target)  # Outputs were planned by this.
            return photo
        return None
    raise SourceError(f"{name_of(target)}: {problem}")
