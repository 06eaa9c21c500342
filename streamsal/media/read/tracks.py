"""Sets a source's audio and subtitles aside, on its timeline, for the frames to carry."""

import math
from collections import deque
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from av.container import InputContainer
from av.stream import Disposition

from streamsal.media.framing import adts_duration, sniff_codec
from streamsal.media.read.loudness import Meter
from streamsal.media.timeline import Lane, Timeline
from streamsal.media.tracks import Coding, Track, TrackPacket, fraction

TRANSPORT_STREAMS = ("mpegts", "hls", "mpeg")
_PRE_ROLL = Fraction(1, 10)  # Seconds of audio before the start that a decoder may need.
_MOST_LIVE_PACKETS = 2000  # Some 40 s, in case video keeps coming but never decodes.


@dataclass
class _Reading:
    number: int
    time_base: Fraction
    coding: Coding
    lane: Lane
    end: Fraction  # of the latest packet read, on the source's clock
    waiting: deque[tuple[TrackPacket, float | None]] = field(default_factory=deque)


class TrackReader:
    def __init__(
        self,
        container: InputContainer,
        timeline: Timeline,
        origin: Fraction,
        live: bool,
        start: float,
        keeps: bool,
    ) -> None:
        """Only if it `keeps` them can packets be taken, and none from well before `start`."""
        self._timeline, self._origin, self._keeps = timeline, origin, keeps
        self._wanted_from = float(origin) + start - 1 if start else -math.inf
        self._transport = container.format.name in TRANSPORT_STREAMS
        steady = not (live or self._transport or container.format.name == "flv")
        self._placed: deque[TrackPacket] = deque(maxlen=_MOST_LIVE_PACKETS if live else None)
        self._readings: dict[int, _Reading] = {}
        self.tracks: list[Track] = []
        for stream in container.streams:
            if stream.type in ("audio", "subtitle") and stream.codec_context and stream.time_base:
                track, lane = Track(stream, steady), Lane(audible=stream.type == "audio")
                coding, time_base = Coding(track, track.codec), fraction(stream.time_base)
                self._readings[stream.index] = _Reading(
                    len(self.tracks), time_base, coding, lane, origin
                )
                self.tracks.append(track)
        self._meter: Meter | None = None
        self._metered = -1

    def meter(self, live: bool) -> Meter | None:
        """Has the track that a player would choose measured, if there is one."""
        audible = [n for n, track in enumerate(self.tracks) if track.kind == "audio"]
        if audible:
            chosen = (
                n for n in audible if self.tracks[n].template.disposition & Disposition.default
            )
            self._meter, self._metered = Meter(live), next(chosen, audible[0])
        return self._meter

    def __contains__(self, stream_index: object) -> bool:
        return stream_index in self._readings

    def read(self, packet: Any) -> None:
        reading, data = self._readings[packet.stream_index], bytes(packet)
        start = reading.end if packet.pts is None else packet.pts * reading.time_base
        duration = (packet.duration or 0) * reading.time_base
        if self._transport and reading.lane.audible and (codec := sniff_codec(data)):
            if reading.coding.track.codec.startswith(("aac", "mp", "ac3", "eac3")):
                reading.coding = Coding(reading.coding.track, codec)
            if codec == reading.coding.codec == "aac":
                # Only the first frame of a group is stamped. FFmpeg spaces the rest by the rate
                # that the track began with.
                duration = adts_duration(data) or duration
                start = reading.end if packet.pos is None else start
        elif not reading.coding.track.steady and packet.has_sidedata("new_extradata"):
            extradata = bytes(packet.get_sidedata("new_extradata"))
            reading.coding = replace(reading.coding, extradata=extradata)
        reading.end = start + duration
        if not (packet.is_discard and start > self._origin):
            read = TrackPacket(reading.number, data, start, duration, reading.coding)
            reading.waiting.append((read, self._timeline.now))
            self._place(reading, last=False)

    def catch_up(self, last: bool = False) -> None:
        """Places the packets that were waiting for more video to be read."""
        for reading in self._readings.values():
            self._place(reading, last)

    def take(self, delay: Fraction) -> list[TrackPacket]:
        """The packets so far, counted from the source's start and then `delay` seconds later."""
        shift = delay - self._origin
        taken = [replace(p, stamp=p.stamp + shift) if shift else p for p in self._placed]
        self._placed.clear()
        return [self._from_zero(p) for p in taken if p.stamp + p.duration > -_PRE_ROLL]

    def _from_zero(self, packet: TrackPacket) -> TrackPacket:
        """A subtitle that is up already must not push the start of a recording back."""
        if packet.stamp >= 0 or packet.coding.track.kind == "audio":
            return packet
        return replace(
            packet, stamp=Fraction(0), duration=max(packet.duration + packet.stamp, Fraction(0))
        )

    def _place(self, reading: _Reading, last: bool) -> None:
        while reading.waiting:
            packet, read_at = reading.waiting[0]
            stamp = self._timeline.place(reading.lane, packet.stamp, packet.duration, read_at, last)
            if stamp is None:
                return
            reading.waiting.popleft()
            if float(stamp) + float(packet.duration) < self._wanted_from:
                continue
            packet = packet if stamp is packet.stamp else replace(packet, stamp=stamp)
            if self._keeps:
                self._placed.append(packet)
            if self._meter and reading.number == self._metered:
                self._meter.hear(packet)
