"""Audio and subtitles on their way into an output: copied where it can hold them."""

from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer

from streamsal.media.frame import TrackPacket
from streamsal.media.tracks import Track, fraction
from streamsal.media.write.encoders import Container

_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0", 6: "5.1", 7: "6.1", 8: "7.1"}
_AUDIO_BITRATE = 80_000  # for each channel
_RATE = 48_000


class CopiedTrack:
    def __init__(self, output: OutputContainer, track: Track) -> None:
        self._time_base = fraction(track.template.time_base)
        self._last_ticks: int | None = None
        self._stream = self._add_stream(output, track)
        named = {k: v for k, v in track.template.metadata.items() if k in ("language", "title")}
        self._stream.metadata.update(named)
        self._stream.disposition = track.template.disposition

    def packets(self, given: TrackPacket) -> list[Any]:
        packet: Any = av.Packet(len(given.data))  # Allocated by FFmpeg, with the padding it needs.
        packet.update(given.data)
        ticks = round(given.stamp / self._time_base)
        if self._last_ticks is not None and ticks <= self._last_ticks:
            return []  # Sent again after a reconnection.
        packet.pts = packet.dts = self._last_ticks = ticks
        packet.duration, packet.is_keyframe = round(given.duration / self._time_base), True
        packet.stream, packet.time_base = self._stream, self._time_base
        return [packet]

    def flush(self) -> list[Any]:
        return []

    def _add_stream(self, output: OutputContainer, track: Track) -> Any:
        return output.add_stream_from_template(track.template)


class ConvertedAudio(CopiedTrack):
    def __init__(self, output: OutputContainer, track: Track, encoder: str) -> None:
        self._encoder = encoder
        self._own = Track(track.template)  # Each output needs a decoder to itself.
        self._resampler: tuple[object, av.AudioResampler] | None = None
        super().__init__(output, track)

    def packets(self, given: TrackPacket) -> list[Any]:
        encoded = []
        for packet in super().packets(given):
            with suppress(av.InvalidDataError):  # A damaged packet is a moment of silence.
                for frame in self._own.template.codec_context.decode(packet):
                    for resampled in self._resampled(frame):
                        encoded += self._stream.encode(resampled)
        return encoded

    def flush(self) -> list[Any]:
        rest = self._resampler[1].resample(None) if self._resampler else []
        return [packet for frame in [*rest, None] for packet in self._stream.encode(frame)]

    def _resampled(self, frame: av.AudioFrame) -> list[av.AudioFrame]:
        """Broadcasts change layout in mid-stream, which the encoder's own resampler refuses."""
        form = frame.format.name, frame.layout.name, frame.rate
        wanted = self._stream.codec_context
        if self._resampler is None or self._resampler[0] != form:
            self._resampler = form, av.AudioResampler(wanted.format, wanted.layout, _RATE)
        rate = Fraction(1, frame.rate)
        frame.pts, frame.time_base = round((frame.pts or 0) * self._time_base / rate), rate
        return self._resampler[1].resample(frame)

    def _add_stream(self, output: OutputContainer, track: Track) -> Any:
        channels = track.template.codec_context.layout.nb_channels
        channels = channels if channels in _LAYOUTS else 2
        return output.add_stream(
            self._encoder, _RATE, layout=_LAYOUTS[channels], bit_rate=_AUDIO_BITRATE * channels
        )


def carry_track(output: OutputContainer, track: Track, container: Container) -> CopiedTrack | None:
    """None where the container can hold the track in no form."""
    context = track.template.codec_context
    if track.kind == "audio" and not context.sample_rate:
        return None  # Declared, but never heard.
    # RTSP announces AAC's parameters up front, which a transport stream does not give.
    unannounced = container.format == "rtsp" and track.codec == "aac" and not context.extradata
    if track.codec.startswith(container.copied) and not unannounced:
        with suppress(ValueError):
            return CopiedTrack(output, track)
    return ConvertedAudio(output, track, container.audio_encoder) if track.kind == "audio" else None
