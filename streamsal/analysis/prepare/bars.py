"""Black bars around the active area."""

import numpy as np

from streamsal.core.arrays import (
    GreyImage,
)
from streamsal.core.geometry import Box, size_of

_BLACK = 14  # grey level
_LIT_SHARE = 0.5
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
