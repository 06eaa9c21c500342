"""Black bars around the active area."""

import cv2
import numpy as np

from streamsal.core.arrays import BgrImage, FractionalBox, GreyImage
from streamsal.core.geometry import Box, inside, size_of, to_pixels

_BLACK = 14  # grey level
_LIT_SHARE = 0.5
_SLIVER = 0.015  # of the longer side
_WIDEST = 0.4  # of the frame


def active_area(grey: GreyImage, previous: Box | None) -> Box:
    """The part of a frame between its bars. It stays `previous` while those bars stay black.

    Bars come in equal pairs along one axis and end in a long lit edge, which tells them from
    the dark around a subject at night.
    """
    width, height = size_of(grey)
    if previous and previous != (0, 0, width, height):
        lines, bar = (grey, previous[1]) if previous[1] else (grey.T, previous[0])
        if max(lines[: bar - 1].max(), lines[1 - bar :].max()) <= 2 * _BLACK:
            return previous
    down, across = _black_lines(grey), _black_lines(grey.T)
    if down and not across and _ends_in_edge(grey, down):
        return 0, down, width, height - down
    if across and not down and _ends_in_edge(grey.T, across):
        return across, 0, width - across, height
    return 0, 0, width, height


def _black_lines(lines: GreyImage) -> int:
    """How many lines are black at both ends; 0 if too few or too many to be bars."""
    if max(lines[0].max(), lines[-1].max()) > _BLACK:
        return 0
    lit = np.flatnonzero(lines.max(axis=1) > _BLACK)
    bar = int(min(lit[0], len(lines) - 1 - lit[-1])) if lit.size else 0
    return bar if 2 <= bar <= _WIDEST * len(lines) else 0


def _ends_in_edge(lines: GreyImage, bar: int) -> bool:
    return bool((lines[[bar + 1, -bar - 2]] > _BLACK).mean(axis=1).min() > _LIT_SHARE)


def lit_area(image: BgrImage, active: FractionalBox) -> Box:
    """`active` to the pixel, in a frame at full size. The grid leaves up to a cell of each bar."""
    left, top, right, bottom = box = to_pixels(active, size_of(image))
    grey = cv2.cvtColor(inside(image, box), cv2.COLOR_BGR2GRAY)
    lines = grey if active[1] else grey.T
    lit = np.flatnonzero((lines > _BLACK).mean(axis=1) > _LIT_SHARE)
    most = round(_SLIVER * max(image.shape))
    first, last = (
        (min(int(gap), most) for gap in (lit[0], len(lines) - 1 - lit[-1])) if lit.size else (0, 0)
    )
    return (
        (left, top + first, right, bottom - last)
        if active[1]
        else (left + first, top, right - last, bottom)
    )
