"""Regions as the unit of computation: their areas, boxes and neighbours."""

import numpy as np

from streamsal.core.arrays import (
    Flags,
    Floats,
    Integers,
    Labels,
    Raster,
)
from streamsal.core.kernel import kernel


class RegionGraph:
    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self.shape: tuple[int, int] = labels.shape[0], labels.shape[1]
        self.count = int(labels.max()) + 1
        self.areas = np.zeros(self.count, np.int64)
        self.boxes = np.zeros((self.count, 4), np.int64)  # the papers' MinRect
        self.boxes[:, :2] = labels.size
        self.adjacent = np.zeros((self.count, self.count), bool)
        _describe(labels, self.areas, self.boxes, self.adjacent)

    def means(self, values: Raster) -> Floats:
        """Each region's mean of an (h, w) map."""
        totals = np.bincount(self.labels.ravel(), values.ravel(), self.count)
        return totals / np.maximum(self.areas, 1)

    def paint(self, values: Raster) -> Raster:
        """An (h, w) map from one value a region."""
        return values.take(self.labels)

    def number(self, collections: list[Flags]) -> Labels:
        """Labels from 1 for collections of regions, and 0 for the rest."""
        numbers = np.zeros(self.count, np.int32)
        for number, members in enumerate(collections, 1):
            numbers[members] = number
        return self.paint(numbers)


def enclosing(boxes: Integers) -> Integers:
    """The box around all of `boxes` (count, 4)."""
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


@kernel
def _describe(labels: Labels, areas: Integers, boxes: Integers, adjacent: Flags) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            here = labels[y, x]
            areas[here] += 1
            boxes[here, 0], boxes[here, 1] = min(boxes[here, 0], x), min(boxes[here, 1], y)
            boxes[here, 2], boxes[here, 3] = max(boxes[here, 2], x + 1), y + 1
            for other in (labels[max(y - 1, 0), x], labels[y, max(x - 1, 0)]):
                if other != here:
                    adjacent[here, other] = adjacent[other, here] = True
