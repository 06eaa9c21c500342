"""Audio and subtitle tracks, and their packets."""

import io
import weakref
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av


def fraction(ratio: av.AVRational | None) -> Fraction:
    """0 where FFmpeg has left the ratio unset."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


class Track:
    """A copy of a stream's parameters, which outlives the container that it came from."""

    def __init__(self, stream: Any, steady: bool = True) -> None:
        holder = av.open(io.BytesIO(), "w", format="null")
        # While it is open, it and its stream keep each other alive until a rare full collection.
        weakref.finalize(self, holder.close).atexit = False
        self.template: Any = holder.add_stream_from_template(stream)
        self.template.metadata.update(stream.metadata)
        self.template.disposition = stream.disposition
        self.kind: str = stream.type
        self.codec: str = stream.codec_context.codec.canonical_name
        self.profile: str | None = stream.codec_context.profile
        self.steady = steady  # If not, its codec, rate and layout may change, and it may have gaps.


@dataclass(frozen=True)
class Coding:
    """How packets are to be decoded: as `track` declares, unless the stream has changed since."""

    track: Track
    codec: str
    extradata: bytes | None = None

    def decoder(self) -> Any:
        if self.codec != self.track.codec:
            return av.CodecContext.create(self.codec, "r")
        decoder = Track(self.track.template).template.codec_context
        if self.extradata:
            decoder.extradata = self.extradata
        return decoder


@dataclass(frozen=True)
class TrackPacket:
    """Audio or a subtitle, still compressed, timed like `Frame.stamp`."""

    track: int  # its place in `Facts.tracks`
    data: bytes
    stamp: Fraction
    duration: Fraction
    coding: Coding


def packet_of(data: bytes) -> Any:
    packet = av.Packet(len(data))  # Allocated by FFmpeg, with the padding it needs.
    packet.update(data)
    return packet


class SoundDecoder:
    """Follows a track through any change of its coding. A damaged packet gives no frames."""

    def __init__(self) -> None:
        self._coding: Coding | None = None
        self.context: Any = None

    def decode(self, packet: TrackPacket) -> list[av.AudioFrame]:
        try:
            if self._coding != packet.coding:
                self.context, self._coding = packet.coding.decoder(), packet.coding
            return self.context.decode(packet_of(packet.data))
        except (av.FFmpegError, ValueError):
            return []
