"""How loud a source is during each frame. Times are seconds on its timeline."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import av
import numpy as np

from streamsal.core.arrays import Map
from streamsal.media.tracks import SoundDecoder, TrackPacket

_LAG = 1.5  # by which sound may lie behind its video in a file
_MARGIN = 0.1  # for frames whose time is not quite that of their packet
_MOST_HELD = 400  # video packets, in case their clock stands still
_MOST_HEARD = 4000  # sound packets, in case no frame comes to use them up


class Meter:
    def __init__(self, live: bool) -> None:
        """If `live`, nothing waits for sound, and a frame that outruns it gets the latest."""
        self._live, self._decoder = live, SoundDecoder()
        self._waiting: deque[tuple[float, float, TrackPacket]] = deque(maxlen=_MOST_HEARD)
        self._decoded: deque[tuple[float, int, Map]] = deque()  # start, rate and samples
        self._sound_end = self._video_end = -math.inf

    def hear(self, packet: TrackPacket) -> None:
        start = float(packet.stamp)
        # Later sound would be in time only for a decoder with many threads, which runs behind.
        if self._live or start >= self._video_end - _LAG:
            self._sound_end = start + float(packet.duration)
            self._waiting.append((start, self._sound_end, packet))

    def behind_sound(self, packets: Iterable[Any], usual: float) -> Iterator[Any]:
        """Gives each video packet once its sound is heard. A frame lasts `usual` seconds."""
        held: deque[tuple[float, Any]] = deque()
        for packet in packets:
            ticks = packet.dts if packet.pts is None else packet.pts
            end = -math.inf
            if ticks is not None and not self._live:
                tick = float(packet.time_base)
                end = ticks * tick + ((packet.duration or 0) * tick or usual)
                self._video_end = max(self._video_end, end)
            held.append((end + _MARGIN, packet))
            known = max(self._sound_end, self._video_end - _LAG)
            while held and (held[0][0] <= known or len(held) > _MOST_HELD):
                yield held.popleft()[1]
        yield from (packet for _, packet in held)

    def loudness(self, start: float, duration: float) -> float | None:
        """The root mean square of all channels, from 0 to 1. Ask in order of time."""
        if self._live and start - _LAG < self._sound_end < start + duration:
            start = self._sound_end - duration
        end, squares, count = start + duration, 0.0, 0
        while self._waiting and self._waiting[0][0] < end:
            first, last, packet = self._waiting.popleft()
            if last > start - _LAG:
                self._decode(packet, first)
        while self._decoded and _end_of(*self._decoded[0]) <= start:
            self._decoded.popleft()
        for first, rate, samples in self._decoded:
            span = samples[
                max(round((start - first) * rate), 0) : max(round((end - first) * rate), 0)
            ]
            squares, count = squares + float(np.einsum("ij,ij", span, span)), count + span.size
        return min(math.sqrt(squares / count), 1) if count and math.isfinite(squares) else None

    def _decode(self, packet: TrackPacket, start: float) -> None:
        for frame in self._decoder.decode(packet):
            with suppress(ValueError, ZeroDivisionError):  # A sample format or rate of no use.
                sound = start, frame.rate, _samples(frame)
                start = _end_of(*sound)
                self._decoded.append(sound)


def _end_of(start: float, rate: int, samples: Map) -> float:
    return start + len(samples) / rate


def _samples(frame: av.AudioFrame) -> Map:
    """(samples, channels), from −1 to 1."""
    given = frame.to_ndarray()
    given = given.T if frame.format.is_planar else given.reshape(frame.samples, -1)
    if given.dtype.kind == "f":
        return given.astype(np.float32, copy=False)
    scaled = given.astype(np.float32) / np.float32(2.0 ** (8 * given.itemsize - 1))
    return scaled - np.float32(given.dtype.kind == "u")
