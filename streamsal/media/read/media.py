"""Anything that FFmpeg reads: a video, a photo, a pipe or one connection to an address."""

import math
import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from streamsal.core.geometry import MAX_PIXELS, size_problem
from streamsal.errors import DamagedSourceError, SourceError
from streamsal.media.addresses import LIVE_SCHEMES, scheme
from streamsal.media.colour import Colour
from streamsal.media.frame import Frame, TrackPacket
from streamsal.media.orientation import Orientation
from streamsal.media.read.base import LIVE_TIME_BASE, Facts, Frames, Source
from streamsal.media.read.container import DECODER_OPTIONS, explain, open_container
from streamsal.media.read.deinterlace import deinterlaced
from streamsal.media.read.photos import decode_tiff, is_truncated_jpeg
from streamsal.media.read.request import is_photo, name_of
from streamsal.media.tracks import Clock, Track, fraction

_PRE_ROLL = Fraction(1, 10)  # Seconds of audio before the start that a decoder may need.
_INTERLEAVING = 2  # Seconds by which audio may lie behind video in a file.
_SHORTFALL = 0.3  # Seconds by which a whole file may end before its header says.
_STATES_ITS_LENGTH = ("matroska", "mov", "flv")


class Media(Source):
    def __init__(
        self,
        target: Path | str,
        limit: float = math.inf,
        threads: int = 1,
        with_tracks: bool = False,
        rough: bool = False,
    ) -> None:
        self._container, self._video = container, video = open_container(target)
        self._limit, self._damage = limit, ""
        self._pending: list[TrackPacket] = []
        self._end = Fraction(0)  # of the latest packet in any stream
        self._packets_read = 0
        self._enough = False
        self.format = container.format.name.split(",")[0]
        self._time_base = fraction(video.time_base) or LIVE_TIME_BASE
        self._origin = Fraction(container.start_time or 0, av.time_base)
        self.facts = self._describe(target)
        if self.facts.live:
            self._limit = math.inf  # `Reconnecting` counts time across connections.
        self._first_size: tuple[int, int] | None = None
        self._clocks: dict[int, tuple[int, Clock]] = {}
        if with_tracks:
            self._list_tracks()
        decoder = video.codec_context
        decoder.options = {**DECODER_OPTIONS, "skip_loop_filter": "all" if rough else "default"}
        # With only one for each core, they wait on each other and on the reader, and cores idle.
        decoder.thread_count = 1 if self.facts.photo or threads == 1 else min(3 * threads, 16)
        decoder.thread_type = "SLICE" if self.facts.live else "AUTO"  # Frame threads add delay.

    def frames(self) -> Frames:
        clock, index, first = Clock(self._origin, self._time_base), 0, None
        with self._container:
            for decoded in deinterlaced(self._decode()):
                if problem := size_problem((decoded.width, decoded.height)):
                    raise SourceError(f"{self.facts.name}: {problem}")
                duration = decoded.duration * self._time_base or 1 / self.facts.rate
                stamp = clock.stamp(self._ticks(decoded), duration)
                first = stamp if first is None else first
                if float(stamp - first) >= self._limit or (self.facts.photo and index):
                    self._enough = True
                    continue
                yield self._frame(decoded, index, stamp, first, duration)
                index += 1
            if not self._enough and not self._damage and self._is_cut_short():
                self._damage = "it ends early"
        end = (first or 0) + self._limit
        self.facts.last_packets += [packet for packet in self._pending if packet.stamp < end]
        if self.facts.live or not index:
            hint = f"no picture decodes; it is damaged or past the limit of {MAX_PIXELS} pixels"
            reason = (self._damage or "the stream ended") if self.facts.live else hint
            raise SourceError(f"{self.facts.name}: {reason}")
        if self._damage:
            raise DamagedSourceError(
                f"{self.facts.name}: damaged ({self._damage}); frames read: {index}"
            )

    def _describe(self, target: Path | str) -> Facts:
        container, video = self._container, self._video
        endless = not container.duration and (self.format == "hls" or (container.size or 0) <= 0)
        live = scheme(target) in LIVE_SCHEMES or (
            scheme(target) is not None and (endless or self.format == "mpjpeg")
        )
        rates = (fraction(video.average_rate), fraction(video.guessed_rate), Fraction(30))
        rate = next(rate for rate in rates if rate and rate <= 1000)
        facts = Facts(name_of(target), rate, live=live, photo=is_photo(target))
        if not live:
            facts.time_base = self._time_base
            facts.chapters, facts.metadata = container.chapters(), dict(container.metadata)
            if container.duration:
                facts.duration = min(container.duration / av.time_base, self._limit)
        return facts

    def _list_tracks(self) -> None:
        for stream in self._container.streams:
            if stream.type in ("audio", "subtitle") and stream.codec_context and stream.time_base:
                clock = Clock(self._origin, fraction(stream.time_base))
                self._clocks[stream.index] = len(self.facts.tracks), clock
                self.facts.tracks.append(Track(stream))
            elif stream is not self._video and not (stream.type == "data" and self.facts.chapters):
                self.facts.other_streams.append(f"{stream.type} stream {stream.index}")

    def _decode(self) -> Iterator[av.VideoFrame]:
        decoder, begun = self._video.codec_context, False
        for packet in self._video_packets():
            try:
                frames = decode_tiff(packet) if decoder.name == "tiff" else decoder.decode(packet)
            except av.FFmpegError:
                # A recording that starts between keyframes is not damaged.
                if begun and not self._enough:
                    self._damage = "some frames do not decode"
                continue
            for frame in frames:
                begun = True
                if frame.is_corrupt and not self._enough:
                    self._damage = "some frames have errors"
                frame.time_base = self._time_base
                yield frame

    def _video_packets(self) -> Iterator[Any]:
        """Ends with None, which flushes the decoder. Other tracks are set aside on the way."""
        give_up_at = math.inf
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                if packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * packet.time_base
                    self._end = max(self._end, end)
                if packet.stream_index in self._clocks:
                    self._set_aside(packet)
                if self._enough:
                    give_up_at = min(give_up_at, float(self._end + _INTERLEAVING))
                    if not self._clocks or self._end > give_up_at:
                        return
                elif packet.stream is self._video:
                    self._packets_read += 1
                    if packet.is_corrupt and self.format != "mpegts":  # There, any splice is.
                        self._damage = "a frame is incomplete"
                    if self.facts.photo and is_truncated_jpeg(bytes(packet)):
                        self._damage = "it ends early"
                    yield packet
        except (av.FFmpegError, OSError) as error:
            self._damage = explain(error)
        yield None

    def _set_aside(self, packet: Any) -> None:
        track, clock = self._clocks[packet.stream_index]
        duration = (packet.duration or 0) * packet.time_base
        stamp = clock.stamp(packet.pts, duration)
        if stamp + duration > -_PRE_ROLL and not (packet.is_discard and stamp > 0):
            self._pending.append(TrackPacket(track, bytes(packet), stamp, duration))

    def _ticks(self, decoded: av.VideoFrame) -> int | None:
        # AVI stores no display times, and FFmpeg's guesses come out of order with B-frames.
        return decoded.dts if self.format == "avi" else decoded.pts

    def _frame(
        self,
        decoded: av.VideoFrame,
        index: int,
        stamp: Fraction,
        first: Fraction,
        duration: Fraction,
    ) -> Frame:
        frame = Frame(decoded, index, float(stamp - first), stamp, duration)
        frame.orientation, frame.colour = Orientation.of(decoded), Colour.of(decoded)
        aspect = self._pixel_aspect(decoded)
        frame.pixel_aspect = 1 / aspect if frame.orientation.transpose else aspect
        frame.packets = [packet for packet in self._pending if packet.stamp - first < self._limit]
        self._pending = []
        if self.facts.live:
            frame.captured = time.monotonic()
        frame.flatten_alpha()
        return frame

    def _pixel_aspect(self, decoded: av.VideoFrame) -> Fraction:
        """The container's word overrides the codec's, but holds only for the first size."""
        size, video = (decoded.width, decoded.height), self._video
        self._first_size = self._first_size or size
        stated = video.sample_aspect_ratio if size == self._first_size else None
        return fraction(stated or video.codec_context.sample_aspect_ratio) or Fraction(1)

    def _is_cut_short(self) -> bool:
        """Demuxers take a missing tail for the end, so compare with what the header promised."""
        if self.format == "mov" and self._video.frames:
            return self._packets_read < sum(entry.size > 0 for entry in self._video.index_entries)
        if self.format == "avi":
            return self._end + _SHORTFALL < self._video.frames * self._time_base
        if self.format not in _STATES_ITS_LENGTH or not self._container.duration:
            return False
        return (
            self._end + _SHORTFALL + 1 / self.facts.rate < self._container.duration / av.time_base
        )
