"""A box that holds still with a still subject and does not trail a moving one."""

import numpy as np

from streamsal.core.arrays import Flags, Floats, FractionalBox
from streamsal.core.kernel import kernel
from streamsal.core.smoothing import blend

_DEAD_ZONE_OF_BOX = 0.03  # added to the share of the frame that each kind of box has
_STILL_SPEED = 0.015  # frames a second
_BORDER = 0.002  # share of the frame
_VELOCITY_TIME = 0.15  # seconds
_FOLLOW_TIME = 0.018
_GLIDE_TIME = 0.07  # the same for errors so small that they may be only the grid's rounding
_ROUNDING = (0.005, 0.02)  # shares of the frame


class SteadyBox:
    """The flow moves the box, so that smoothing what remains adds no lag."""

    def __init__(self, box: FractionalBox, dead_zone: float) -> None:
        self.box, self._dead_zone = box, dead_zone
        self.velocity = np.zeros(4)
        self._settling = np.zeros(4, bool)  # edges on their way to a new resting place

    def follow(self, found: FractionalBox, step: FractionalBox, elapsed: float) -> None:
        """`step` is how far the flow moved each edge in the `elapsed` seconds."""
        gains = [blend(elapsed, time) for time in (_VELOCITY_TIME, _GLIDE_TIME, _FOLLOW_TIME)]
        self.box = self.box.copy()
        _follow(
            self.box, self.velocity, self._settling, found, step, elapsed, self._dead_zone, *gains
        )


@kernel
def _follow(
    box: FractionalBox,
    velocity: Floats,
    settling: Flags,
    found: FractionalBox,
    step: FractionalBox,
    elapsed: float,
    dead_zone: float,
    velocity_gain: float,
    glide_gain: float,
    follow_gain: float,
) -> None:
    moves = False
    for edge in range(4):
        velocity[edge] += velocity_gain * (step[edge] / elapsed - velocity[edge])
        moves |= abs(velocity[edge]) > _STILL_SPEED
    for edge in range(4):
        # An edge at the frame's border stays there while the subject passes through it.
        if moves and _BORDER < found[edge] < 1 - _BORDER:
            box[edge] += step[edge]
        error = found[edge] - box[edge]
        zone = dead_zone + _DEAD_ZONE_OF_BOX * (found[edge % 2 + 2] - found[edge % 2])
        settling[edge] = moves or abs(error) > (zone / 4 if settling[edge] else zone)
        share = min(max((abs(error) - _ROUNDING[0]) / (_ROUNDING[1] - _ROUNDING[0]), 0), 1)
        box[edge] += settling[edge] * (glide_gain + share * (follow_gain - glide_gain)) * error
