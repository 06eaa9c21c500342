"""How users name a source. Nothing here opens one, or imports what would."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from streamsal.core.geometry import Size, size_problem
from streamsal.errors import UsageError
from streamsal.media.addresses import LIVE_SCHEMES, redacted, scheme, shown

PHOTO_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)
VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for group in (
        "3gp asf avi dv flv gif m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts vob webm wmv",
        "264 265 h264 h265 hevc ivf mjpeg y4m",
    )
    for suffix in group.split()
)


@dataclass(frozen=True)
class Camera:
    device: int | str = 0  # an index or a device path
    size: Size | None = None
    fps: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.device, int) and not 0 <= self.device < 100:
            raise UsageError(f"a camera's index is from 0 to 99, not {self.device}")
        if self.size and (problem := size_problem(self.size)):
            raise UsageError(f"camera size {problem}")
        if self.fps is not None and not 0 < self.fps <= 1000:
            raise UsageError(f"a camera's frame rate is above 0 and up to 1000, not {self.fps}")

    def __str__(self) -> str:
        return f"camera {self.device}"


SourceLike: TypeAlias = str | os.PathLike[str] | int | Camera
Target: TypeAlias = Path | str | Camera  # Text is an address, or "-" for standard input.


def as_target(source: SourceLike) -> Target:
    if isinstance(source, Camera):
        return source
    if isinstance(source, int) or str(source).startswith(("/dev/video", "/dev/v4l/")):
        return Camera(source if isinstance(source, int) else str(source))
    if isinstance(source, str) and (source == "-" or scheme(source)):
        return source
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"a source is a path, an address or a camera, not {type(source).__name__}")
    return Path(source)


def name_of(target: Target) -> str:
    return "standard input" if target == "-" else shown(target)


def stem_of(target: Target) -> str:
    """What `{stem}` stands for."""
    if isinstance(target, Camera):
        return f"camera{Path(str(target.device)).name.removeprefix('video')}"
    if isinstance(target, Path):
        return target.stem
    if target == "-":
        return "stdin"
    host, *path = redacted(target).split("://")[1].replace("…", "").rstrip("/").split("/")
    return PurePosixPath(path[-1]).stem if path else host.replace(":", "_") or "stream"


def is_photo(target: Target) -> bool:
    return isinstance(target, Path) and target.suffix.lower() in PHOTO_SUFFIXES


def is_surely_live(target: Target) -> bool:
    """An HTTP address may be live too; only opening it tells."""
    return isinstance(target, Camera) or scheme(target) in LIVE_SCHEMES
