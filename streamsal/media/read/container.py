"""Opens a file or an address with FFmpeg, and says plainly why when it cannot."""

import errno
import math
import time
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from streamsal.core.geometry import MAX_PIXELS, size_problem
from streamsal.errors import SourceError, cause
from streamsal.media.addresses import LIVE_SCHEMES, TLS_SCHEMES, WEB_SCHEMES, scheme
from streamsal.media.read.request import name_of, numbered_files, suffix_of
from streamsal.media.tls import certificate_problem, tls_options
from streamsal.media.tracks import fraction

_STANDARD_INPUT = "fd:"  # Unlike pipe:, it can seek in a redirected file.
_OPEN_TIMEOUT = 7.0  # seconds, for connecting and again for probing
_LIVE_READ_TIMEOUT = 4.0
_WEB_READ_TIMEOUT = 10.0
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would draw text files as video.
# Decoders pad frames, so their own guard is looser than the limit that we state.
DECODER_OPTIONS = {"max_pixels": str(MAX_PIXELS + 2**21)}
# Where a transport stream is renumbered midway, its tracks stay the same ones.
_OPTIONS = DECODER_OPTIONS | {"merge_pmt_versions": "1"}
_LIVE_OPTIONS = {"rtsp_flags": "prefer_tcp", "overrun_nonfatal": "1", "fpsprobesize": "3"}
_NOT_VIDEO = "not a video or a photo, or damaged beyond reading"
_STATUSES = {
    401: "wrong user name or password",
    403: "access denied; check the password",
    404: "the server has no such stream (404 not found)",
}
_CAUSES: list[tuple[type[Exception], str]] = [
    (av.HTTPUnauthorizedError, _STATUSES[401]),
    (av.HTTPForbiddenError, _STATUSES[403]),
    (av.HTTPNotFoundError, _STATUSES[404]),
    (ConnectionRefusedError, "connection refused"),
    (av.ExitError, "no answer"),
    (TimeoutError, "no answer"),
    (FileNotFoundError, "no such file"),
    (IsADirectoryError, "a folder, which `batch` takes"),
    (av.InvalidDataError, _NOT_VIDEO),
    (av.EOFError, _NOT_VIDEO),
]


def explain(error: Exception) -> str:
    otherwise = _STATUSES.get(getattr(error, "status", 0), cause(error))
    return next((text for kind, text in _CAUSES if isinstance(error, kind)), otherwise)


def read_timeout(target: Path | str) -> float:
    """The seconds for which an address may send no video."""
    return _LIVE_READ_TIMEOUT if scheme(target) in LIVE_SCHEMES else _WEB_READ_TIMEOUT


def open_container(
    target: Path | str, patience: float = math.inf
) -> tuple[InputContainer, av.VideoStream]:
    """`patience` shortens the seconds that an address is given to answer."""
    started, patience = time.monotonic(), min(patience, _OPEN_TIMEOUT)
    try:
        if isinstance(target, Path):
            container = _open_file(target)
        else:
            container = _open_pipe() if target == "-" else _open_address(str(target), patience)
    except (av.FFmpegError, OSError) as error:
        # RTSP reports a timeout as invalid data.
        timed_out = scheme(target) and time.monotonic() - started >= patience
        problem = "no answer" if timed_out else explain(error)
        if scheme(target) in TLS_SCHEMES and error.errno == errno.EIO:
            problem = certificate_problem(str(target)) or problem
    else:
        found = _main_video(container)
        if not isinstance(found, str):
            return container, found
        problem = found
        container.close()
    # Raised out here so that FFmpeg's error, which holds the whole address, is not chained to it.
    raise SourceError(f"{name_of(target)}: {problem}")


def _open_file(path: Path) -> InputContainer:
    if path.is_file() and not path.stat().st_size:
        raise OSError("the file is empty")
    if numbered := numbered_files(path):
        pattern = Path(str(path.parent).replace("%", "%%"), path.name)
        first = {"start_number": str(min(numbered))}
        return av.open(f"file:{pattern}", "r", "image2", options=_OPTIONS | first)
    # A % in the name of a file is not a frame number.
    return av.open(f"file:{path}", "r", options=_OPTIONS | {"pattern_type": "none"})


def _open_pipe() -> InputContainer:
    container = av.open(_STANDARD_INPUT, "r", options=_OPTIONS)
    if _is_out_of_reach(container):
        container.close()
        raise OSError("an MP4 with its index at the end cannot be piped; give its path")
    return container


def _open_address(address: str, patience: float) -> InputContainer:
    timeout = patience, read_timeout(address)
    options = _OPTIONS | (_LIVE_OPTIONS if scheme(address) in LIVE_SCHEMES else {})
    if scheme(address) not in WEB_SCHEMES:
        options |= tls_options() if scheme(address) in TLS_SCHEMES else {}
        return av.open(address, "r", options=options, timeout=timeout)

    from streamsal.media.read.web import Web

    if scheme(address) == "http" or suffix_of(address) != ".m3u8":
        try:  # A plain address may lead on to a secure one.
            container = av.open(address, "r", options=options | tls_options(), timeout=timeout)
        except (av.InvalidDataError, av.EOFError, OSError) as error:
            # It may yet be a playlist, which FFmpeg knew by its type but could not follow.
            refused = isinstance(error, OSError) and error.errno != errno.EIO
            if refused or not Web(patience).is_playlist(address):
                raise
        else:
            if not _is_out_of_reach(container):
                return container
            container.close()
            return av.open(Web(_WEB_READ_TIMEOUT).download(address), "r", options=_OPTIONS)
    # FFmpeg can keep only its own connections open.
    options |= {"http_persistent": "0", "http_multiple": "0"}
    fetch = Web(_OPEN_TIMEOUT).open_part
    return av.open(address, "r", "hls", options=options, timeout=timeout, io_open=fetch)


def _is_out_of_reach(container: InputContainer) -> bool:
    """Whether the index came after the frames, with no way back to them."""
    return "mp4" in container.format.name and any(
        video.codec_context and not video.codec_context.pix_fmt for video in container.streams.video
    )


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
            not any(_holds_stills(v, other) for other in videos),
            bool(v.disposition & Disposition.default),
            v.codec_context.width * v.codec_context.height,
        ),
    )
    return size_problem((video.codec_context.width, video.codec_context.height)) or video


def _holds_stills(video: av.VideoStream, beside: av.VideoStream) -> bool:
    """A phone stores a few large stills beside the video of a motion photo."""
    rate, other_rate = fraction(video.average_rate), fraction(beside.average_rate)
    few = 0 < video.frames <= min(beside.frames / 4, 8)
    return video.frames == 1 or few or (0 < rate <= 2 and 4 * rate <= other_rate)
