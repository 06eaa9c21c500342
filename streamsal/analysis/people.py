"""Which faces are people in their own right, and one object for each of them."""

import numpy as np

from streamsal.analysis.regions.people import divide
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import FractionalBox, Labels, LabImage
from streamsal.core.geometry import covered, inside, size_of, to_pixels

_SMALLEST = 0.05  # of the frame's height; a smaller face is one of a crowd
_SMALLEST_COMPANION = 0.3  # of the largest face; a smaller one is far behind, or a print
_MOST = 12


def prominent_faces(shot: Shot) -> list[FractionalBox]:
    """Largest first."""
    boxes = sorted((face.box for face in shot.faces), key=lambda box: box[1] - box[3])[:_MOST]
    heights = [box[3] - box[1] for box in boxes]
    least = max(_SMALLEST, _SMALLEST_COMPANION * max(heights, default=0))
    return [box for box, height in zip(boxes, heights, strict=True) if height >= least]


def label_under(labels: Labels, box: FractionalBox) -> int:
    """The commonest label in a box, or 0 if the box is mostly outside all."""
    counts = np.bincount(inside(labels, to_pixels(box, size_of(labels))).ravel())
    counts[0] //= 2
    return int(counts.argmax())


def separate_people(shot: Shot, regions: Labels, lab: LabImage) -> None:
    """Divides each of `shot.labels` that holds several people."""
    heads, labels = prominent_faces(shot), shot.labels
    # Someone who has just turned away is still there.
    for head in shot.tracker.turned_heads(shot.time):
        if not any(covered(head, face) or covered(face, head) for face in heads):
            heads.append(head)
    holders = np.array([label_under(labels, head) for head in heads], int)
    for label in np.flatnonzero(np.bincount(holders) > 1):
        if label:
            group, cells = (
                labels == label,
                np.array(heads)[holders == label] * (size_of(labels) * 2),
            )
            people = divide(group, cells, regions, lab)
            labels[people > 1] = people[people > 1] - 1 + labels.max()
