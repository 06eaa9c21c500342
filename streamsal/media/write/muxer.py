"""One output container: its encoded video, and what is carried over from the source."""

import errno
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

import av

from streamsal.core.geometry import Size
from streamsal.media.addresses import TLS_SCHEMES, scheme
from streamsal.media.colour import Colour
from streamsal.media.frame import Frame
from streamsal.media.read.base import Facts
from streamsal.media.tls import certificate_problem, tls_options
from streamsal.media.tracks import TrackPacket
from streamsal.media.write.carried import CopiedTrack, carry_track
from streamsal.media.write.encoders import X265, Encoding
from streamsal.media.write.room import IndexRoom
from streamsal.media.write.silence import Silence
from streamsal.media.write.video import VideoEncoder

Call: TypeAlias = Callable[..., None]  # Runs a function with the arguments that follow it.

_FASTEST = 60  # Frames a second. A source that states more is seldom right.
_HALF_SECOND = "500000"
# Each is on disk, and playable, half a second after it was shot.
_FRAGMENTED = {"movflags": "hybrid_fragmented+delay_moov", "frag_duration": _HALF_SECOND}
_CLUSTERED = {"cluster_time_limit": "500"}
_LIVE_OPTIONS = {"mp4": _FRAGMENTED, "mov": _FRAGMENTED, "matroska": _CLUSTERED, "webm": _CLUSTERED}
_TEN_SECONDS = "10000000"  # Ends a write that the caller has given up on.
_PROTOCOL_OPTIONS = {
    "udp": {"pkt_size": "1316"},
    "rtsp": {"rtsp_transport": "tcp", "timeout": _TEN_SECONDS},
    "rtmp": {"rw_timeout": _TEN_SECONDS},
    "rtmps": {"rw_timeout": _TEN_SECONDS},
}
_HOLDS_CHAPTERS = ("mp4", "mov", "matroska", "webm")
_QUICKTIME = ("mp4", "mov")


@dataclass(frozen=True)
class Outlet:
    """Where a container's bytes go."""

    url: Path | str = field(repr=False)  # a file, or any URL of FFmpeg's
    call: Call = operator.call  # Whatever may block goes through it.
    options: Mapping[str, str] = field(default_factory=dict)
    io_open: Callable[..., Any] | None = None  # for a container of several files


