"""A box that holds still with a still subject and does not trail a moving one."""

import numpy as np

from streamsal.core.arrays import (
    FractionalBox,
)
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
        self.velocity += blend(elapsed, _VELOCITY_TIME) * (step / elapsed - self.velocity)
        if np.abs(self.velocity).max() > _STILL_SPEED:
            # An edge at the frame's border stays there while the subject passes through it.
            self.box = self.box + step * ((found > _BORDER) & (found < 1 - _BORDER))
            self._settling[:] = True
        else:
            zone = self._dead_zone + _DEAD_ZONE_OF_BOX * (found[[2, 3, 2, 3]] - found[[0, 1, 0, 1]])
            self._settling = np.abs(found - self.box) > np.where(self._settling, zone / 4, zone)
        error = found - self.box
        gains = blend(elapsed, _GLIDE_TIME), blend(elapsed, _FOLLOW_TIME)
        self.box = self.box + self._settling * np.interp(np.abs(error), _ROUNDING, gains) * error
