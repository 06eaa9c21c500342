"""Audio and subtitle tracks, and keeping any stream's time running forwards."""

import io
from fractions import Fraction
from typing import Any

import av

_JUMP = Fraction(1, 2)  # seconds


def fraction(ratio: av.AVRational | None) -> Fraction:
    """0 where FFmpeg has left the ratio unset."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


class Track:
    """A copy of a stream's parameters, which outlives the container that it came from."""

    def __init__(self, stream: Any) -> None:
        self._holder = av.open(io.BytesIO(), "w", format="null")
        self.template: Any = self._holder.add_stream_from_template(stream)
        self.template.metadata.update(stream.metadata)
        self.template.disposition = stream.disposition
        self.kind: str = stream.type
        self.codec: str = stream.codec_context.codec.canonical_name


class Clock:
    """Fills in missing timestamps, and carries on where joined recordings start afresh."""

    def __init__(self, origin: Fraction, time_base: Fraction) -> None:
        self._shift = -round(origin / time_base) * time_base
        self._time_base = time_base
        self._last: Fraction | None = None
        self._end = Fraction(0)

    def stamp(self, ticks: int | None, duration: Fraction) -> Fraction:
        stamp = self._end if ticks is None else ticks * self._time_base + self._shift
        if self._last is not None and stamp <= self._last:
            if self._last - stamp > _JUMP:
                self._shift += self._end - stamp
                stamp = self._end
            stamp = max(stamp, self._last + self._time_base)
        self._last, self._end = stamp, stamp + duration
        return stamp
