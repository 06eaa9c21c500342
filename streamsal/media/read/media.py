"""Anything that FFmpeg reads: a video, a pipe or one connection to an address."""

import math
import time
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av

from streamsal.core.geometry import MAX_PIXELS, size_problem
from streamsal.errors import DamagedSourceError, SourceError
from streamsal.media.colour import Colour
from streamsal.media.frame import Frame
from streamsal.media.orientation import Orientation
from streamsal.media.read.base import LIVE_TIME_BASE, Frames, Source
from streamsal.media.read.container import explain, open_container, read_timeout
from streamsal.media.read.decoder import Decoder
from streamsal.media.read.deinterlace import deinterlaced
from streamsal.media.read.describing import describe, format_of, is_cut_short, other_streams, trim
from streamsal.media.read.skipping import Shortcut
from streamsal.media.read.tracks import TRANSPORT_STREAMS, TrackReader
from streamsal.media.timeline import FrameClock, Timeline
from streamsal.media.tracks import TrackPacket, fraction

_INTERLEAVING = 2  # Seconds by which audio may lie behind video in a file.
_ROUNDING = 1e-6  # seconds
# A longer silence of every track is a jump of the clock. A live one is measured against real time.
_LONGEST_GAP, _LONGEST_LIVE_GAP = 10.0, 2.0


