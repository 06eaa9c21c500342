"""Keeps a QP map for a few frames, as making one costs more than encoding a small frame."""

from collections.abc import Sequence

import numpy as np

from streamsal.config import Roi
from streamsal.core.arrays import Integers, QpMap
from streamsal.core.geometry import Size
from streamsal.results import Panel, Result
from streamsal.roi.qpmap import panels_qp_map

_LONGEST = 0.11  # seconds; gaze takes longer to shift
_SLACK = 0.01  # of the longer side, which is half the usual margin around a subject


class HeldMap:
    """A keyframe gets a new map, and so does any frame in which a box has moved."""

    def __init__(self, settings: Roi) -> None:
        self._settings = settings
        self._held: tuple[float, object, Integers, QpMap] | None = None

    def of(self, result: Result, panels: Sequence[Panel], size: Size) -> QpMap:
        """As `panels_qp_map` gives it."""
        spared = [each.box for kind in (result.objects, result.faces, result.text) for each in kind]
        boxes = np.array(spared + [panel.from_ for panel in panels])
        layout = size, len(spared), [panel.to for panel in panels]
        if self._held and not result.keyframe:
            time, held_layout, held_boxes, offsets = self._held
            is_recent = result.time - time < _LONGEST and layout == held_layout
            if is_recent and np.abs(boxes - held_boxes).max() <= _SLACK * max(result.size):
                return offsets
        offsets = panels_qp_map(result, self._settings, panels, size)
        self._held = result.time, layout, boxes, offsets
        return offsets
