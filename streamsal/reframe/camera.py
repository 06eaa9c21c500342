"""A virtual camera's path: hold if that serves, pan with what moves, and cut between subjects.

The path is the best of all through a row of positions, by dynamic programming. Rewards are
shares of interest shown, for each second, so a cost of 0.5 is worth half a second of everything.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamsal.core.arrays import Floats, Integers
from streamsal.core.geometry import Box, Size
from streamsal.core.kernel import kernel
from streamsal.reframe.evidence import BEAT, Beat
from streamsal.reframe.framing import faults, interest_along, untidiness

_STEPS_PER_VIEW = 40
_MOST_POSITIONS = 161
_FASTEST = 3.0  # views a second
_MOVING = 0.07  # views a second; slower is swaying
_START, _CUT = 0.08, 0.22  # the costs of starting a pan, and of a cut
_PAN, _IDLE_PAN = 0.06, 2.5  # for each view travelled: with something that moves, and without
_SHORTEST_CUT = 0.45  # views; a shorter one looks like a fault
_BEATS_BETWEEN_CUTS = round(2 / BEAT)
_JUMP = 2  # the heading of a cut, beside the -1, 0 and 1 of a pan


@dataclass(frozen=True)
class Camera:
    """A view of `size` that slides inside `bounds`, along the axis on which it has more room."""

    bounds: Box
    size: Size
    centring: float

    @cached_property
    def room(self) -> Integers:
        return np.array(self.bounds[2:], int) - self.bounds[:2] - self.size

    @cached_property
    def axis(self) -> int:
        return int(self.room[1] > self.room[0])

    @cached_property
    def views(self) -> Floats:
        steps = 2 * np.ceil(self.room[self.axis] / self.size[self.axis] * _STEPS_PER_VIEW / 2)
        places = np.linspace(0, self.room[self.axis], min(int(steps) + 1, _MOST_POSITIONS))
        return np.array([self.view_at(place) for place in places], float)

    def view_at(self, place: float) -> Box:
        """`place` is in pixels from the start of its travel."""
        offsets = self.room // 2
        offsets[self.axis] = round(place)
        left, top = (offsets + self.bounds[:2]).tolist()
        return left, top, left + self.size[0], top + self.size[1]

    def place_of(self, position: Floats | float) -> Floats:
        return np.multiply(position, self.room[self.axis] / max(len(self.views) - 1, 1))

    def weigh(self, beat: Beat) -> Floats:
        """(2, positions): the reward at each, and the speed there of what is in view, in views
        a second."""
        if self not in beat.rewards:
            views, axis = self.views, self.axis
            reward = interest_along(beat, views, axis, self.centring) - faults(beat, views)
            reward -= untidiness(beat, views, axis)
            reward -= 1e-3 * np.abs(np.linspace(-1, 1, len(views)))  # A tie goes to the middle.
            speed = np.zeros(len(views))
            # The main subject has the last say.
            for box, velocity in reversed(beat.movers.values()):
                is_moving = abs(pace := velocity[axis] / self.size[axis]) > _MOVING
                near = (views[:, axis] - self.size[axis] / 4 < box[axis + 2]) & (
                    views[:, axis + 2] + self.size[axis] / 4 > box[axis]
                )
                speed[near & is_moving] = pace
            beat.rewards[self] = np.array([reward, speed])
        return beat.rewards[self]


@dataclass(frozen=True)
class State:
    position: int = -1  # at a shot's start there is none, and any is free
    direction: int = 0  # of the pan under way
    since_cut: int = 0  # beats

    @property
    def is_cut(self) -> bool:
        return not self.since_cut


def best_path(camera: Camera, beats: Sequence[Beat], state: State) -> tuple[list[State], float]:
    """A state for each beat, going on from `state`; and that path's mean reward."""
    weighed = np.array([camera.weigh(beat) for beat in beats])
    step = float(camera.place_of(1)) / camera.size[camera.axis] or 1.0
    values = np.zeros((len(beats) + 1, weighed.shape[2], 3))
    path = np.array([[state.position, state.direction, state.since_cut]] * (len(beats) + 1))
    total = _search(weighed, step, values, path)
    return [State(*row) for row in path[1:].tolist()], total / (len(beats) * BEAT)


@kernel
def _best_move(
    speeds: Floats,
    after: Floats,
    step: float,
    position: int,
    direction: int,
    may_cut: bool,
    peak: int,
) -> tuple[float, int, int]:
    """The value, position and direction of the best move, given the values `after` it."""
    best, target, heading = after[position, 1], position, 0
    reach = max(int(_FASTEST * BEAT / step), 1)
    for other in range(max(position - reach, 0), min(position + reach + 1, len(after))):
        distance, speed = (other - position) * step, speeds[position]
        sign = direction if other == position else (1 if distance > 0 else -1)
        # A slow pan waits between positions, which is no new start while its subject moves on.
        follows = speed * sign > 0
        if other != position or follows:
            led = min(abs(distance), 2 * abs(speed) * BEAT + step) if follows else 0.0
            cost = _PAN * led + _IDLE_PAN * (abs(distance) - led) + _START * (sign != direction)
            if after[other, sign + 1] - cost > best:
                best, target, heading = after[other, sign + 1] - cost, other, sign
    if may_cut and abs(peak - position) * step >= _SHORTEST_CUT and after[peak, 1] - _CUT > best:
        return after[peak, 1] - _CUT, peak, _JUMP
    return best, target, heading


@kernel
def _peak(values: Floats) -> int:
    peak = 0
    for position in range(len(values)):
        if values[position, 1] > values[peak, 1]:
            peak = position
    return peak


@kernel
def _search(weighed: Floats, step: float, values: Floats, path: Integers) -> float:
    """Backwards, `values` become the most that can be gained from each beat, position and
    direction. Forwards, `path` takes the best moves, but cuts no sooner than it may."""
    count = len(weighed)
    for beat in range(count - 1, -1, -1):
        speeds, after = weighed[min(beat + 1, count - 1), 1], values[beat + 1]
        peak = _peak(after)
        for position in range(weighed.shape[2]):
            for direction in range(-1, 2):
                onward = _best_move(speeds, after, step, position, direction, True, peak)[0]
                values[beat, position, direction + 1] = weighed[beat, 0, position] * BEAT + onward
    total = 0.0
    for beat in range(count):
        position, direction, since_cut = path[beat, 0], path[beat, 1], path[beat, 2]
        peak, may_cut = _peak(values[beat]), since_cut + 1 >= _BEATS_BETWEEN_CUTS
        value, target, heading = values[beat, peak, 1], peak, _JUMP
        if position >= 0:
            value, target, heading = _best_move(
                weighed[beat, 1], values[beat], step, position, direction, may_cut, peak
            )
        path[beat + 1, 0], path[beat + 1, 1] = target, 0 if heading == _JUMP else heading
        path[beat + 1, 2] = 0 if heading == _JUMP else since_cut + 1
        total = total if beat else value
    return total
