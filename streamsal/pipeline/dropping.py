"""What a live frame that is dropped from a queue leaves to the one after it."""

from typing import TypeAlias

from streamsal.media.frame import Frame
from streamsal.results import Result

Done: TypeAlias = tuple[Frame, Result]

_MOST_PACKETS = 2000  # Some 40 s of sound, behind an output that has stopped.


def keep_packets(old: Frame, new: Frame) -> None:
    new.packets = (old.packets + new.packets)[-_MOST_PACKETS:]


def keep_cut(old: Done, new: Done) -> None:
    new[1].cut |= old[1].cut


def keep_news(old: Done, new: Done) -> None:
    keep_packets(old[0], new[0])
    keep_cut(old, new)
