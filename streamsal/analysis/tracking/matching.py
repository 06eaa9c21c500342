"""Carries maps along the flow, and corrects the flow by colour where it matters.

Flow is smooth, so it smears an outline over the background beside it. Near outlines, a pixel
therefore reads from the places around where the flow points, as far as they had its colour.
"""

import cv2
import numpy as np

from streamsal.core.geometry import Array
from streamsal.core.kernel import kernel

_REACH = 4  # cells, of which every second one is read
_DISTANCE_SCALE = np.float32(1 / 4.5**2)
_COLOUR_SCALE = np.float32(1 / 8.5**2)  # Lab units
_OUTLINE_BAND = np.ones((7, 7), np.uint8)


class Anchor:
    """Four maps (4, h, w) as they lay on one frame, whose subjects were `salient`."""

    def __init__(self, maps: Array, lab: Array, salient: Array) -> None:
        self._maps, self._lab = cv2.merge(list(maps)), lab
        self._outline = cv2.morphologyEx(salient.view(np.uint8), cv2.MORPH_GRADIENT, _OUTLINE_BAND)

    def carry(self, origins: Array, lab: Array, out: Array) -> float:
        """Writes the maps for a later frame to `out`.

        Returns the drift: how far, in Lab units, colours near the outlines are from those that
        the flow points to.
        """
        return _carry(self._maps, self._lab, self._outline, origins, lab, out)


@kernel
def _unlike(lab: Array, y: int, x: int, their_lab: Array, i: int, j: int) -> np.float32:
    squared = np.float32(0)
    for c in range(3):
        squared += (lab[y, x, c] - their_lab[i, j, c]) ** 2
    return squared


@kernel
def _carry(
    maps: Array, their_lab: Array, outline: Array, origins: Array, lab: Array, out: Array
) -> float:
    height, width = outline.shape
    one, drift, count = np.float32(1), 0.0, 0
    for y in range(height):
        for x in range(width):
            row = min(max(int(origins[y, x, 1] + 0.5), 0), height - 1)
            column = min(max(int(origins[y, x, 0] + 0.5), 0), width - 1)
            if not outline[row, column]:
                for k in range(4):
                    out[k, y, x] = maps[row, column, k]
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
            out[0, y, x], out[1, y, x] = first / total, second / total
            out[2, y, x], out[3, y, x] = third / total, fourth / total
    return drift / max(count, 1)
