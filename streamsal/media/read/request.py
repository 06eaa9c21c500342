"""How users name a source. Nothing here opens one, or imports what would."""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from streamsal.errors import SourceError, UsageError
from streamsal.media.addresses import LIVE_SCHEMES, MISTYPED, is_mistyped, redacted, scheme, shown

PHOTO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "avif bmp heic heif hif jfif jpeg jpg png tif tiff webp".split()  # noqa: SIM905
)
VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for group in (
        "3gp asf avi dv flv gif m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts vob webm wmv",
        "264 265 apng h264 h265 hevc ivf mjpeg y4m",
    )
    for suffix in group.split()
)
_NUMBERED = re.compile(r"([^%]*)(%\d{0,2}d)([^%]*)")


@dataclass(frozen=True)
class Camera:
    device: int | str = 0  # an index or a device path
    size: tuple[int, int] | None = None
    fps: float | None = None

    def __post_init__(self) -> None:
        from streamsal.core.geometry import size_problem  # Here, as --help must not load NumPy.

        if isinstance(self.device, int) and not 0 <= self.device < 100:
            raise UsageError(f"a camera's index is from 0 to 99, not {self.device}")
        if self.size and (problem := size_problem(self.size)):
            raise UsageError(f"camera size {problem}")
        if self.fps is not None and not 0 < self.fps <= 1000:
            raise UsageError(f"a camera's frame rate is above 0 and up to 1000, not {self.fps}")

    def __str__(self) -> str:
        return f"camera {shown(self.device)}"


class NamedAddress(str):
    """An address that, less its secrets, could not be told from another of the same run."""

    name: str
    stem: str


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
    if is_mistyped(source) and not numbered_files(Path(source)):
        # Refused here, before its secrets can reach a message or the name of an output.
        raise SourceError(f"a source is no file, and looks like a mistyped address: {MISTYPED}")
    return Path(source)


def name_of(target: Target) -> str:
    if isinstance(target, NamedAddress):
        return target.name
    return "standard input" if target == "-" else shown(target)


def stem_of(target: Target) -> str:
    """What `{stem}` stands for."""
    if isinstance(target, Camera):
        return f"camera{Path(str(target.device)).name.removeprefix('video')}"
    if isinstance(target, Path | NamedAddress):
        return target.stem
    if target == "-":
        return "stdin"
    host, *path = redacted(target).split("://")[1].replace("…", "").rstrip("/").split("/")
    return PurePosixPath(path[-1]).stem if path else host.replace(":", "_") or "stream"


def path_of(target: Target, folder: Path | None) -> str:
    """What `{path}` stands for, given the folder in which the source was found."""
    if not isinstance(target, Path):
        return stem_of(target)
    return str(target.relative_to(folder)) if folder else target.name


def is_photo(target: Target) -> bool:
    """Whether this is a file of one frame."""
    if not isinstance(target, Path) or not has_photo_suffix(target):
        return False
    return not _is_animated(target) and not numbered_files(target)


def has_photo_suffix(target: Target) -> bool:
    return isinstance(target, Path) and suffix_of(target) in PHOTO_SUFFIXES


def suffix_of(target: Path | str) -> str:
    """In small letters; of an address, that of its path."""
    path = target if isinstance(target, Path) else PurePosixPath(re.split("[?#]", target)[0])
    return path.suffix.lower()


def numbered_files(target: Target) -> dict[int, Path]:
    """By number, the files that a name such as f%03d.png stands for if no file has that name."""
    parts = _NUMBERED.fullmatch(target.name) if isinstance(target, Path) else None
    if not parts or not isinstance(target, Path) or os.path.lexists(target):
        return {}
    before, digits, after = parts.groups()
    pattern = re.compile(f"{re.escape(before)}([0-9]+){re.escape(after)}")
    width = int(digits[1:-1] or 0)
    return {
        int(found[1]): file
        for file in target.parent.glob("*")
        if (found := pattern.fullmatch(file.name)) and found[1] == f"{int(found[1]):0{width}}"
    }


def _is_animated(path: Path) -> bool:
    """By the header of a WebP, an AVIF or a PNG."""
    if suffix_of(path) not in (".webp", ".avif", ".png") or not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            head = file.read(21)
            if not head.startswith(b"\x89PNG"):
                animated_webp = head[8:16] == b"WEBPVP8X" and int.from_bytes(head[20:]) & 2
                return bool(animated_webp) or head[4:12] == b"ftypavis"
            file.seek(8)
            while (chunk := file.read(8))[4:] not in (b"acTL", b"IDAT", b""):
                file.seek(int.from_bytes(chunk[:4]) + 4, os.SEEK_CUR)
            return chunk[4:] == b"acTL" and int.from_bytes(file.read(4)) > 1
    except OSError:  # Opening it as a source will say why.
        return False


def is_surely_live(target: Target) -> bool:
    """An HTTP address may be live too; only opening it tells."""
    return isinstance(target, Camera) or scheme(target) in LIVE_SCHEMES
