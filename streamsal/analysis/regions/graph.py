"""Regions as the unit of computation: their areas, boxes and neighbours."""

import numpy as np

from streamsal.core.geometry import Array
from streamsal.core.kernel import kernel


class RegionGraph:
    def __init__(self, labels: Array) -> None:
        self.labels = labels
        self.shape: tuple[int, int] = labels.shape[0], labels.shape[1]
        self.count = int(labels.max()) + 1
        self.areas = np.zeros(self.count, np.int64)
        self.boxes = np.zeros((self.count, 4), np.int64)  # the papers' MinRect
        self.boxes[:, :2] = labels.size
        self.adjacent = np.zeros((self.count, self.count), bool)
        _survey(labels, self.areas, self.boxes, self.adjacent)

    def means(self, values: Array) -> Array:
        """Each region's mean of an (h, w) map."""
        totals = np.bincount(self.labels.ravel(), values.ravel(), self.count)
        return totals / np.maximum(self.areas, 1)

    def paint(self, values: Array) -> Array:
        """An (h, w) map from one value a region."""
        return values.take(self.labels)


def enclosing(boxes: Array) -> Array:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


@kernel
def _survey(labels: Array, areas: Array, boxes: Array, adjacent: Array) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            here = labels[y, x]
            areas[here] += 1
            boxes[here, 0], boxes[here, 1] = min(boxes[here, 0], x), min(boxes[here, 1], y)
            boxes[here, 2], boxes[here, 3] = max(boxes[here, 2], x + 1), y + 1
            for other in (labels[max(y - 1, 0), x], labels[y, max(x - 1, 0)]):
                if other != here:
                    adjacent[here, other] = adjacent[other, here] = True
