"""One output container: its encoded video, and what is carried over from the source."""

import errno
import logging
import operator
from collections.abc import Callable, Iterable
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

Call: TypeAlias = Callable[..., None]  # Runs a function with the arguments that follow it.

_LIVE_KEYFRAME_SECONDS = 2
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


class Muxer:
    def __init__(
        self,
        target: Path | str,
        name: str,
        encoding: Encoding,
        facts: Facts,
        call: Call = operator.call,
    ) -> None:
        """`target` is a file, or any URL of FFmpeg's. Whatever may block goes through `call`."""
        self._target, self._name, self._call = target, name, call
        self._encoding, self._facts = encoding, facts
        protocol = scheme(target)
        self._live = facts.live or bool(protocol)
        layout, options = encoding.container.format, {}
        if self._live:
            options = {"flush_packets": "1", "max_interleave_delta": _HALF_SECOND}
            options |= _LIVE_OPTIONS.get(layout, {})
        elif layout in _QUICKTIME and isinstance(target, Path) and target.is_file():
            options = {"movflags": "faststart"}  # With the index first, it plays as it downloads.
        options |= _PROTOCOL_OPTIONS.get(protocol or "", {})
        options |= tls_options() if protocol in TLS_SCHEMES else {}
        self._output = av.open(target, "w", layout, container_options=options)
        # Stamps must stay distinct in the coarsest clock that the container has.
        self._time_base = Fraction(1, 1000) if facts.live else facts.time_base
        self._video: Any = None
        self._tracks: list[CopiedTrack | None] = []
        self._durations: dict[int, int] = {}
        self._last_ticks: int | None = None
        self._started = False

    def start(
        self, size: Size, colour: Colour, pixel_aspect: Fraction, keep_location: bool
    ) -> None:
        facts, container = self._facts, self._encoding.container
        self._add_video(size, colour, pixel_aspect)
        self._tracks = [carry_track(self._output, track, container) for track in facts.tracks]
        pairs = zip(facts.tracks, self._tracks, strict=True)
        left_out = [f"{track.codec} {track.kind}" for track, carried in pairs if not carried]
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
        self._name_losses(left_out + facts.other_streams)

    def timed(self, image: av.VideoFrame, frame: Frame) -> av.VideoFrame:
        ticks = round(frame.stamp / self._time_base)
        if self._last_ticks is not None:
            ticks = max(ticks, self._last_ticks + 1)
        image.pts = self._last_ticks = ticks
        image.time_base = self._time_base
        self._durations[ticks] = max(round(frame.duration / self._time_base), 1)
        return image

    def encode(self, image: av.VideoFrame | None) -> None:
        for packet in self._video.encode(image):
            packet.duration = self._durations.pop(packet.pts, 0)  # The last frame's is not implied.
            self._call(self._output.mux, packet)

    def carry(self, packets: Iterable[TrackPacket]) -> None:
        for packet in packets:
            if track := self._tracks[packet.track]:
                self._call(self._output.mux, track.packets(packet))

    def close(self) -> None:
        try:
            if self._started:
                self.carry(self._facts.last_packets)
                self.encode(None)
                for track in filter(None, self._tracks):
                    self._call(self._output.mux, track.flush())
        finally:
            self._call(self._output.close)
        self._name_losses([track.loss for track in self._tracks if track and track.loss])

    def _name_losses(self, losses: list[str]) -> None:
        if losses:
            logging.getLogger(__name__).warning("%s leaves out: %s", self._name, ", ".join(losses))

    def _add_video(self, size: Size, colour: Colour, pixel_aspect: Fraction) -> None:
        encoding, rate = self._encoding, self._facts.rate.limit_denominator(1001) or Fraction(1)
        self._video = self._output.add_stream(encoding.codec, rate, encoding.options(self._live))
        context: Any = self._video.codec_context
        context.width, context.height = size
        context.pix_fmt, context.sample_aspect_ratio = colour.pixel_format, pixel_aspect
        context.colorspace, context.color_range = colour.matrix, colour.range
        context.color_primaries, context.color_trc = colour.primaries, colour.transfer
        context.time_base = self._video.time_base = self._time_base
        context.thread_type = "SLICE" if self._live else "AUTO"
        if self._live:
            context.gop_size = max(round(_LIVE_KEYFRAME_SECONDS * rate), 1)
        if encoding.codec == X265 and encoding.container.format in _QUICKTIME:
            context.codec_tag = "hvc1"  # Apple's players open no other.
