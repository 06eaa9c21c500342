"""What every source offers."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

from streamsal.media.frame import Frame
from streamsal.media.tracks import Track, TrackPacket

LIVE_TIME_BASE = Fraction(1, 90000)
Frames: TypeAlias = Generator[Frame, None, None]


@dataclass
class Facts:
    """What outputs need to know of a source. They stay valid once it is closed."""

    name: str
    rate: Fraction  # nominal frames a second
    time_base: Fraction = LIVE_TIME_BASE
    live: bool = False
    photo: bool = False
    duration: float | None = None
    tracks: list[Track] = field(default_factory=list)
    other_streams: list[str] = field(default_factory=list)  # described; no output carries them
    chapters: list[Any] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)  # the harmless ones
    timecode: str | None = None  # of the first frame
    location: str | None = field(default=None, repr=False)  # in ISO 6709
    location_exif: bytes | None = field(default=None, repr=False)  # the same, of a photo
    last_packets: list[TrackPacket] = field(default_factory=list)  # those after the last frame


class Source(ABC):
    """Opens when made. Raises `SourceError` if it cannot."""

    facts: Facts

    @abstractmethod
    def frames(self) -> Frames:
        """The frames in order. The source closes when this generator ends or is closed."""
