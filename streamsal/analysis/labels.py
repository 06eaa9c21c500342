"""Maps of object labels: fitting them to a frame, and measuring each object."""

import numpy as np

from streamsal.core.arrays import (
    Floats,
    Flow,
    Integers,
    Labels,
    LabImage,
    Map,
    Mask,
)
from streamsal.core.kernel import kernel

_REACH = 12  # Cells by which an object may outgrow its carried outline in one frame.
_EDGE = 0.25  # Saliency at a box's edge. It is below one half, as the grid blunts a subject's tips.
_MAX_OVERHANG = 1.2  # cells; a gentle slope would put that edge far out


def reclaim(labels: Labels, salient: Mask) -> Labels:
    """Carried labels leave what is not `salient` in this frame, and spread into what is."""
    fitted = labels * salient
    _spread(fitted, salient, np.empty((labels.size, 3), np.int32))
    return fitted


def describe(
    labels: Labels, saliency: Map, motion: Map, flow: Flow, lab: LabImage
) -> tuple[Floats, Floats, Floats]:
    """For each label: its area and its box (4), in cells, and its means (7) of saliency, motion,
    flow and Lab. Label 0 is left at an area of 0."""
    count = int(labels.max()) + 1
    sums, boxes = np.zeros((count, 8)), np.zeros((count, 4))
    boxes[:, :2] = labels.size
    _gather(labels, saliency, motion, flow, lab, sums, boxes)
    return sums[:, 0], boxes, sums[:, 1:] / np.maximum(sums[:, :1], 1)


@kernel
def _spread(labels: Labels, salient: Mask, queue: Integers) -> None:
    height, width = labels.shape
    head = tail = 0
    for y in range(height):
        for x in range(width):
            if labels[y, x]:
                queue[tail, 0], queue[tail, 1], queue[tail, 2] = y, x, 0
                tail += 1
    while head < tail and queue[head, 2] < _REACH:
        row, column = queue[head, 0], queue[head, 1]
        for y in range(max(row - 1, 0), min(row + 2, height)):
            for x in range(max(column - 1, 0), min(column + 2, width)):
                if salient[y, x] and not labels[y, x]:
                    labels[y, x] = labels[row, column]
                    queue[tail, 0], queue[tail, 1], queue[tail, 2] = y, x, queue[head, 2] + 1
                    tail += 1
        head += 1


@kernel
def _overhang(here: float, beyond: float) -> float:
    """How far past a cell's centre the subject ends, which places edges between cells."""
    return min((here - _EDGE) / (here - beyond), _MAX_OVERHANG) if beyond < 0.5 < here else 0.5


@kernel
def _gather(
    labels: Labels,
    saliency: Map,
    motion: Map,
    flow: Flow,
    lab: LabImage,
    sums: Floats,
    boxes: Floats,
) -> None:
    height, width = labels.shape
    for y in range(height):
        for x in range(width):
            label, here = labels[y, x], saliency[y, x]
            if not label:
                continue
            sums[label, 0] += 1
            sums[label, 1] += here
            sums[label, 2] += motion[y, x]
            for axis in range(2):
                sums[label, 3 + axis] += flow[y, x, axis]
            for channel in range(3):
                sums[label, 5 + channel] += lab[y, x, channel]
            left = x + 0.5 - _overhang(here, saliency[y, max(x - 1, 0)])
            top = y + 0.5 - _overhang(here, saliency[max(y - 1, 0), x])
            right = x + 0.5 + _overhang(here, saliency[y, min(x + 1, width - 1)])
            bottom = y + 0.5 + _overhang(here, saliency[min(y + 1, height - 1), x])
            boxes[label, 0], boxes[label, 1] = min(boxes[label, 0], left), min(boxes[label, 1], top)
            boxes[label, 2] = max(boxes[label, 2], right)
            boxes[label, 3] = max(boxes[label, 3], bottom)
