"""What the user says matters: zones to ignore or protect, and the subject to follow."""

import logging
from collections import deque

import cv2
import numpy as np

from streamsal.analysis.prepare.frames import Choice, Guidance
from streamsal.config import Focus
from streamsal.core.arrays import BgrImage, FractionalBox
from streamsal.core.geometry import Box, Size, inside, size_of, within
from streamsal.core.zones import parse_box, parse_point

_SURROUND = 4  # pixels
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
        renewed, self._applied = zones is not self._applied, zones
        for place in [*ignored, *protected, *self._points] if renewed else []:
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


def painted_out(image: BgrImage, zones: list[Box]) -> BgrImage:
    """A copy with each zone in the colour around it. What happens there then distracts no cue,
    makes no cut and costs no keyframe."""
    image, outside = image.copy(), np.ones(image.shape[:2], np.uint8)
    for zone in zones:
        inside(outside, zone)[:] = 0
    for zone in zones:
        ring = np.clip(np.add(zone, [-_SURROUND] * 2 + [_SURROUND] * 2), 0, size_of(image) * 2)
        around = tuple(ring.tolist())
        inside(image, zone)[:] = cv2.mean(inside(image, around), inside(outside, around))[:3]
    return image
