"""Regions as the unit of computation: their areas, boxes and neighbours."""

import numpy as np

from streamsal.core.arrays import Flags, Floats, Integers, Labels, Raster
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
        """Each region's mean of an (h, w) map, or (count, maps) for a stack of maps."""
        sums = np.zeros((self.count, values.size // self.labels.size))
        _add_up(self.labels.ravel(), values.reshape(sums.shape[1], -1), sums)
        means = sums / np.maximum(self.areas, 1)[:, None]
        return means if values.ndim == 3 else means[:, 0]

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
    height, width = labels.shape
    for y in range(height):
        line, above, end = labels[y], labels[max(y - 1, 0)], 0
        while end < width:  # a run of one label at a time
            start, here = end, line[end]
            while end < width and line[end] == here:
                if above[end] != here:
                    adjacent[here, above[end]] = adjacent[above[end], here] = True
                end += 1
            areas[here] += end - start
            boxes[here, 0], boxes[here, 1] = min(boxes[here, 0], start), min(boxes[here, 1], y)
            boxes[here, 2], boxes[here, 3] = max(boxes[here, 2], end), y + 1
            if end < width:
                adjacent[here, line[end]] = adjacent[line[end], here] = True


@kernel
def _add_up(labels: Integers, maps: Floats, sums: Floats) -> None:
    end = 0
    while end < len(labels):
        start, here = end, labels[end]
        while end < len(labels) and labels[end] == here:
            end += 1
        for k in range(len(maps)):
            total = 0.0
            for n in range(np.uint32(start), np.uint32(end)):
                total += maps[k, n]
            sums[here, k] += total
