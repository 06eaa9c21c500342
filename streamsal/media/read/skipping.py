"""Reaches a later start without decoding all that lies before it.

Seeking would lose count of the frames and of any jumps of the clock, and pipes cannot do it.
Packets are cheap to read, so they are read and counted instead.
"""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import av
import numpy as np

# In these, a packet is one frame, and has the time at which that frame is shown.
_FORMATS = ("mov", "matroska", "mpegts", "flv")
_CODECS = ("h264", "hevc", "vp9", "av1", "prores")
_PROGRESSIVE = (0, 1)  # FFmpeg's field orders. A field may have a packet to itself.
_GOPS = 2  # The frames that follow a keyframe may still lean on the GOP before it.
_MOST_HELD = 2**27  # bytes


class Shortcut:
    def __init__(self, ticks: int) -> None:
        """The start is `ticks` after the first frame, whose time is to be put in `first`."""
        self._ticks = ticks
        self.first: int | None = None
        self._times = array("q")  # of each packet up to the start
        self._jumped = False

    @staticmethod
    def suits(layout: str, video: av.VideoStream) -> bool:
        context = video.codec_context
        plain = context.codec.canonical_name in _CODECS and context.field_order in _PROGRESSIVE
        return plain and layout in _FORMATS

    def frames_before(self, ticks: int | None, decoded: int) -> int:
        """Of the frame at `ticks`, which is at the start or just past it, and follows `decoded`."""
        if not self._jumped or ticks is None:
            return decoded
        times = np.array(self._times)
        return int(np.count_nonzero((times >= self.first) & (times < ticks)))

    def needed(self, packets: Iterator[Any]) -> Iterator[Any]:
        """`packets` less whole GOPs before the start. None stands for those left out."""
        gops: deque[list[Any]] = deque([[]])
        held, packets = 0, self._noted(packets)
        for packet in packets:
            if self.first is None:
                yield packet
                continue
            is_early = packet.pts is not None and packet.pts < self.first + self._ticks
            if is_early and packet.is_keyframe:
                gops.append([])
            if len(gops) > _GOPS:
                held -= sum(each.size for each in gops.popleft())
                self._jumped = True
            gops[-1].append(packet)
            held += packet.size
            if not is_early or held > _MOST_HELD:
                break
        yield from chain([None] * self._jumped, *gops, packets)

    def _noted(self, packets: Iterable[Any]) -> Iterator[Any]:
        for packet in packets:
            shown = packet.pts is not None and not packet.is_discard
            if shown and (self.first is None or packet.pts <= self.first + self._ticks):
                self._times.append(packet.pts)
            yield packet
