"""Decides, beat by beat, which layout is on and where its camera points."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from streamsal.core.arrays import Floats
from streamsal.core.geometry import placed
from streamsal.core.smoothing import blend
from streamsal.reframe.camera import Camera, State, best_path
from streamsal.reframe.evidence import BEAT, Beat
from streamsal.reframe.layouts import Layout, candidates
from streamsal.reframe.subtitles import Band, band_for
from streamsal.results import Panel

_DIGITS = 5
_RETHINK = 4  # beats between looks at the other layouts
_DWELL = 4.0  # seconds for which a layout stays, unless it fails badly
_BETTER, _URGENT = 0.25, 0.7  # the gains for which it is changed after that, and before
_REARRANGED = 2.5  # times those, to move the panels of a stack
_SAME_AS_BEFORE = 0.15
_SOON, _PAST, _FORECAST = 5, 20, 20  # beats
_EASE = 2.5  # beats: the deviation of the Gaussian that smooths a pan
_LIVE_EASE = 0.12  # seconds
_LIVE_LEAD = 0.18  # seconds, which make up for that and for the wait between beats
_LIVE_CENTRING = 2.5  # What cannot see a move coming needs more room beside its subject.
_TRAVELLING = 0.05  # frames a second
_LIVE_MEMORY = 0.4  # seconds over which interest is averaged, so that a glance makes no cut


class Director:
    """With `foresees`, it is given the beats to come. Otherwise it expects more of the same."""

    def __init__(self, kind: str, shape: float, centring: float, foresees: bool) -> None:
        self._kind, self._shape, self._foresees = kind, shape, foresees
        self._centring = min(centring * (1 if foresees else _LIVE_CENTRING), 1)
        self._layout: Layout | None = None
        self._before: Layout | None = None
        self._band: Band | None = None
        self._chosen_at, self._count = 0.0, 0
        self._state = State()
        self._past: deque[Beat] = deque(maxlen=_PAST)
        self._trail: deque[int] = deque(maxlen=round(3 * _EASE))  # positions since the last cut
        self._from = self._to = self._eased = 0.0  # pixels along the camera's travel
        self._time, self._has_subtitle = 0.0, False

    def begin_shot(self) -> None:
        """Only the subtitles' band lasts across a cut, and a liking for the last layout."""
        self._before, self._layout = self._layout, None
        self._past.clear()

    def plan(self, beats: Sequence[Beat]) -> None:
        """Moves on to the first of `beats`, which are all of one shot."""
        now = beats[0]
        if self._past and not self._foresees and not _is_on_the_move(now):
            before = self._past[-1]
            now.interest += (1 - blend(BEAT, _LIVE_MEMORY)) * (before.interest - now.interest)
        self._past.append(now)
        window = beats if self._foresees else list(self._past)[::-1]
        self._choose_layout(window)
        self._has_subtitle = any(
            len(beat.subtitles) for beat in [*window[:3], *list(self._past)[-3:]]
        )
        assert self._layout
        if camera := self._layout.camera:
            path, _ = best_path(camera, beats if self._foresees else [now] * _FORECAST, self._state)
            self._state = path[0]
            if is_cut := not path[0].since_cut:
                self._trail.clear()
            self._trail.append(path[0].position)
            places = self._smoothed(path) if self._foresees else _leading(camera, now, path[0])
            here, onward = camera.place_of(places)
            self._from, self._to = here if is_cut else self._to, onward
            if is_cut:
                self._eased = self._from

    def panels(self, time: float, phase: float) -> tuple[Panel, ...]:
        """For a frame that is `phase`, from 0 to 1, of the way from the latest beat to the next."""
        assert self._layout
        panels, elapsed, self._time = self._layout.panels, max(time - self._time, 0), time
        if camera := self._layout.camera:
            place = self._from + (self._to - self._from) * phase
            if not self._foresees:
                self._eased += blend(elapsed, _LIVE_EASE) * (place - self._eased)
            panels = (
                Panel(camera.view_at(place if self._foresees else self._eased), self._layout.to),
            )
        band = self._band if self._layout.band else None
        above = np.array([0, 0, 1, 1 - band.share(self._shape) if band else 1])
        places = [(panel.from_, placed(np.array(panel.to), above)) for panel in panels]
        if band and self._has_subtitle:
            places.append((band.box, band.place(self._shape)))
        # Rounded here, so that the path in a JSON line renders exactly as this does.
        return tuple(Panel(part, tuple(to.round(_DIGITS).tolist())) for part, to in places)

    def _smoothed(self, path: list[State]) -> Floats:
        """The position at this beat and the next, eased by those around them up to any cut."""
        coming = []
        for state in path[1:]:
            if not state.since_cut:
                break
            coming.append(state.position)
        positions, reach = [*self._trail, *coming], np.arange(-7, 8)
        weights = np.exp(-0.5 * (reach / _EASE) ** 2)
        at = len(self._trail) - 1 + reach + np.array([[0], [1]])
        return np.take(positions, at, mode="clip") @ weights / weights.sum()

    def _choose_layout(self, window: Sequence[Beat]) -> None:
        now, bounds, shape = window[0], window[0].active, self._shape
        is_narrow = shape < 0.85 * (bounds[2] - bounds[0]) / (bounds[3] - bounds[1])
        if self._kind in ("auto", "stack") and is_narrow:
            self._band = band_for(window, self._band)
        if self._layout and not self._layout.suits(self._band):
            self._layout = None
        self._count += 1
        if self._layout and (self._count % _RETHINK or self._kind in ("crop", "fit")):
            return
        needed = _BETTER if now.time - self._chosen_at >= _DWELL else _URGENT
        owes_stack = self._kind == "stack" and self._layout and not self._layout.panels
        present = self._layout.worth(window[:_SOON]) if self._layout else 0
        if self._layout and 1 - present < needed and not owes_stack:
            return  # Not even a perfect layout would gain enough.
        worths = {
            layout: layout.worth(window)
            for layout in candidates(self._kind, shape, self._centring, window, self._band)
        }
        if not self._layout and self._before and self._before in worths:
            worths[self._before] += _SAME_AS_BEFORE  # Slides, above all, should keep one layout.
        best = max(worths, key=worths.__getitem__)
        if self._layout and best != self._layout:
            needed *= _REARRANGED if best.panels and self._layout.panels else 1
            gain = worths[best] - self._layout.worth(window)
            soon = best.worth(window[:_SOON]) - present
            ending = self._foresees and len(window) < _SOON * 2
            if (gain < needed / 2 or soon < needed or ending) and not (owes_stack and best.panels):
                return
        if best != self._layout:
            self._layout, self._chosen_at, self._state = best, now.time, State()


def _is_on_the_move(beat: Beat) -> bool:
    """Whether the main subject travels, so that a mean of the past would trail it."""
    velocity = next((velocity for _, velocity in beat.movers.values()), np.zeros(2))
    return bool(np.abs(velocity).max() > _TRAVELLING * (beat.active[2] - beat.active[0]))


def _leading(camera: Camera, beat: Beat, state: State) -> Floats:
    """With no sight of what comes, a pan aims ahead of its subject."""
    speed = camera.weigh(beat)[1, state.position] * camera.size[camera.axis]
    ahead = speed * _LIVE_LEAD / (float(camera.place_of(1)) or 1) * (speed * state.direction > 0)
    return np.full(2, min(max(state.position + ahead, 0), len(camera.views) - 1))
