"""Liang et al., section 3.1.2: regions of like colour form a cluster, touching or not."""

import numpy as np

from streamsal.analysis.regions.segment import root
from streamsal.core.arrays import Floats, Integers
from streamsal.core.kernel import kernel


def cluster_boxes(means: Floats, boxes: Integers, threshold: float) -> Integers:
    """(count, 4): the box around each region's cluster.

    Clusters are the connected parts of the graph that joins `means` in Lab (count, 3) closer
    than `threshold`.
    """
    around = boxes.copy()
    _cluster(means, float(threshold), np.arange(len(boxes), dtype=np.uint32), around)
    return around


@kernel
def _cluster(means: Floats, threshold: float, parents: Integers, boxes: Integers) -> None:
    for first in range(len(parents)):
        for second in range(first):
            squared = 0.0
            for c in range(3):
                difference = means[first, c] - means[second, c]
                squared += difference * difference
            if squared < threshold * threshold:
                a, b = root(parents, first), root(parents, second)
                parents[b] = a
                for side in range(2):
                    boxes[a, side] = min(boxes[a, side], boxes[b, side])
                    boxes[a, side + 2] = max(boxes[a, side + 2], boxes[b, side + 2])
    for region in range(len(parents)):
        for side in range(4):
            boxes[region, side] = boxes[root(parents, region), side]