class Muxer:
    def __init__(
        self,
        outlet: Outlet,
        encoding: Encoding,
        facts: Facts,
        origin: Fraction = Fraction(0),
        count: Callable[[int], None] = lambda size: None,
    ) -> None:
        """Its clock reads 0 at the stamp `origin`. `count` is told the size of each packet."""
        target, self._call, self._count = outlet.url, outlet.call, count
        self._target, self._encoding, self._facts, self._origin = target, encoding, facts, origin
        protocol = scheme(target)
        self._live = facts.live or bool(protocol)
        layout, options = encoding.container.format, {}
        self._room: IndexRoom | None = None
        if self._live:
            options = {"flush_packets": "1", "max_interleave_delta": _HALF_SECOND}
            options |= _LIVE_OPTIONS.get(layout, {})
        elif layout in _QUICKTIME and isinstance(target, Path) and target.is_file():
            options = {"movflags": "faststart"}  # With the index first, it plays as it downloads.
            self._room = IndexRoom(target)
        options |= _PROTOCOL_OPTIONS.get(protocol or "", {}) | dict(outlet.options)
        options |= tls_options() if protocol in TLS_SCHEMES else {}
        self._output = av.open(
            target, "w", layout, container_options=options, io_open=outlet.io_open
        )
        self._video: Any = None
        self._encoder: VideoEncoder | None = None
        self._tracks: list[CopiedTrack | None] = []
        self._silence: Silence | None = None
        self._left_out: list[str] = []
        self._started = False

    @property
    def losses(self) -> list[str]:
        """What the source has, and the output leaves out."""
        return self._left_out + [track.loss for track in self._tracks if track and track.loss]

    def start(
        self, size: Size, colour: Colour, pixel_aspect: Fraction, keep_location: bool
    ) -> None:
        facts, container = self._facts, self._encoding.container
        self._add_video(size, colour, pixel_aspect)
        self._tracks = [carry_track(self._output, track, container) for track in facts.tracks]
        pairs = zip(facts.tracks, self._tracks, strict=True)
        left_out = [f"{track.codec} {track.kind}" for track, carried in pairs if not carried]
        if scheme(self._target) and not self._output.streams.audio:
            self._silence = Silence(self._output)
        if container.format in _HOLDS_CHAPTERS:
            self._output.set_chapters(facts.chapters)
            self._video.metadata.update({"timecode": facts.timecode} if facts.timecode else {})
        else:
            left_out += [part for part in ("chapters", "timecode") if getattr(facts, part)]
        self._output.metadata.update(facts.tags)
        if keep_location and facts.location:
            self._output.metadata["location"] = facts.location
        try:
            self._call(self._output.start_encoding)
        except OSError as error:
            secure = scheme(self._target) in TLS_SCHEMES and error.errno == errno.EIO
            if secure and (problem := certificate_problem(str(self._target))):
                raise OSError(problem) from None
            raise
        self._started = True
        self._left_out = left_out + facts.other_streams

    def write(self, image: av.VideoFrame, frame: Frame) -> None:
        assert self._encoder
        stamp = frame.stamp - self._origin
        if self._silence:
            self._mux(self._silence.packets(stamp, stamp + frame.duration))
        self.write_encoded(self._encoder.encode(image, stamp, frame.duration))

    def give_up_encoder(self) -> VideoEncoder:
        """The caller then encodes the frames, with this encoder or one that is set up alike."""
        encoder, self._encoder = self._encoder, None
        assert encoder
        return encoder

    def write_encoded(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.stream = self._video
        self._mux(packets)

    def carry(self, packets: Iterable[TrackPacket]) -> None:
        origin = self._origin
        for packet in packets:
            if (track := self._tracks[packet.track]) and not (origin and packet.stamp < origin):
                moved = replace(packet, stamp=packet.stamp - origin) if origin else packet
                self._mux(track.packets(moved))

    def close(self, last_packets: Iterable[TrackPacket] = ()) -> None:
        try:
            if self._started:
                self.carry(last_packets)
                if self._encoder:
                    self.write_encoded(self._encoder.flush())
                for track in filter(None, self._tracks):
                    self._mux(track.flush())
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Closes the container, without what the encoders still hold."""
        self._call(self._output.close)

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            size = packet.size
            if self._room:
                self._room.take(size)
            self._call(self._output.mux, packet)
            self._count(size)

    def _add_video(self, size: Size, colour: Colour, pixel_aspect: Fraction) -> None:
        rate = self._facts.rate.limit_denominator(1001) or Fraction(1)
        pixel_rate = size[0] * size[1] * min(float(rate), _FASTEST)
        encoding = self._encoding.for_delivery(self._live, bool(scheme(self._target)), pixel_rate)
        # Stamps must stay distinct in the coarsest clock that the container has.
        time_base = Fraction(1, 1000) if self._facts.live else self._facts.time_base
        self._video = self._output.add_stream(encoding.codec, rate, encoding.options(self._live))
        context: Any = self._video.codec_context
        context.width, context.height = size
        context.pix_fmt, context.sample_aspect_ratio = colour.pixel_format, pixel_aspect
        context.colorspace, context.color_range = colour.matrix, colour.range
        context.color_primaries, context.color_trc = colour.primaries, colour.transfer
        context.time_base = self._video.time_base = time_base
        context.thread_type = "SLICE" if self._live else "AUTO"
        if encoding.codec == X265 and encoding.container.format in _QUICKTIME:
            context.codec_tag = "hvc1"  # Apple's players open no other.
        self._encoder = VideoEncoder(context, time_base, encoding.gop)
