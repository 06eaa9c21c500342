"""One timeline for all of a source's tracks.

A source's clock may jump: recordings are joined, or a sender restarts. The video decides where
each part begins, and the other tracks take its offsets, so that they cannot drift from it.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

# All in seconds.
_BACKWARD = 0.5  # A smaller step back is jitter.
_SEAMLESS = 0.1  # A packet this near to the end of the one before carries straight on.
_PADDING = 0.125  # Sound that outlasts its video by no more than this is an encoder's filling.
_INTERLEAVING = 1.5  # How much sooner than the video's jump another track's may be read.
_FIRST_PACKET = 10.0  # How far from the video a track may begin.


@dataclass
class Lane:
    """Where one audio or subtitle track stands."""

    audible: bool
    part: int = 0
    slip: Fraction = Fraction(0)  # its own offset, after a jump that the video did not make
    end: Fraction | None = None  # of its latest packet, on the source's clock
    read_at: float = 0.0  # how far the video had been read by then

    def carries_on(self, start: Fraction, read_at: float) -> bool:
        """After a silence, a packet of a later part may follow on by mere chance."""
        if self.end is None or read_at - self.read_at >= _INTERLEAVING:
            return False
        return abs(float(start) - float(self.end)) <= _SEAMLESS


class Timeline:
    """Times are on the source's clock as it ran at first."""

    def __init__(self, time_base: Fraction, rate: Fraction, longest_gap: float) -> None:
        """A silence of all tracks for more than `longest_gap` seconds is a jump."""
        self._time_base, self._tick = time_base, float(time_base)
        self._nominal = max(round(1 / rate / time_base), 1)
        self._longest_gap = longest_gap
        self._offsets = [0]  # of each part; these three are in the video's ticks
        self._last_dts: int | None = None
        self._video_end: int | None = None
        self._sound_end = float("-inf")

    @property
    def now(self) -> float | None:
        """How far the video has been read."""
        return None if self._video_end is None else self._video_end * self._tick

    def place_video(self, packet: Any, waited: float = 0.0) -> None:
        """Moves a packet onto the timeline. `waited` is how long a live source kept it back."""
        dts, pts = packet.dts, packet.pts
        if pts is None:
            return
        if dts is not None:
            if self._last_dts is not None and self._has_jumped(dts - self._last_dts, pts, waited):
                self._offsets.append(self._resumption(waited) - pts)
            self._last_dts = dts
        if offset := self._offsets[-1]:
            packet.pts, packet.dts = pts + offset, None if dts is None else dts + offset
        end = pts + offset + (packet.duration or self._nominal)
        self._video_end = end if self._video_end is None else max(self._video_end, end)

    def place(
        self, lane: Lane, start: Fraction, duration: Fraction, read_at: float | None, last: bool
    ) -> Fraction | None:
        """When a packet of another track plays; None until more video has been read to tell.

        `read_at` is what `now` was when the packet was read. `last` says that no more will be.
        """
        if read_at is not None and not lane.carries_on(start, read_at):
            patient = not last and (self.now or 0) - read_at < _INTERLEAVING
            if not self._rejoin(lane, start, read_at, patient):
                return None
        lane.end, lane.read_at = start + duration, read_at or 0.0
        # Fractions are slow, and most sources never jump.
        stamp = start + self._offset(lane.part) + lane.slip if lane.part or lane.slip else start
        if lane.audible:
            self._sound_end = max(self._sound_end, float(stamp) + float(duration))
        return stamp

    def _offset(self, part: int) -> Fraction:
        return self._offsets[part] * self._time_base

    def _has_jumped(self, step: int, pts: int, waited: float) -> bool:
        gap = (pts + self._offsets[-1]) * self._tick - max(self.now or 0, self._sound_end)
        seconds = step * self._tick
        return seconds < -_BACKWARD or min(gap, seconds) > self._longest_gap + waited

    def _resumption(self, waited: float) -> int:
        """Where a new part begins: after the video so far, and any sound that outlasts it."""
        pause = max(self._sound_end - (self.now or 0), waited if waited > _BACKWARD else 0)
        return (self._video_end or 0) + (round(pause / self._tick) if pause > _PADDING else 0)

    def _rejoin(self, lane: Lane, start: Fraction, read_at: float, patient: bool) -> bool:
        """After a break in a track, finds the part in which it lies nearest to the video."""
        step = None if lane.end is None else start - lane.end
        reach = self._longest_gap if step is not None else max(self._longest_gap, _FIRST_PACKET)
        choices = [(part, Fraction(0)) for part in range(lane.part + 1, len(self._offsets))]
        if lane.slip:
            choices.append((lane.part, Fraction(0)))
        if step is None or step >= 0 or (step > -_BACKWARD and not patient):
            choices.append((lane.part, lane.slip))

        def lead(choice: tuple[int, Fraction]) -> float:
            return float(start + self._offset(choice[0]) + choice[1]) - read_at

        nearest = min(choices, key=lambda choice: abs(lead(choice)), default=None)
        # A packet that lags well behind the video may be of a part that is yet to come.
        if nearest and -(_INTERLEAVING if patient else reach) <= lead(nearest) <= reach:
            lane.part, lane.slip = nearest
        elif patient:
            return False
        elif step is None or not -_BACKWARD < step <= reach:  # It has jumped; the video has not.
            end = None if lane.end is None else lane.end + self._offset(lane.part) + lane.slip
            resumes = (
                end if end is not None and end > read_at - _INTERLEAVING else Fraction(read_at)
            )
            lane.part = len(self._offsets) - 1
            lane.slip = resumes - start - self._offset(lane.part)
        return True


class FrameClock:
    """Stamps decoded frames: fills in missing times, and keeps them rising whatever comes."""

    def __init__(self, origin: Fraction, time_base: Fraction) -> None:
        self._shift = -round(origin / time_base) * time_base
        self._time_base = time_base
        self._last: Fraction | None = None
        self._end = Fraction(0)
        # How much later than in the source everything is, so that no frame precedes 0: a trimmed
        # MP4 can have such frames, and a container would hide them.
        self.delay = Fraction(0)

    def stamp(self, ticks: int | None, duration: Fraction) -> Fraction:
        stamp = self._end if ticks is None else ticks * self._time_base + self._shift
        if self._last is None and stamp < 0:
            self.delay, self._shift, stamp = -stamp, self._shift - stamp, Fraction(0)
        elif self._last is not None and stamp <= self._last:
            if self._last - stamp > _BACKWARD:  # Only where packets have no times to go by.
                self._shift += self._end - stamp
                stamp = self._end
            stamp = max(stamp, self._last + self._time_base)
        self._last, self._end = stamp, stamp + duration
        return stamp
