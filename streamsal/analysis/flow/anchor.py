"""Carries maps along the flow, and corrects the flow by colour where it matters.

Flow is smooth, so it smears an outline over the background beside it. Near outlines, a cell
therefore reads from the places around where the flow points, as far as they had its colour.
"""

import cv2
import numpy as np

from streamsal.analysis.flow.warp import nearest
from streamsal.core.arrays import Floats, GreyImage, Integers, Labels, LabImage, Mask, Positions
from streamsal.core.kernel import kernel
from streamsal.core.lanes import LANES, filled, load, store, total

_REACH = 4  # cells; every second row is read, and seven cells of each
_DOWN, _ACROSS = np.mgrid[-_REACH : _REACH + 1 : 2, -_REACH : LANES - _REACH]
_NEARNESS = ((_ACROSS > -_REACH) / (1 + (_DOWN**2 + _ACROSS**2) / 4.5**2) ** 2).astype(np.float32)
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
        self.labels, self.regions = labels, regions
        planes = [*lab, *(() if maps is None else maps)]
        self._planes = np.empty((len(planes), *np.add(labels.shape, 2 * _REACH)), np.float32)
        for plane, padded in zip(planes, self._planes, strict=True):
            cv2.copyMakeBorder(plane, *[_REACH] * 4, cv2.BORDER_REPLICATE, padded)
        subjects = (labels > 0 if salient is None else salient).view(np.uint8)
        self._outline = cv2.morphologyEx(subjects, cv2.MORPH_GRADIENT, _OUTLINE_BAND)

    def carry(self, origins: Positions, lab: LabImage, out: Floats, rows: Integers) -> float:
        """Writes the maps, as they lie in a later frame, to those `rows` of `out` (any, h, w).

        Returns the drift: how far, in Lab units, colours near the outlines are from those that
        the flow points to.
        """
        places = np.empty((2, origins.shape[1]), np.uint32)
        weights = np.empty_like(_NEARNESS)
        return _carry(self._planes, self._outline, origins, lab, rows, places, weights, out)


@kernel
def _carry(
    planes: Floats,
    outline: GreyImage,
    origins: Positions,
    lab: LabImage,
    rows: Integers,
    places: Integers,
    weights: Floats,
    out: Floats,
) -> float:
    """`planes` are the anchor's Lab and then its maps, with a margin of `_REACH`."""
    height, width = outline.shape
    drift, count = 0.0, 0
    for y in range(height):
        for x in range(width):
            places[0, x], places[1, x] = (
                nearest(origins[y, x, 1], height),
                nearest(origins[y, x, 0], width),
            )
        for k in range(len(rows)):
            given, carried = planes[3 + k, _REACH:, _REACH:], out[rows[k], y]
            for x in range(width):
                carried[x] = given[places[0, x], places[1, x]]
        for x in range(width):
            row, column = places[0, x], places[1, x]
            if not outline[row, column]:
                continue
            squared = np.float32(0)
            for c in range(3):
                difference = planes[c, row + _REACH, column + _REACH] - lab[c, y, x]
                squared += difference * difference
            drift, count = drift + np.sqrt(squared), count + 1
            sums = filled(0)
            for n in range(len(_NEARNESS)):
                unlike = filled(0)
                for c in range(3):
                    differences = load(planes, (c, row + 2 * n, column)) - lab[c, y, x]
                    unlike += differences * differences
                unlike = 1 + unlike * _COLOUR_SCALE
                weight = load(_NEARNESS, (n, 0)) / (unlike * unlike)
                store(weights, (n, 0), weight)
                sums += weight
            share = np.float32(1) / total(sums)
            for k in range(len(rows)):
                sums = filled(0)
                for n in range(len(_NEARNESS)):
                    sums += load(weights, (n, 0)) * load(planes, (3 + k, row + 2 * n, column))
                out[rows[k], y, x] = total(sums) * share
    return drift / max(count, 1)
