"""Opens a file or an address with FFmpeg, and says plainly why when it cannot."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import IO

import av
from av.container import InputContainer
from av.stream import Disposition

from streamsal.core.geometry import MAX_PIXELS, size_problem
from streamsal.errors import SourceError, cause
from streamsal.media.addresses import LIVE_SCHEMES, scheme
from streamsal.media.read.request import name_of

_STANDARD_INPUT = "fd:"  # Unlike pipe:, it can seek in a redirected file.
_OPEN_TIMEOUT = 7.0  # seconds, for connecting and again for probing
_LIVE_READ_TIMEOUT = 4.0
_WEB_READ_TIMEOUT = 10.0
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would draw text files as video.
# Decoders pad frames, so their own guard is looser than the limit that we state.
DECODER_OPTIONS = {"max_pixels": str(MAX_PIXELS + 2**21)}
_NOT_VIDEO = "not a video or a photo, or damaged beyond reading"
_CAUSES: list[tuple[type[Exception], str]] = [
    (av.HTTPUnauthorizedError, "wrong user name or password"),
    (av.HTTPForbiddenError, "access denied; check the password"),
    (av.HTTPNotFoundError, "the server has no such stream (404 not found)"),
    (ConnectionRefusedError, "connection refused"),
    (av.ExitError, "no answer"),
    (TimeoutError, "no answer"),
    (FileNotFoundError, "no such file"),
    (IsADirectoryError, "a folder, which `batch` takes"),
    (av.InvalidDataError, _NOT_VIDEO),
    (av.EOFError, _NOT_VIDEO),
]


def explain(error: Exception) -> str:
    return next((text for kind, text in _CAUSES if isinstance(error, kind)), cause(error))


def open_container(target: Path | str) -> tuple[InputContainer, av.VideoStream]:
    options, timeout = dict(DECODER_OPTIONS), None
    if isinstance(target, Path):
        if target.is_file() and not target.stat().st_size:
            raise SourceError(f"{target}: the file is empty")
        address = f"file:{target}"
        options["pattern_type"] = "none"  # A % in a photo's name is not a frame number.
    elif target == "-":
        address = _STANDARD_INPUT
    else:
        address, live = target, scheme(target) in LIVE_SCHEMES
        timeout = _OPEN_TIMEOUT, _LIVE_READ_TIMEOUT if live else _WEB_READ_TIMEOUT
        if live:
            options |= {"rtsp_flags": "prefer_tcp", "overrun_nonfatal": "1", "fpsprobesize": "3"}
    started = time.monotonic()
    try:
        container = _open(address, options, timeout)
    except (av.FFmpegError, OSError) as error:
        # RTSP reports a timeout as invalid data.
        timed_out = timeout and time.monotonic() - started >= _OPEN_TIMEOUT
        problem = "no answer" if timed_out else explain(error)
    else:
        found = _main_video(container)
        if not isinstance(found, str):
            return container, found
        problem = found
        container.close()
    # Raised out here so that FFmpeg's error, which holds the whole address, is not chained to it.
    raise SourceError(f"{name_of(target)}: {problem}")


def _open(
    address: str, options: dict[str, str], timeout: tuple[float, float] | None
) -> InputContainer:
    container = av.open(address, "r", options=options, timeout=timeout)
    out_of_reach = "mp4" in container.format.name and any(
        video.codec_context and not video.codec_context.pix_fmt for video in container.streams.video
    )
    if not out_of_reach or not (scheme(address) in ("http", "https") or address == _STANDARD_INPUT):
        return container
    # The index came after the pictures, and there is no going back without a copy on disk.
    container.close()
    if address == _STANDARD_INPUT:
        raise OSError("an MP4 with its index at the end cannot be piped; give its path")
    return av.open(_downloaded(address), "r", options=DECODER_OPTIONS)


def _downloaded(address: str) -> IO[bytes]:
    from http.client import HTTPException  # Here, as few runs need them and they load slowly.
    from urllib.request import urlopen

    copy = tempfile.TemporaryFile()  # noqa: SIM115  (The container keeps it.)
    try:
        with urlopen(address, timeout=_WEB_READ_TIMEOUT) as response:
            shutil.copyfileobj(response, copy)
    except (OSError, ValueError, HTTPException):
        raise OSError("the server cannot seek, and the download failed; fetch it first") from None
    copy.seek(0)
    return copy


def _main_video(container: InputContainer) -> av.VideoStream | str:
    """The stream that a player would show, or why there is none."""
    extras = Disposition.attached_pic | Disposition.timed_thumbnails
    videos = [video for video in container.streams.video if not video.disposition & extras]
    if container.format.name in _TEXT_FORMATS:
        return _NOT_VIDEO
    if not videos:
        return "audio only, with no video" if container.streams.audio else _NOT_VIDEO
    videos = [video for video in videos if video.codec_context is not None]
    if not videos:
        return "its video is damaged, or in a codec that FFmpeg does not know"
    video = max(
        videos,
        key=lambda v: (
            v.frames != 1,
            bool(v.disposition & Disposition.default),
            v.codec_context.width * v.codec_context.height,
        ),
    )
    return size_problem((video.codec_context.width, video.codec_context.height)) or video