class Media(Source):
    def __init__(
        self,
        target: Path | str,
        limit: float = math.inf,
        *,
        start: float = 0.0,
        threads: int = 1,
        with_tracks: bool = False,
        with_loudness: bool = False,
        as_live: bool = False,
        rough: bool = False,
        patience: float = math.inf,
    ) -> None:
        """Takes the options of `open_source`, and the `patience` of `open_container`."""
        self._container, self._video = container, video = open_container(target, patience)
        self._target, self._start, self._damage = target, start, ""
        self._end = 0.0  # of the latest packet in any stream, on the source's clock
        self._packets_read = 0
        self._begun = self._enough = False
        self._first = self._skipped = Fraction(0)  # the stamps of frame 0, and of that at `start`
        self.format = format_of(container)
        self._time_base = fraction(video.time_base) or LIVE_TIME_BASE
        self.facts = facts = describe(target, container, video)
        # Of a live source, `Reconnecting` counts the time across connections.
        self._until = math.inf if facts.live else start + limit - _ROUNDING * bool(start)
        skips = start and Shortcut.suits(self.format, video)
        self._shortcut = Shortcut(round(start / self._time_base)) if skips else None
        self._decoder = Decoder(video, threads, facts.live, rough)
        origin = self._origin = Fraction(container.start_time or 0, av.time_base)
        self._clock = FrameClock(origin, self._time_base)
        # In other containers a gap is meant, as in a recording of a screen that stood still.
        gap = _LONGEST_GAP if self.format in TRANSPORT_STREAMS else math.inf
        gap = _LONGEST_LIVE_GAP if facts.live else gap
        self._timeline = Timeline(self._time_base, facts.rate, gap)
        # Sound has a say in where a jump lands, so it is followed even if no output wants it.
        self._tracks = None
        if with_tracks or with_loudness or gap < math.inf:
            timeline = self._timeline
            self._tracks = TrackReader(container, timeline, origin, facts.live, start, with_tracks)
        urgent = facts.live or (as_live and target == "-")  # A file can be read ahead at once.
        self._meter = self._tracks.meter(urgent) if self._tracks and with_loudness else None
        if self._tracks and with_tracks:
            facts.tracks = self._tracks.tracks
            facts.other_streams = other_streams(video, facts, self._tracks)
        trim(facts, start, limit)

    def frames(self) -> Frames:
        index, reached = 0, 0.0
        with self._container:
            for decoded in deinterlaced(self._decode()):
                if problem := size_problem((decoded.width, decoded.height)):
                    raise SourceError(f"{self.facts.name}: {problem}")
                duration = decoded.duration * self._time_base or 1 / self.facts.rate
                stamp = self._clock.stamp(self._ticks(decoded), duration)
                if not index:
                    self._first = stamp
                    if self._shortcut:
                        self._shortcut.first = decoded.pts
                reached = float(stamp - self._first)
                if reached >= self._until or (self.facts.photo and index):
                    self._enough = True
                    continue
                if reached + _ROUNDING >= self._start:
                    if not self._begun and self._start:
                        self._skipped = stamp
                        if self._shortcut:
                            index = self._shortcut.frames_before(decoded.pts, index)
                    self._begun = True
                    yield self._frame(decoded, index, reached, stamp, duration)
                index += 1
            read = self._target, self._video, self.facts.rate, self._packets_read, self._end
            if not (self._enough or self._damage) and is_cut_short(*read):
                self._damage = "it ends early"
        self.facts.last_packets += self._packets(last=True)
        self._check_end(index, reached)

    def _check_end(self, count: int, reached: float) -> None:
        """Raises unless all that was wanted is read. The last of `count` frames is at `reached`."""
        if self.facts.live or not count:
            hint = f"no frame decodes; it is damaged or past the limit of {MAX_PIXELS} pixels"
            reason = (self._damage or "the stream ended") if self.facts.live else hint
            raise SourceError(f"{self.facts.name}: {reason}")
        if not self._begun:
            nearest = "the next is" if self._enough else "its last is"
            raise SourceError(
                f"{self.facts.name}: no frame at {self._start:g} s; {nearest} at {reached:.2f} s"
            )
        if self._damage:
            raise DamagedSourceError(
                f"{self.facts.name}: damaged ({self._damage}); frames read: {count}"
            )

    def _decode(self) -> Iterator[av.VideoFrame]:
        packets = self._video_packets()
        if self._meter:
            packets = self._meter.behind_sound(packets, float(1 / self.facts.rate))
        if self._shortcut:
            packets = self._shortcut.needed(packets)
        for packet in chain(packets, [None]):  # None flushes the decoder.
            if packet is not None and self._enough:
                continue
            if packet is not None and packet.is_corrupt and self.format != "mpegts":
                self._damage = "a frame is incomplete"  # In a transport stream, any splice is.
            try:
                frames = self._decoder.decode(packet)
            except av.FFmpegError:
                # A recording that starts between keyframes is not damaged.
                if self._begun and not self._enough:
                    self._damage = "some frames do not decode"
                continue
            for frame in frames:
                if frame.is_corrupt and (self._begun or not self._start) and not self._enough:
                    self._damage = "some frames have errors"
                frame.time_base = self._time_base
                yield frame

    def _video_packets(self) -> Iterator[Any]:
        """Other tracks are set aside on the way."""
        live, patience = self.facts.live, read_timeout(self._target)
        waiting_since, give_up_at = time.monotonic(), math.inf
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                if packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    self._end = max(self._end, end)
                waited = time.monotonic() - waiting_since if live else 0.0
                is_video = packet.stream is self._video
                if is_video:
                    # A wait for the next segment of a playlist is no pause in what it shows.
                    self._timeline.place_video(packet, 0.0 if self.format == "hls" else waited)
                elif waited > patience:
                    raise OSError("the video has stalled")
                elif self._tracks and packet.stream_index in self._tracks:
                    self._tracks.read(packet)
                if self._enough:
                    reached = self._timeline.now or self._end
                    give_up_at = min(give_up_at, reached + _INTERLEAVING)
                    if not self.facts.tracks or reached > give_up_at:
                        return
                elif is_video:
                    self._packets_read += 1
                    yield packet
                    waiting_since = time.monotonic()
        except (av.FFmpegError, OSError) as error:
            self._damage = explain(error)

    def _packets(self, last: bool = False) -> list[TrackPacket]:
        if self._tracks:
            self._tracks.catch_up(last)
        if not (self._tracks and self.facts.tracks):
            return []
        zero = self._first - self._skipped
        taken = self._tracks.take(self._clock.delay - self._skipped)
        return [packet for packet in taken if float(packet.stamp - zero) < self._until]

    def _ticks(self, decoded: av.VideoFrame) -> int | None:
        # AVI stores no display times, and FFmpeg's guesses come out of order with B-frames.
        return decoded.dts if self.format == "avi" else decoded.pts

    def _frame(
        self, decoded: av.VideoFrame, index: int, at: float, stamp: Fraction, duration: Fraction
    ) -> Frame:
        frame = Frame(decoded, index, at, stamp - self._skipped, duration)
        frame.orientation, frame.colour = Orientation.of(decoded), Colour.of(decoded)
        aspect = self._decoder.pixel_aspect(decoded)
        frame.pixel_aspect = 1 / aspect if frame.orientation.transpose else aspect
        frame.packets = self._packets()
        if self._meter:
            start = float(stamp) - float(self._clock.delay) + float(self._origin)
            frame.loudness = self._meter.loudness(start, float(duration))
        if self.facts.live:
            frame.captured = time.monotonic()
        frame.flatten_alpha()
        return frame
