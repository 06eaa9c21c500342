"""Turns beats into each frame's panels: with sight of what is to come, or from the past alone."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from streamsal.core.geometry import placed
from streamsal.core.smoothing import blend
from streamsal.reframe.camera import Camera, State, best_path
from streamsal.reframe.chooser import Chooser
from streamsal.reframe.evidence import BEAT, Beat
from streamsal.reframe.layouts import Layout, Order
from streamsal.reframe.stacks import between
from streamsal.results import Panel

_DIGITS = 5
_GLIDE = 1.2  # seconds in which a stacked panel moves
_SUBTITLE_SLACK = 3  # beats either side of a subtitle for which its panel is shown

_EASE = 2.5  # beats: the deviation of the Gaussian that smooths a foreseen pan
_REACH = np.arange(-7, 8)  # beats that it takes in
_WEIGHTS = np.exp(-0.5 * (_REACH / _EASE) ** 2)
_ENDING = 12  # beats before a cut, in which it is too late for another layout

_PAST, _FORECAST = 20, 20  # beats
_LIVE_EASE = 0.12  # seconds
_LIVE_LEAD = 0.18  # seconds, which make up for that and for the wait between beats
_LIVE_CENTRING = 2.5  # What cannot see a move coming needs more room beside its subject.
_LIVE_MEMORY = 0.4  # seconds over which interest is averaged, so that a glance makes no cut
_TITLE, _NOTICE = 0.5, 2  # lines, and the beats for which they must have been up
_NEAR_MIDDLE = 0.05  # of the frame's width
_TRAVELLING = 0.05  # frames a second


class Director(ABC):
    """Call `plan` at each beat, and `panels` for each frame."""

    def __init__(self, order: Order) -> None:
        self._shape, self._chooser = order.shape, Chooser(order)
        self._layout, self._state = Layout(), State()
        self._past: deque[Beat] = deque(maxlen=_PAST)  # the latest first
        self._from = self._to = 0.0  # pixels along the camera's travel, at this beat and the next
        self._adopted_at, self._has_subtitle = 0.0, False

    def begin_shot(self) -> None:
        self._chooser.begin_shot()
        self._past.clear()

    @abstractmethod
    def plan(self, beats: Sequence[Beat], last: bool) -> None:
        """Moves on to the first of `beats`, which are all of one shot, and may be its `last`."""

    def panels(self, time: float, phase: float) -> tuple[Panel, ...]:
        """For a frame that is `phase`, from 0 to 1, of the way from the latest beat to the next."""
        layout, place = self._layout, self._place(time, phase)
        panels = layout.panels
        if layout.camera:
            panels = (Panel(layout.camera.view_at(place), layout.to),)
        elif layout.glides_from and (share := (time - self._adopted_at) / _GLIDE) < 1:
            panels = between(layout.glides_from, panels, share)
        band = self._chooser.band if layout.band else None
        above = np.array([0, 0, 1, 1 - band.share(self._shape) if band else 1])
        places = [(panel.from_, placed(np.array(panel.to), above)) for panel in panels]
        if band and self._has_subtitle:
            places.append((band.box, band.place(self._shape)))
        # Rounded here, so that the path in a JSON line renders exactly as this does.
        return tuple(Panel(part, tuple(to.round(_DIGITS).tolist())) for part, to in places)

    def _place(self, time: float, phase: float) -> float:
        return self._from + (self._to - self._from) * phase

    def _adopt(self, layout: Layout, beats: Sequence[Beat]) -> None:
        if layout is not self._layout:
            self._layout, self._state, self._adopted_at = layout, State(), beats[0].time
        near = [*beats[:_SUBTITLE_SLACK], *list(self._past)[:_SUBTITLE_SLACK]]
        self._has_subtitle = any(len(beat.subtitles) for beat in near)


class ForeseeingDirector(Director):
    """Is given the beats to come, so it eases into a move before the subject leaves."""

    def __init__(self, order: Order) -> None:
        super().__init__(order)
        self._trail: deque[int] = deque(maxlen=len(_REACH) // 2 + 1)  # positions since the last cut

    def plan(self, beats: Sequence[Beat], last: bool) -> None:
        self._past.appendleft(beats[0])
        self._adopt(self._chooser.choose(beats, ending=last and len(beats) < _ENDING), beats)
        if camera := self._layout.camera:
            self._aim(camera, beats)

    def _aim(self, camera: Camera, beats: Sequence[Beat]) -> None:
        (self._state, *onward), _ = best_path(camera, beats, self._state)
        if self._state.is_cut:
            self._trail.clear()
        self._trail.append(self._state.position)
        # The position at this beat and the next, eased by those around them up to any cut.
        coming = [state.position for state in takewhile(lambda each: not each.is_cut, onward)]
        at = len(self._trail) - 1 + _REACH + np.array([[0], [1]])
        eased = np.take([*self._trail, *coming], at, mode="clip") @ _WEIGHTS / _WEIGHTS.sum()
        here, there = camera.place_of(eased)
        self._from, self._to = here if self._state.is_cut else self._to, there


class LiveDirector(Director):
    """Sees only the present, and expects more of the same."""

    def __init__(self, order: Order) -> None:
        super().__init__(replace(order, centring=min(order.centring * _LIVE_CENTRING, 1)))
        self._eased = self._time = 0.0
        self._titled: deque[Beat] = deque(maxlen=_PAST)  # since a title came up, the latest first

    def plan(self, beats: Sequence[Beat], last: bool) -> None:
        now = beats[0]
        if self._past and not _is_on_the_move(now):
            kept = 1 - blend(BEAT, _LIVE_MEMORY)
            now.interest += kept * (self._past[0].interest - now.interest)
        self._past.appendleft(now)
        # A title stays once it is up, so the beats before it say nothing of what is to come.
        self._note_title(now)
        evidence = self._titled if len(self._titled) >= _NOTICE else self._past
        self._adopt(self._chooser.choose(list(evidence), news=len(self._titled) == _NOTICE), [now])
        if camera := self._layout.camera:
            self._aim(camera, now)

    def _note_title(self, now: Beat) -> None:
        has_title = now.text_weights.sum() >= _TITLE
        if not has_title or len(self._past) == 1:
            self._titled.clear()
        if has_title:
            self._titled.appendleft(_as_if_centred(now))

    def _aim(self, camera: Camera, now: Beat) -> None:
        state = self._state = best_path(camera, [now] * _FORECAST, self._state)[0][0]
        # With no sight of what comes, a pan aims ahead of its subject.
        speed = camera.weigh(now)[1, state.position] * camera.size[camera.axis]
        lead = speed * _LIVE_LEAD if speed * state.direction > 0 else 0
        place = float(np.clip(camera.place_of(state.position) + lead, 0, camera.room[camera.axis]))
        if state.is_cut:
            self._to = self._eased = place
        self._from, self._to = self._to, place

    def _place(self, time: float, phase: float) -> float:
        elapsed, self._time = max(time - self._time, 0), time
        self._eased += blend(elapsed, _LIVE_EASE) * (super()._place(time, phase) - self._eased)
        return self._eased


def _as_if_centred(beat: Beat) -> Beat:
    """A title that fades in is found a part at a time, and most are centred. So a line that
    reaches the middle is taken to go as far on the other side."""
    middle, width = (beat.active[0] + beat.active[2]) / 2, beat.active[2] - beat.active[0]
    text = beat.text.copy()
    for line in text:
        if line[0] - _NEAR_MIDDLE * width < middle < line[2] + _NEAR_MIDDLE * width:
            half = max(middle - line[0], line[2] - middle)
            line[::2] = middle - half, middle + half
    return replace(beat, text=text, rewards={})


def _is_on_the_move(beat: Beat) -> bool:
    """Whether the main subject travels, so that a mean of the past would trail it."""
    velocity = next((velocity for _, velocity in beat.movers.values()), np.zeros(2))
    return bool(np.abs(velocity).max() > _TRAVELLING * (beat.active[2] - beat.active[0]))
