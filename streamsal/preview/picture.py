"""The pictures that viewers are sent."""

from dataclasses import dataclass

import cv2

from streamsal.config import Roi
from streamsal.draw.overlay import drawn_to_fit
from streamsal.media.frame import Frame
from streamsal.results import Result

LARGEST = 1920  # pixels a side
_QUALITY = 80


@dataclass(frozen=True)
class Wish:
    """How a viewer wants a source drawn."""

    views: frozenset[str]
    width: int  # at most


def picture(frame: Frame, result: Result, wish: Wish, roi: Roi) -> bytes:
    """A JPEG."""
    image = drawn_to_fit(frame, result, wish.views, roi, (wish.width, LARGEST))
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
