"""Maps of object labels: fitting them to a frame, and measuring each object."""

import numpy as np

from streamsal.core.arrays import Floats, Flow, Integers, Labels, LabImage, Map, Mask, Single
from streamsal.core.kernel import kernel

_REACH = 12  # Cells by which an object may outgrow its carried outline in one frame.
_EDGE = 0.25  # Saliency at a box's edge. It is below one half, as the grid blunts a subject's tips.
_MAX_OVERHANG = 1.2  # cells; a gentle slope would put that edge far out


def reclaim(labels: Labels, salient: Mask) -> Labels:
    """Carried labels leave what is not `salient` in this frame, and spread into what is."""
    fitted = labels * salient
    _spread(fitted, salient, np.empty((2 * labels.size, 3), np.int32))
    return fitted


def describe(
    labels: Labels, saliency: Map, motion: Map, flow: Flow, lab: LabImage
) -> tuple[Floats, Floats, Floats]:
    """For each label: its area and its box (4), in cells, and its means (7) of saliency, motion,
    Lab and flow. Label 0 is left at an area of 0."""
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
            if salient[y, x] and not labels[y, x]:  # Only what lies beside such a cell can spread.
                for row, column in (
                    (y, max(x - 1, 0)),
                    (y, min(x + 1, width - 1)),
                    (max(y - 1, 0), x),
                    (min(y + 1, height - 1), x),
                ):
                    if labels[row, column]:
                        queue[tail, 0], queue[tail, 1], queue[tail, 2] = row, column, 0
                        tail += 1
                        break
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
        end = 0
        while end < width:  # a run of one label at a time
            start, label = end, labels[y, end]
            while end < width and labels[y, end] == label:
                end += 1
            if not label:
                continue
            sums[label, 0] += end - start
            for n, values in enumerate((saliency[y], motion[y], lab[0, y], lab[1, y], lab[2, y])):
                sums[label, n + 1] += _sum(values, start, end)
            for axis in range(2):
                sums[label, 6 + axis] += _sum(flow[y, :, axis], start, end)
            box, line = boxes[label], saliency[y]
            box[0] = min(box[0], start + 0.5 - _overhang(line[start], line[max(start - 1, 0)]))
            box[2] = max(box[2], end - 0.5 + _overhang(line[end - 1], line[min(end, width - 1)]))
            for x in range(start, end):
                if y + 0.5 - _MAX_OVERHANG < box[1]:
                    box[1] = min(box[1], y + 0.5 - _overhang(line[x], saliency[max(y - 1, 0), x]))
                box[3] = max(
                    box[3], y + 0.5 + _overhang(line[x], saliency[min(y + 1, height - 1), x])
                )


@kernel
def _sum(values: Floats, start: int, end: int) -> Single:
    total = np.float32(0)
    for x in range(np.uint32(start), np.uint32(end)):
        total += values[x]
    return total
