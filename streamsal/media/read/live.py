"""What makes a source live: it keeps real time, and it comes back after a fault."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from math import inf

from streamsal.errors import SourceError
from streamsal.media.frame import Frame
from streamsal.media.pace import Pace
from streamsal.media.read.base import Frames, Source
from streamsal.media.tracks import Track, TrackPacket

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 2.0  # seconds between attempts
log = logging.getLogger(__name__)


class Paced(Source):
    """Delivers a file, or a stream that arrives in segments, as a camera would."""

    def __init__(self, source: Source, stop: threading.Event) -> None:
        self._source, self._stop = source, stop
        self.facts = replace(source.facts, live=True)

    def frames(self) -> Frames:
        pace = Pace(self._stop.wait)
        with closing(self._source.frames()) as frames:
            for frame in frames:
                pace.until(frame.time)
                frame.captured = time.monotonic()
                yield frame


class TimedOnArrival(Source):
    """For HTTP MJPEG, which FFmpeg stamps at 25 fps whatever its rate."""

    def __init__(self, source: Source) -> None:
        self._source, self.facts = source, source.facts

    def frames(self) -> Frames:
        start = None
        with closing(self._source.frames()) as frames:
            for frame in frames:
                now = time.monotonic()
                start = start or now
                frame.time = now - start
                frame.stamp = Fraction(frame.time)
                yield frame


class Reconnecting(Source):
    """Reopens a source that fails after its first frame. Numbers and time run on across the gap."""

    def __init__(
        self, source: Source, reopen: Callable[[float], Source], stop: threading.Event, limit: float
    ) -> None:
        """`reopen` is given the seconds that are left before `limit`."""
        self._source: Source | None = source
        self._reopen, self._stop, self._limit = reopen, stop, limit
        self.facts = source.facts
        self._last: Frame | None = None
        self._last_arrival = 0.0
        self._wait = _FIRST_WAIT
        self._spare: list[TrackPacket] = []  # read after the last frame of a connection
        self._left_out: set[int] = set()

    def frames(self) -> Frames:
        while True:
            try:
                source = self._source or self._reopen(max(self._time_left(), _FIRST_WAIT))
                self._source = None
                yield from self._continued(source)
                break
            except SourceError as error:
                if self._last is None:
                    raise
                if self._wait == _FIRST_WAIT:
                    log.warning("%s. Reconnecting.", error)
            if self._stop.wait(self._wait) or self._time_left() <= 0:
                break
            self._wait = min(2 * self._wait, _LONGEST_WAIT)
        end = self._last.stamp + self._last.duration if self._last else 0
        self.facts.last_packets = [packet for packet in self._spare if packet.stamp < end]

    def _time_left(self) -> float:
        return self._limit - (self._last.time + self._gap() if self._last else 0)

    def _gap(self) -> float:
        return time.monotonic() - self._last_arrival

    def _continued(self, source: Source) -> Frames:
        before, gap, shift = self._last, 0.0, Fraction(0)
        places: dict[int, int] = {}

        def moved(packets: list[TrackPacket]) -> list[TrackPacket]:
            return [
                replace(packet, track=places[packet.track], stamp=packet.stamp + shift)
                for packet in packets
                if packet.track in places
            ]

        try:
            with closing(source.frames()) as frames:
                for frame in frames:
                    if not frame.index:
                        places = self._places(source.facts.tracks)
                        if before:
                            gap, self._wait = self._gap(), _FIRST_WAIT
                            shift = before.stamp + Fraction(gap) - frame.stamp
                            log.info("%s is back after %.1f s.", self.facts.name, gap)
                    if before:
                        frame.index += before.index + 1
                        frame.time += before.time + gap
                        frame.stamp += shift
                        earlier = [packet for packet in self._spare if packet.stamp < frame.stamp]
                        frame.packets, self._spare = earlier + moved(frame.packets), []
                    if frame.time >= self._limit:
                        self._spare += frame.packets
                        return
                    # A decoder gives up its last frames only when a stall ends the connection.
                    due = self._last_arrival + frame.time - self._last.time if self._last else inf
                    self._last, self._last_arrival = frame, min(time.monotonic(), due)
                    yield frame
        finally:
            self._spare += moved(source.facts.last_packets)
            source.facts.last_packets.clear()

    def _places(self, tracks: list[Track]) -> dict[int, int]:
        """For each track of a connection, the first connection's track that it continues."""
        free, places = dict(enumerate(self.facts.tracks)), {}
        for number, track in enumerate(tracks):
            place = next((n for n, first in free.items() if first.kind == track.kind), None)
            if place is not None:
                places[number] = place
                del free[place]
            elif number not in self._left_out:
                self._left_out.add(number)
                message = "%s is back with %s that it lacked at the start, which is left out."
                log.warning(message, self.facts.name, "sound" if track.kind == "audio" else "text")
        return places
