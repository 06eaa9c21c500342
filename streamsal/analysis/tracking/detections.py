"""What a labelled map says about each object in it."""

from dataclasses import dataclass

import numpy as np

from streamsal.core.arrays import (
    Floats,
    Flow,
    FractionalBox,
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


@dataclass(frozen=True)
class Detection:
    label: int
    box: FractionalBox  # in fractions of the frame, like `step`
    step: FractionalBox  # how far the box moved since the last frame, by the flow
    area: float  # share of the active area
    score: float  # mean saliency
    motion: float  # mean leftover motion
    colour: Floats  # mean Lab


def reclaim(labels: Labels, salient: Mask) -> Labels:
    """Carried labels leave what is not `salient` in this frame, and spread into what is."""
    fitted = labels * salient
    _spread(fitted, salient, np.empty((labels.size, 3), np.int32))
    return fitted


def detections_in(
    labels: Labels, saliency: Map, motion: Map, flow: Flow, lab: LabImage, active: FractionalBox
) -> list[Detection]:
    """One detection for each label above 0. The maps cover `active`, a box in fractions."""
    count = int(labels.max()) + 1
    sums, boxes = np.zeros((count, 8)), np.zeros((count, 4))
    boxes[:, :2] = labels.size
    _gather(labels, saliency, motion, flow, lab, sums, boxes)
    cell = np.tile((active[2:] - active[:2]) / labels.shape[::-1], 2)
    boxes = boxes * cell + active[[0, 1, 0, 1]]
    detections = []
    for label in np.flatnonzero(sums[:, 0]).tolist():
        means, area = sums[label] / sums[label, 0], float(sums[label, 0]) / labels.size
        step = -means[[3, 4, 3, 4]] * cell
        score, moving = means[1:3].tolist()
        detections.append(Detection(label, boxes[label], step, area, score, moving, means[5:]))
    return detections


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
