"""Sound of any rate and layout, encoded in one."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import av
import numpy as np

from streamsal.media.tracks import packet_of

Encoded: TypeAlias = tuple[bytes, Fraction, Fraction]  # a packet, its stamp and its duration

SLACK = Fraction(1, 25)  # Seconds that sound may stray from its stamps before it is put right.
LONGEST_SILENCE = 60  # Seconds. A longer gap is left as a gap.
_BITRATE = 80_000  # for each channel
_MOST_PLACED_CHANNELS = 8  # More have no standard places, and so no standard mix.
_CHUNK = 4096  # samples of silence


def stamped(encoded: Encoded, stream: Any, time_base: Fraction) -> Any:
    """A packet that is ready for the muxer of `stream`."""
    data, stamp, duration = encoded
    packet = packet_of(data)
    packet.pts = packet.dts = round(stamp / time_base)
    packet.duration, packet.is_keyframe = round(duration / time_base), True
    packet.stream, packet.time_base = stream, time_base
    return packet


@dataclass(frozen=True)
class Form:
    encoder: str
    rate: int
    layout: str

    def configure(self, context: Any) -> None:
        context.sample_rate, context.layout = self.rate, self.layout
        context.format, context.time_base = context.codec.audio_formats[0], Fraction(1, self.rate)
        channels = context.layout.nb_channels
        context.bit_rate = self._bitrate(channels)
        if self.encoder == "libopus" and channels > _MOST_PLACED_CHANNELS:
            context.options = {"mapping_family": "255"}

    def _bitrate(self, channels: int) -> int:
        if self.encoder in ("mp2", "libmp3lame"):  # They take only certain rates.
            return 128_000 if self.rate >= 32_000 else 64_000
        return min(_BITRATE, 3 * self.rate) * channels


class SoundEncoder:
    """Follows the stamps that it is given: gaps become silence, and overlaps are dropped."""

    def __init__(self, form: Form, start: Fraction, primed: bool) -> None:
        """Unless `primed`, the packets that an encoder puts before `start` are left out."""
        self._context: Any = av.CodecContext.create(form.encoder, "w")
        form.configure(self._context)
        self._rate, self._start, self._primed = form.rate, start, primed
        self._samples = 0  # given to the encoder
        self._resampler: tuple[object, av.AudioResampler] | None = None
        self.end = start  # of the sound taken so far

    def encode(self, frames: list[av.AudioFrame], stamp: Fraction) -> list[Encoded]:
        if self.end - stamp > SLACK:
            return []
        encoded = self.fill(stamp) if stamp - self.end > SLACK else []
        for frame in frames:
            form = frame.format.name, frame.layout.name, frame.rate
            if self._resampler is None or self._resampler[0] != form:
                encoded += self._drain()
                wanted = self._context.format, self._context.layout, self._rate
                self._resampler = form, av.AudioResampler(*wanted, threads=1)
            self.end += Fraction(frame.samples, frame.rate)
            frame.pts = None
            encoded += self._encoded(self._resampler[1].resample(self._mixable(frame)))
        return encoded

    def fill(self, until: Fraction) -> list[Encoded]:
        encoded, context = self._drain(), self._context
        missing = round((until - self._start) * self._rate) - self._samples
        for done in range(0, missing, _CHUNK):
            silence = av.AudioFrame(context.format, context.layout, min(missing - done, _CHUNK))
            silence.rate = self._rate
            for plane in silence.planes:
                plane.update(bytes(plane.buffer_size))
            encoded += self._encoded([silence])
        self.end = until
        return encoded

    def flush(self) -> list[Encoded]:
        return self._drain() + self._encoded([None])

    def _mixable(self, frame: av.AudioFrame) -> av.AudioFrame:
        """FFmpeg's mix of very many channels drops some, so they are averaged instead."""
        channels = frame.layout.nb_channels
        if channels <= _MOST_PLACED_CHANNELS or channels == self._context.layout.nb_channels:
            return frame
        samples = frame.to_ndarray()
        planes = samples if frame.format.is_planar else samples.reshape(-1, channels).T
        mean = planes.mean(axis=0, keepdims=True).astype(samples.dtype)
        mono = av.AudioFrame.from_ndarray(np.ascontiguousarray(mean), frame.format.name, "mono")
        mono.rate = frame.rate
        return mono

    def _drain(self) -> list[Encoded]:
        resampler, self._resampler = self._resampler, None
        return self._encoded(resampler[1].resample(None)) if resampler else []

    def _encoded(self, frames: list[Any]) -> list[Encoded]:
        packets, tick = [], Fraction(1, self._rate)
        for frame in frames:
            if frame is not None:
                frame.pts, frame.time_base = self._samples, tick
                self._samples += frame.samples
            packets += self._context.encode(frame)
        return [
            (bytes(packet), self._start + packet.pts * tick, packet.duration * tick)
            for packet in packets
            if self._primed or packet.pts >= 0
        ]
