"""The names that outputs have while they are unfinished, and those of numbered frames."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

FRAME_NAME = re.compile(r"([0-9]{5}|[1-9][0-9]{5,})\.png")
FIRST_FRAME = "00000.png"
_LONGEST_DROP = 10_000  # frames
_DESCRIPTOR = re.compile(r"/dev/(?:fd/(\d+)|std(out|err))|/proc/self/fd/(\d+)")
_MOST_LINKS = 40


def partial_names(path: Path) -> Iterator[Path]:
    """NAME.partial.EXT, NAME.2.partial.EXT and so on."""
    for number in count(1):
        stem = path.stem if number == 1 else f"{path.stem}.{number}"
        yield path.with_name(f"{stem}.partial{path.suffix}")


def is_partial(path: Path) -> bool:
    return path.name.endswith(".partial") or path.stem.endswith(".partial")


def claim_partial(path: Path, make: Callable[[Path], None]) -> Path:
    """The first of the partial names that `make` finds free. What has the others is not ours."""
    names = partial_names(path)
    while True:
        try:
            make(name := next(names))
        except FileExistsError:
            continue
        return name


def frames_in(folder: Path) -> list[Path]:
    """In order. A number far past the rest, such as a date, is not that of a frame."""
    names = os.listdir(folder) if folder.is_dir() else []
    frames, reach = [], 99_999
    for number in sorted(int(name[:-4]) for name in names if FRAME_NAME.fullmatch(name)):
        path = folder / frame_name(number)
        if number <= reach and not path.is_symlink() and not path.is_dir():
            frames.append(path)
            reach = max(reach, number + _LONGEST_DROP)
    return frames


def frame_name(number: int) -> str:
    return f"{number:05}.png"


def descriptor_of(path: Path) -> int | None:
    """1 for /dev/stdout or a link to it, and so on. Opened afresh, its file would be emptied."""
    for _ in range(_MOST_LINKS):
        if found := _DESCRIPTOR.fullmatch(os.path.abspath(path)):
            return {"out": 1, "err": 2}.get(found[2]) or int(found[1] or found[3])
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def is_device(path: Path) -> bool:
    """A pipe or a device is written in place, and holds nothing that could be lost."""
    special = path.exists() and not path.is_file() and not path.is_dir()
    return special or descriptor_of(path) is not None
