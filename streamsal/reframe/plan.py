"""Gives each result its panels, holding a file's frames back until the plan for them is final."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from streamsal.config import Reframe
from streamsal.media.frame import Frame
from streamsal.reframe.director import Director, ForeseeingDirector, LiveDirector
from streamsal.reframe.evidence import BEAT, Beat, beat_of
from streamsal.reframe.layouts import Order
from streamsal.results import Result

_MOST_HELD = 2**29  # pixels, which is 800 MB
_MOST_BEATS = 10  # for one frame
_LEAST_FORESIGHT = 3 * BEAT  # Any less is planned as a live source is.
_CENTRING = 1.2  # times `reframe.margin`


def reframed(
    pairs: Iterable[tuple[Frame, Result]],
    aspect: Fraction,
    layout: str,
    settings: Reframe,
    live: bool,
) -> Iterator[tuple[Frame, Result]]:
    """`aspect` is the output's width over its height, as it is shown."""
    planner = _Planner(aspect, layout, settings, 0.0 if live else settings.look_ahead)
    try:
        for frame, result in pairs:
            planner.add(frame, result)
            while planner.is_ready():
                yield planner.release()
    except Exception:  # A damaged file still owes the frames that are held.
        yield from planner.finish()
        raise
    yield from planner.finish()


@dataclass(frozen=True)
class _Shot:
    number: int
    geometry: object  # A change of size or bars needs a new plan, as a cut does.
    start: float

    def beats_until(self, time: float) -> float:
        return (time - self.start) / BEAT + 1e-6


class _Planner:
    def __init__(self, aspect: Fraction, layout: str, settings: Reframe, ahead: float) -> None:
        self._aspect, self._layout, self._settings, self._ahead = aspect, layout, settings, ahead
        self._new_director: type[Director] = (
            ForeseeingDirector if ahead >= _LEAST_FORESIGHT else LiveDirector
        )
        self._held: deque[tuple[Frame, Result, int]] = deque()  # each with its number of beats
        self._time, self._ended = 0.0, False
        self._beats: deque[tuple[_Shot, Beat]] = deque()
        self._latest: tuple[_Shot, Beat] | None = None
        self._showing: tuple[_Shot, Director] | None = None

    def add(self, frame: Frame, result: Result) -> None:
        geometry = result.size, frame.pixel_aspect, result.maps.lit
        shot, previous = self._latest or (_Shot(0, None, 0), None)
        if result.cut or geometry != shot.geometry:
            shot, previous = _Shot(shot.number + 1, geometry, result.time), None
        # Beats keep their own time, so a frame brings none, one, or at a low frame rate several.
        count = (
            min(int(shot.beats_until(result.time)) - int(shot.beats_until(self._time)), _MOST_BEATS)
            if previous
            else 1
        )
        if count:
            self._latest = shot, beat_of(result, previous)
            self._beats += [self._latest] * count
        self._held.append((frame, result, count))
        self._time = result.time

    def is_ready(self) -> bool:
        if not self._held:
            return False
        first, last = self._held[0][1], self._held[-1][1]
        is_full = len(self._held) * last.width * last.height > _MOST_HELD
        return is_full or last.time - first.time >= self._ahead

    def release(self) -> tuple[Frame, Result]:
        frame, result, count = self._held.popleft()
        for _ in range(count):
            shot = self._beats[0][0]
            beats = [beat for each, beat in self._beats if each == shot]
            self._director(shot, frame).plan(beats, self._ended or len(beats) < len(self._beats))
            self._beats.popleft()
        assert self._showing
        shot, director = self._showing
        result.panels = director.panels(result.time, shot.beats_until(result.time) % 1)
        return frame, result

    def finish(self) -> Iterator[tuple[Frame, Result]]:
        self._ended = True
        while self._held:
            yield self.release()

    def _director(self, shot: _Shot, frame: Frame) -> Director:
        if self._showing is None or self._showing[0].geometry != shot.geometry:
            shape = float(self._aspect / frame.pixel_aspect)
            order = Order(self._layout, shape, _CENTRING * self._settings.margin)
            director = self._new_director(order)
        else:
            director = self._showing[1]
            if self._showing[0] != shot:
                director.begin_shot()
        self._showing = shot, director
        return director
