"""What the user says matters: zones to ignore or protect, and the subject to follow."""

import logging
from collections import deque
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from streamsal.analysis.flow.warp import carry, positions
from streamsal.analysis.prepare.frames import Choice, Guidance
from streamsal.config import Focus
from streamsal.core.arrays import BgrImage, FractionalBox, Positions
from streamsal.core.geometry import Box, Size, inside, size_of, to_working, within
from streamsal.core.zones import parse_box, parse_point

_BLUR = (5, 5)  # cells
_ROUNDING = 1e-6  # seconds


class Guide:
    """Any thread may call `choose` and `set_zones`. They act from the next frame prepared."""

    def __init__(self, settings: Focus) -> None:
        self.set_zones(settings)
        self._points = deque(sorted(map(parse_point, settings.follow), key=lambda at: at.time))
        self._choices: deque[Choice] = deque(maxlen=1)
        self._applied: object = None

    def set_zones(self, settings: Focus) -> None:
        self._zones = [*map(parse_box, settings.ignore)], [*map(parse_box, settings.protect)]

    def choose(self, choice: Choice) -> None:
        self._choices.append(choice)

    def guidance(self, size: Size, time: float) -> Guidance:
        ignored, protected = zones = self._zones
        points = self._points if self._applied is None else ()
        renewed, self._applied = zones is not self._applied, zones
        for place in [*ignored, *protected, *points] if renewed else []:
            place.check(size)
            if max(place.fractions(size)) > 1:
                message = "%s reaches outside the frame, which is %d×%d, and is cut to it"
                logging.getLogger(__name__).warning(message, place.text, *size)
        while self._points and self._points[0].time <= time + _ROUNDING:
            self.choose(Choice(np.array(self._points.popleft().fractions(size))))
        choice = self._choices.pop() if self._choices else None
        ignore, protect = (tuple(np.minimum(z.fractions(size), 1) for z in kind) for kind in zones)
        return Guidance(ignore, protect, choice, renewed or choice is not None)


def cells_of(zone: FractionalBox, active: FractionalBox, size: Size) -> Box:
    """The cells that a zone touches, in a map of `size` that covers `active`."""
    left, top, right, bottom = np.clip(within(zone, active), 0, 1) * (size * 2)
    return int(left + 1e-6), int(top + 1e-6), int(np.ceil(right)), int(np.ceil(bottom))


def painted_out(image: BgrImage, thumbnail: BgrImage, zones: Sequence[Box]) -> BgrImage:
    """A copy in which the surroundings run on, blurred, through each zone of cells.

    What happens there then distracts no cue, makes no cut and costs no keyframe. One flat colour
    would do that too, but would make the rest look like a cut-out.
    """
    filled = cv2.blur(carry(thumbnail, _nearest_outside(size_of(thumbnail), tuple(zones))), _BLUR)
    image = image.copy()
    for zone in zones:
        if (part := inside(image, to_working(zone))).size:
            part[:] = cv2.resize(inside(filled, zone), size_of(part))
    return image


@lru_cache(maxsize=4)
def _nearest_outside(size: Size, zones: tuple[Box, ...]) -> Positions:
    covered = np.zeros(size[::-1], np.uint8)
    for zone in zones:
        inside(covered, zone)[:] = 1
    if covered.all():
        return np.zeros((*covered.shape, 2), np.float32)
    _, nearest = cv2.distanceTransformWithLabels(
        covered, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return positions(*covered.shape)[covered == 0][nearest - 1]
