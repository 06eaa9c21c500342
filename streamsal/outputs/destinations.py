"""Where each output goes, once the placeholders in its path are filled in."""

import os
import re
from dataclasses import dataclass, field
from itertools import count, takewhile
from pathlib import Path
from typing import Self

from streamsal.errors import UsageError
from streamsal.media.addresses import shown
from streamsal.outputs.sizes import Scale

HEIGHT, TIME = "{height}", "{time}"
_GUARD = "\uffff"  # No character at all, by Unicode's promise.
_OFFSET = r"\d{2,}-[0-5]\d-[0-5]\d"


def guarded(text: str) -> str:
    """A source's name, in a form in which no part of it can pass for a placeholder."""
    return re.sub(r"\{(?=height\}|time\})", "{" + _GUARD, text)


def unguarded(text: str) -> str:
    return text.replace(_GUARD, "")


def offset_label(seconds: float) -> str:
    """Hours, minutes and seconds."""
    return f"{int(seconds // 3600):02}-{int(seconds // 60 % 60):02}-{int(seconds % 60):02}"


@dataclass(frozen=True)
class Series:
    """The names of a video's segments: by their time in a recording, and by number in HLS."""

    folder: Path
    before: str
    after: str
    numbered: bool

    @classmethod
    def beside(cls, playlist: Path) -> Self:
        """A playlist holds these names as addresses, so they keep to what needs no escaping."""
        return cls(playlist.parent, re.sub(r"[^\w.-]", "_", playlist.stem) + "-", ".ts", True)

    @property
    def first(self) -> Path:
        return self.path(0 if self.numbered else offset_label(0))

    def path(self, label: str | int) -> Path:
        label = label if isinstance(label, str) else f"{label:05}"
        return self.folder / f"{self.before}{label}{self.after}"

    def existing(self) -> list[Path]:
        """Those of an earlier run. A live recording's, named by the date, are never among them."""
        if self.numbered or not self.first.is_file():
            paths = list(takewhile(Path.is_file, map(self.path, count()))) * self.numbered
        else:
            name = re.compile(re.escape(self.before) + _OFFSET + re.escape(self.after))
            paths = [self.folder / each for each in os.listdir(self.folder) if name.fullmatch(each)]
        return [path for path in paths if path.is_file() and not path.is_symlink()]


@dataclass(frozen=True)
class Destination:
    """One file, folder, series of segments or address, at one size."""

    kind: str  # its field of `Outputs`
    target: Path | str = field(repr=False)  # Text is an address, or "-" for standard output.
    scale: Scale | None = None
    series: Series | None = None

    @classmethod
    def of(cls, kind: str, target: Path | str, scale: Scale | None, video: bool) -> Self:
        text = str(target).replace(HEIGHT, str(scale.height)) if scale else str(target)
        if not isinstance(target, Path):
            return cls(kind, text, scale)
        path, series = Path(unguarded(text)), None
        if TIME in text:
            before, found, after = Path(text).name.partition(TIME)
            if not found or text.count(TIME) > 1:
                raise UsageError(f"{path}: {TIME} belongs once in the file's name, not in a folder")
            series = Series(path.parent, unguarded(before), unguarded(after), numbered=False)
        elif video and is_playlist(path):
            series = Series.beside(path)
        return cls(kind, path, scale, series)

    @property
    def name(self) -> str:
        return "standard output" if self.target == "-" else shown(self.target)

    @property
    def path(self) -> Path:
        """Of a file or a folder; of a recording in segments, that of the first."""
        return self.series.first if self.series and not self.series.numbered else Path(self.target)


def is_playlist(target: Path | str) -> bool:
    return isinstance(target, Path) and target.suffix.lower() == ".m3u8"
