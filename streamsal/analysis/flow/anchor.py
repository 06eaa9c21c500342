"""Carries maps along the flow, and corrects the flow by colour where it matters.

Flow is smooth, so it smears an outline over the background beside it. Near outlines, a cell
therefore reads from the places around where the flow points, as far as they had its colour.
"""

import cv2
import numpy as np

from streamsal.core.arrays import (
    Floats,
    GreyImage,
    Integers,
    Labels,
    LabImage,
    Mask,
    Positions,
)
from streamsal.core.kernel import kernel

_REACH = 4  # cells, of which every second one is read
_DISTANCE_SCALE = np.float32(1 / 4.5**2)
_COLOUR_SCALE = np.float32(1 / 8.5**2)  # Lab units
_OUTLINE_BAND = np.ones((7, 7), np.uint8)


class Anchor:
    """The frame that later ones are carried from: its objects' `labels`, its `regions`, and any
    number of `maps` (count, h, w), whose subjects were `salient`."""

    def __init__(
        self,
        lab: LabImage,
        labels: Labels,
        regions: Labels,
        maps: Floats | None = None,
        salient: Mask | None = None,
    ) -> None:
        self.lab, self.labels, self.regions = lab, labels, regions
        maps = np.zeros((0, *labels.shape), np.float32) if maps is None else maps
        self._batches = [cv2.merge([maps[n] for n in batch]) for batch in _batched(len(maps))]
        subjects = (labels > 0 if salient is None else salient).view(np.uint8)
        self._outline = cv2.morphologyEx(subjects, cv2.MORPH_GRADIENT, _OUTLINE_BAND)

    def carry(self, origins: Positions, lab: LabImage, out: Floats, rows: Integers) -> float:
        """Writes the maps, as they lie in a later frame, to those `rows` of `out` (any, h, w).

        Returns the drift: how far, in Lab units, colours near the outlines are from those that
        the flow points to.
        """
        drift = 0.0
        for maps, batch in zip(self._batches, _batched(len(rows)), strict=True):
            drift = _carry(maps, self.lab, self._outline, origins, lab, rows[batch], out)
        return drift


def _batched(count: int) -> Integers:
    """Indices in rows of four, whose sums fit in registers. The last index fills its row."""
    return np.minimum(np.arange(count + -count % 4), count - 1).reshape(-1, 4)


@kernel
def _unlike(lab: LabImage, y: int, x: int, their_lab: LabImage, i: int, j: int) -> np.float32:
    squared = np.float32(0)
    for c in range(3):
        squared += (lab[y, x, c] - their_lab[i, j, c]) ** 2
    return squared


@kernel
def _carry(
    maps: Floats,
    their_lab: LabImage,
    outline: GreyImage,
    origins: Positions,
    lab: LabImage,
    rows: Integers,
    out: Floats,
) -> float:
    height, width = outline.shape
    one, drift, count = np.float32(1), 0.0, 0
    for y in range(height):
        for x in range(width):
            row = min(max(int(origins[y, x, 1] + 0.5), 0), height - 1)
            column = min(max(int(origins[y, x, 0] + 0.5), 0), width - 1)
            if not outline[row, column]:
                for k in range(4):
                    out[rows[k], y, x] = maps[row, column, k]
                continue
            drift += np.sqrt(_unlike(lab, y, x, their_lab, row, column))
            count += 1
            total = first = second = third = fourth = np.float32(0)
            for down in range(-_REACH, _REACH + 1, 2):
                for across in range(-_REACH, _REACH + 1, 2):
                    i = min(max(row + down, 0), height - 1)
                    j = min(max(column + across, 0), width - 1)
                    colour = one + _unlike(lab, y, x, their_lab, i, j) * _COLOUR_SCALE
                    distance = one + np.float32(down * down + across * across) * _DISTANCE_SCALE
                    weight = (one / (colour * distance)) ** 2
                    total += weight
                    first += weight * maps[i, j, 0]
                    second += weight * maps[i, j, 1]
                    third += weight * maps[i, j, 2]
                    fourth += weight * maps[i, j, 3]
            out[rows[0], y, x], out[rows[1], y, x] = first / total, second / total
            out[rows[2], y, x], out[rows[3], y, x] = third / total, fourth / total
    return drift / max(count, 1)
